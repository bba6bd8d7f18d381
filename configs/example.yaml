# imgml train --config configs/example.yaml
# What is not set here comes from the model's defaults: imgml models classifier --config
model: classifier

data:
  - ../photos
  - path: ../more-photos
    rename: {kitten: cat, blurry: ""}  # A label renamed to nothing is left out.

network:
  backbone: efficientnet_b0.ra_in1k

ops:
  - flip
  - rotate:degrees=15
  - crop:area=0.4

train:
  time: 5m
  class_weights: balanced
