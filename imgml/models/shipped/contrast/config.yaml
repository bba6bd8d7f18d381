model: contrast
task: contrast
views: {kind: tiles, size: 1024, train_size: 256}
network:
  kind: locator
  dropout: 0.0
  channels: [16, 32, 48, 80, 112]
train:
  epochs: null
  steps: 5000
  steps_cut: 0
  time: null
  batch_size: 16
  optimiser: muon
  learning_rate: 0.0008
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
  cache_gigabytes: 16
  cache_side: null
  half_on_disk: true
  head_only: false
init: contrast
classes: null
data:
- weight: 1.0
  rename: {}
  generate: contrast
  size: 256
  photos: [../../../../data/flowers/daisy, ../../../../data/flowers/dandelion, ../../../../data/flowers/roses,
    ../../../../data/flowers/sunflowers, ../../../../data/flowers/tulips, ../../../../data/flowers,
    ../../../../data/flowers, ../../../../data/flowers, ../../../../data/grocery/train/Ginger, ../../../../data/grocery/train/Leek,
    ../../../../data/grocery/train/Brown-Cap-Mushroom, ../../../../data/grocery/train/Yellow-Onion]
  no_text: 0.28
  photographed: 0.4
rehearse: []
ops: []
