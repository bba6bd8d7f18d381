# Fine-tunes the shipped fruit-small on your own photos. It learns the classes of your data, and only those.
model: fruit-small
task: classify
init: fruit-small

views: {kind: resize, size: 192, train_size: 160}
network: {kind: timm, backbone: "mobilenetv3_large_100.ra_in1k:pooled", freeze: 0.5}

ops:
  - rotate:degrees=20
  - crop:area=0.35

train:
  learning_rate: 2e-4
  head_learning_rate: 2e-3
  label_smoothing: 0.2
  class_weights: sqrt

# What `imgml tune` varies.
search:
  space:
    train.learning_rate: {factor: 5}
    train.head_learning_rate: {factor: 5}
    train.label_smoothing: {low: 0, high: 0.3}
    network.freeze: [0.25, 0.5, 0.75]
    ops.crop.area: {low: 0.2, high: 0.9}
