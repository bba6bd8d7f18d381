model: captcha
task: read
views: {kind: line, height: 16, stretch: 1.0, close_up: true}
network:
  kind: reader
  dropout: 0.0
  channels: [4, 8, 8]
  width: 8
  depth: 1
train:
  epochs: null
  steps: 300
  steps_cut: 0
  time: null
  batch_size: 8
  optimiser: muon
  learning_rate: 0.01
  head_learning_rate: null
  weight_decay: 0.05
  warmup: 0.1
  label_smoothing: 0.0
  class_weights: none
  min_precision: {}
  patience: null
  generated_validation: 400
  precision: auto
  seed: 0
  max_unreadable: 0.05
  cache_gigabytes: 16
  cache_side: null
  half_on_disk: false
  head_only: false
init: random
classes: null
data:
- path: ../letters
  weight: null
  rename: {}
  labels_from_names: false
  most: null
rehearse:
- weight: 0.15
  rename: {}
  generate: captcha
  style: mixed
  blank: 0.1
ops: []
