# The recipe of the shipped `captcha` model. Its fonts are listed in docs/models/fonts.md.
model: captcha
init: random

data:
  - {generate: captcha, style: mixed, blank: 0.015, weight: 9}
  - {generate: captcha, style: plain, weight: 1}

ops:
  - stretch:factor=1.2,p=0.4
  - zoom:factor=1.1,shift=0.07,p=0.4

train:
  # The steps in each twentieth of the schedule. One number, their sum, gives nearly the same model.
  steps: [650, 650, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420, 420]
  batch_size: 64
  learning_rate: 2e-3
  weight_decay: 0.05
  warmup: 0.03
  patience: null
  half_on_disk: true
