# The embedded example. Its data are simulated, and it needs no network.
# To analyse real studies, copy examples/rheumatoid-arthritis.yaml. README.md lists every key.
title: Simulated example (not real data)
output: results/example
mirror: resources/example

studies:
  GSE900001:
    column: disease state
    case: disease
    control: healthy
    covariates: [age]
  GSE900002:
    column: diagnosis
    case: patient
    control: control
  GSE900003:
    column: tissue
    case: lesion
    control: normal
    pair: {column: title, matches: 'donor (D\d+)'}
  GSE900004:
    column: status
    case: case
    control: control

merge:
  methods: [combat]
