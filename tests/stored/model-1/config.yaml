model: classifier
task: classify
views: {kind: resize, size: 8, train_size: 8}
network:
  kind: conv
  dropout: 0.0
  hidden: [8]
  activation: relu
  channels: [4]
  kernel: 3
  batch_norm: true
train:
  epochs: null
  steps: 40
  time: null
  batch_size: 8
  optimiser: adamw
  learning_rate: 0.01
  head_learning_rate: 0.01
  weight_decay: 0.01
  warmup: 0.25
  label_smoothing: 0.2
  class_weights: sqrt
  min_precision: {}
  patience: 8
  generated_validation: 400
  precision: auto
  seed: 0
  max_unreadable: 0.05
  cache_gigabytes: 16.0
  cache_side: null
  half_on_disk: false
  head_only: false
init: random
classes: null
data:
- path: ../colours
  weight: null
  rename: {}
  labels_from_names: false
  most: null
rehearse: []
ops:
- {kind: rotate, p: 1.0, degrees: 10.0}
- {kind: crop, p: 1.0, area: 0.35, aspect: 1.2, min_side: 48}
