# The first half of the chained approach to contrast: a three-layer CNN says whether there is text.
views: {kind: resize, size: 256}
network: {kind: conv, channels: [16, 32, 32], hidden: [64], activation: leaky_relu, batch_norm: false, dropout: 0.2}

data:
  - generate: contrast
    photos: ../../data/flowers
    no_text: 0.5
    rename: {pass: text, fail: text}

ops: []

train:
  steps: 200
  learning_rate: 5e-4
  head_learning_rate: 1e-3
  label_smoothing: 0
  class_weights: none
