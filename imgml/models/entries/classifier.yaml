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
