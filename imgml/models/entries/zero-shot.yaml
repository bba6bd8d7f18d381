# A classifier from class names alone. Any images refine it, and classes with none keep working.
model: zero-shot
task: classify
init: backbone

views:
  kind: resize
  size: null  # null: the tower's own

network:
  kind: tower
  backbone: google/siglip-base-patch16-224  # any SigLIP model of a fixed image size, or a folder
  merge: 0  # 0.45 saves a third of the time, and tells look-alikes apart less well
  templates: ["a photo of a {}.", "this is a picture of {}.", "{}"]
  prompts: {}  # words for a class in place of its name, like {ok: [clean weld], bad: [cracked weld, porous weld]}
  odds: {}     # how much more common a class is than the rest, like {ok: 20}
  pull: 0.1    # how firmly the head is held to the names

# With ops, each image is also learnt once altered, or more often with train.epochs.
ops: []

train:
  class_weights: balanced  # none, sqrt, balanced, or a weight for each class
  head_only: false         # true leaves the tower out of the folder, to be fetched on first use

# What `imgml tune` varies.
search:
  space:
    network.pull: {low: 0.003, high: 10, log: true}
    train.class_weights: [none, sqrt, balanced]
