model: captcha
task: read
views: {kind: line, height: 40, stretch: 1.0, close_up: true}
network:
  kind: reader
  dropout: 0.0
  channels: [32, 64, 128]
  width: 192
  depth: 2
train:
  epochs: null
  steps: 7000
  steps_cut: 0
  time: null
  batch_size: 64
  optimiser: muon
  learning_rate: 0.0015
  head_learning_rate: null
  weight_decay: 0.05
  warmup: 0.03
  label_smoothing: 0.0
  class_weights: none
  min_precision: {}
  patience: null
  generated_validation: 400
  precision: auto
  seed: 0
  max_unreadable: 0.05
  cache_gigabytes: 16.0
  cache_side: null
  half_on_disk: true
  eight_bit: true
  head_only: false
init: captcha
classes: null
data:
- weight: 9.0
  rename: {}
  generate: captcha
  style: mixed
  blank: 0.015
- weight: 1.0
  rename: {}
  generate: captcha
  style: plain
  blank: 0.0
rehearse: []
ops:
- {kind: stretch, p: 0.3, factor: 1.2}
- {kind: zoom, p: 0.3, factor: 1.1, shift: 0.07}
