# Fine-tunes the shipped text locator on your own boxes.jsonl.
model: contrast
task: contrast
init: contrast

views: {kind: tiles, size: 1024, train_size: 256}
network: {kind: locator, channels: [16, 32, 48, 80, 112]}

# Boxes say nothing of ink, which the measurement needs. Generated scenes keep that skill alive.
rehearse:
  - {generate: contrast, size: 256, weight: 1}

# No colour changes: contrast is what is being judged.
ops: []

train:
  batch_size: 16
  optimiser: muon
  learning_rate: 3e-4
  warmup: 0.1

# What `imgml tune` varies.
search:
  space:
    train.learning_rate: {factor: 6}
    train.weight_decay: {factor: 10}
    rehearse.0.weight: {factor: 3}
