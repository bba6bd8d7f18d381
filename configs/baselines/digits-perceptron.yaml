# Each digit, centred on a white canvas as large as the largest, goes through a 60-30-20-10 perceptron.
# Give it a dataset of single digits with --data.
views: {kind: canvas}
network: {kind: perceptron, hidden: [60, 30, 20]}

ops: []

train:
  epochs: 100
  learning_rate: 2e-3
  label_smoothing: 0
  class_weights: none
  patience: null
