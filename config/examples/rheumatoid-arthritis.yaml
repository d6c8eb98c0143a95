# Two public series by Woetzel and colleagues (PubMed 24690414), fetched from NCBI.
#   snakemake --cores 2 --configfile config/examples/rheumatoid-arthritis.yaml
title: Rheumatoid arthritis synovium
output: results/rheumatoid-arthritis

studies:
  GSE55235:
    column: disease state
    case: rheumatoid arthritis
    control: healthy control
  GSE55457:
    column: clinical status
    case: rheumatoid arthritis
    control: normal control

merge:
  methods: [combat]
