# Two public series (Woetzel et al. 2014), fetched from NCBI: about 15 MB.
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
