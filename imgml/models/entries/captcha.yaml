# Fine-tunes the shipped captcha reader on your own style. New characters in your labels join its alphabet.
model: captcha
task: read
init: captcha

views: {kind: line, height: 40, stretch: 1, close_up: true}
network: {kind: reader, channels: [32, 64, 128], width: 192, depth: 2}

# A few generated captchas in each batch keep other styles, and blank images, readable.
rehearse:
  - {generate: captcha, blank: 0.1, weight: 0.15}

ops:
  - stretch:factor=1.15
  - shear:degrees=10,p=0.5
  - rotate:degrees=1.5,p=0.5
  - zoom:factor=1.08,shift=0.06
  - colour:hue=180,p=0.5

train:
  batch_size: 32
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
    ops.shear.degrees: {low: 0, high: 20}
    ops.zoom.factor: {low: 1, high: 1.2}
