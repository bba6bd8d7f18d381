# The recipe of the shipped `contrast` and `text` models. Its fonts are listed in docs/models/fonts.md.
model: contrast
init: random

data:
  - generate: contrast
    size: 256
    no_text: 0.25
    photographed: 0.2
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

train:
  # The steps in each twentieth of the schedule. One number, their sum, gives nearly the same model.
  steps: [700, 700, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420]
  learning_rate: 2e-3
  weight_decay: 0.05
  warmup: 0.03
  patience: null
  half_on_disk: true
