# Contours cut out the characters, and a perceptron names each one.
model: captcha
views: {kind: glyphs, size: 28}
network: {kind: perceptron, hidden: [128]}

data:
  - {generate: captcha, style: plain}

ops: []

train:
  steps: 2000
  optimiser: adamw
  learning_rate: 1e-3
