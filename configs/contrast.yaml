# The recipe of the shipped `contrast` and `text` models. Its fonts are listed in docs/models/fonts.md.
# It goes on from the shipped weights. To start from nothing: --set init=random --set train.steps=26000
model: contrast
init: contrast

data:
  - generate: contrast
    size: 256
    no_text: 0.28
    photographed: 0.4
    # A folder is chosen first, and then a photo in it. These grocery classes have hardly any printed labels.
    photos:
      - ../data/flowers/daisy
      - ../data/flowers/dandelion
      - ../data/flowers/roses
      - ../data/flowers/sunflowers
      - ../data/flowers/tulips
      - ../data/flowers
      - ../data/flowers
      - ../data/flowers
      - ../data/grocery/train/Ginger
      - ../data/grocery/train/Leek
      - ../data/grocery/train/Brown-Cap-Mushroom
      - ../data/grocery/train/Yellow-Onion

rehearse: []

train:
  steps: 5000
  learning_rate: 8e-4
  weight_decay: 0.05
  warmup: 0.03
  patience: null
  half_on_disk: true
