# The second half of the chained approach to contrast: a six-layer CNN says whether the text passes.
views: {kind: resize, size: 256}
network: {kind: conv, channels: [16, 32, 32, 64, 64, 64], hidden: [64], activation: leaky_relu, dropout: 0.2}

data:
  - generate: contrast
    photos: ../../data/flowers
    no_text: 0
    rename: {no_text: ""}

ops:
  - shear:degrees=10
  - zoom:factor=1.2

train:
  steps: 200
  learning_rate: 1e-3
  head_learning_rate: 1e-3
  label_smoothing: 0
  class_weights: balanced
