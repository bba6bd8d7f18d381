# Fine-tunes a pretrained backbone on your own classes.
model: classifier
task: classify
init: backbone

views:
  kind: resize
  size: null        # null: 192, or 96 for images of 64 px and under
  train_size: null  # null: five sixths of size, where the network allows

network:
  kind: timm
  backbone: mobilenetv3_large_100.ra_in1k  # any timm name, or a folder
  freeze: 0.5
  dropout: 0

# No flips and no colour changes: for some classes they would change the label.
ops:
  - rotate:degrees=10
  - crop:area=0.35

train:
  epochs: null  # null: by the size of the data. Or give steps, or time.
  batch_size: 32
  learning_rate: 3e-4
  head_learning_rate: 2e-3
  label_smoothing: 0.2
  class_weights: sqrt  # none, sqrt, balanced, or a weight for each class
  patience: 8

# What `imgml tune` varies.
search:
  space:
    train.learning_rate: {factor: 8}  # from an eighth of the value above to eight times it
    train.head_learning_rate: {factor: 5}
    train.label_smoothing: {low: 0, high: 0.3}
    network.dropout: {low: 0, high: 0.4}
    network.freeze: [0.25, 0.5, 0.75]
    ops.crop.area: {low: 0.2, high: 0.9}
    ops.rotate.degrees: {low: 0, high: 30}
