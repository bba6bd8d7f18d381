# The background experiment: two convolutions and three dense layers.
# Give it Fruits-360 with --data, and another background with --set ops=background:colour=random
views: {kind: resize, size: 48}
network: {kind: conv, channels: [8, 16], kernel: 5, hidden: [120, 84], batch_norm: false}

ops: []

train:
  epochs: 8
  learning_rate: 2e-3
  label_smoothing: 0
  class_weights: none
  patience: null
