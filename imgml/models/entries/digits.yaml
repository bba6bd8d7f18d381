# Fine-tunes the shipped digit reader on your own style. New characters in your labels join its alphabet.
model: digits
task: read
init: digits

views: {kind: line, height: 24, stretch: 1.25}
network: {kind: reader, channels: [32, 64, 96], width: 128, depth: 2}

# A few generated numbers in each batch keep other styles, and blank images, readable.
rehearse:
  - {generate: digits, blank: 0.1, weight: 0.25}

ops:
  - stretch:factor=1.15,p=0.5
  - shear:degrees=10,p=0.5
  - rotate:degrees=5,p=0.5
  - zoom:factor=1.1,shift=0.06,p=0.5

train:
  batch_size: 64
  optimiser: muon
  learning_rate: 1e-3
  weight_decay: 0.05
  warmup: 0.1
  patience: null  # Validation is often perfect early on, and much of the gain comes as the learning rate falls.

# What `imgml tune` varies.
search:
  space:
    train.learning_rate: {factor: 5}
    train.weight_decay: {factor: 10}
    network.dropout: {low: 0, high: 0.3}
    rehearse.0.weight: {factor: 3}
    ops.rotate.degrees: {low: 0, high: 12}
    ops.zoom.factor: {low: 1, high: 1.25}
