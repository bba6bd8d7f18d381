# The background experiment: the default classifier, at the size of these small pictures.
# Give it Fruits-360 with --data, and another background with --set ops=background:colour=random
views: {size: 96}

ops: []

train:
  epochs: 2
