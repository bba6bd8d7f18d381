# The recipe of the shipped `captcha` model. Its fonts are listed in docs/models/fonts.md.
# It goes on from the shipped weights. To start from nothing: --set init=random --set train.steps=25000
model: captcha
init: captcha

data:
  - {generate: captcha, style: mixed, blank: 0.015, weight: 9}
  - {generate: captcha, style: plain, weight: 1}

ops:
  - stretch:factor=1.2,p=0.3
  - zoom:factor=1.1,shift=0.07,p=0.3

rehearse: []

train:
  steps: 7000
  batch_size: 64
  learning_rate: 1.5e-3
  weight_decay: 0.05
  warmup: 0.03
  patience: null
  half_on_disk: true
  eight_bit: true
