# Refines the shipped fruit head on your own photos. Its classes stay, and yours are added.
model: fruit
task: classify
init: fruit

views: {kind: resize, size: 224}

network:
  kind: tower
  backbone: google/siglip-base-patch16-224
  templates: ["a photo of {}", "a close-up of {}"]
  pull: 0.1

ops: []

train:
  class_weights: balanced

# What `imgml tune` varies.
search:
  space:
    network.pull: {low: 0.003, high: 10, log: true}
    train.class_weights: [none, sqrt, balanced]
