# The recipe of the shipped `digits` model. Its fonts are listed in docs/models/fonts.md.
model: digits
init: random

data:
  - {generate: digits, blank: 0.02, weight: 24}
  - {path: ../data/digits-tiny, weight: 1}

ops:
  - stretch:factor=1.1,p=0.3

train:
  steps: 3000
  batch_size: 128
  learning_rate: 2e-3
  warmup: 0.03
  patience: null
  half_on_disk: true
