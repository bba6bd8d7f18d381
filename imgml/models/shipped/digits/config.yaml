model: digits
task: read
views: {kind: line, height: 24, stretch: 1.25}
network:
  kind: reader
  dropout: 0.0
  channels: [32, 64, 96]
  width: 128
  depth: 2
train: {epochs: null, steps: 3000, time: null, batch_size: 128, optimiser: muon, learning_rate: 0.002,
  head_learning_rate: null, weight_decay: 0.05, warmup: 0.03, label_smoothing: 0.0,
  class_weights: none, patience: null, generated_validation: 400, precision: auto,
  seed: 0, max_unreadable: 0.05, cache_gigabytes: 16, half_on_disk: true}
init: random
classes: null
data:
- weight: 24.0
  rename: {}
  generate: digits
  style: mixed
  single: 0.6
  blank: 0.02
- path: ../../../../data/digits-tiny
  weight: 1.0
  rename: {}
  labels_from_names: false
rehearse:
- weight: 0.25
  rename: {}
  generate: digits
  style: mixed
  single: 0.6
  blank: 0.1
ops:
- {kind: stretch, p: 0.3, factor: 1.1}
