model: fruit-small
task: classify
views: {kind: resize, size: 192, train_size: 160}
network: {kind: timm, dropout: 0.0, backbone: 'mobilenetv3_large_100.ra_in1k:pooled',
  freeze: 0.5}
train:
  epochs: null
  steps: 3000
  steps_cut: 0
  time: null
  batch_size: 32
  optimiser: adamw
  learning_rate: 0.0004
  head_learning_rate: 0.002
  weight_decay: 0.01
  warmup: 0.25
  label_smoothing: 0.15
  class_weights: {banana: 3.0, orange: 1.5, apple: 0.7, strawberry: 2.0, raspberry: 2.0,
    apricot: 2.0, coconut: 2.0, guava: 2.0}
  min_precision: {}
  patience: null
  generated_validation: 10
  precision: auto
  seed: 0
  max_unreadable: 0.05
  cache_gigabytes: 16
  cache_side: null
  half_on_disk: true
  head_only: false
init: backbone
classes: null
data:
- path: ../../../../data/grocery/train
  weight: 5.0
  rename: {Golden-Delicious: apple, Granny-Smith: apple, Pink-Lady: apple, Red-Delicious: apple,
    Royal-Gala: apple, Avocado: avocado, Banana: banana, Kiwi: kiwi, Lemon: lemon,
    Lime: lime, Mango: mango, Cantaloupe: melon, Galia-Melon: melon, Honeydew-Melon: melon,
    Watermelon: melon, Nectarine: nectarine, Orange: orange, Papaya: papaya, Passion-Fruit: passion-fruit,
    Peach: peach, Anjou: pear, Conference: pear, Kaiser: pear, Pineapple: pineapple,
    Plum: plum, Pomegranate: pomegranate, Red-Grapefruit: grapefruit, Satsumas: mandarin,
    Beef-Tomato: tomato, Regular-Tomato: tomato, Vine-Tomato: tomato, Bravo-Apple-Juice: '',
    Bravo-Orange-Juice: '', God-Morgon-Apple-Juice: '', God-Morgon-Orange-Juice: '',
    God-Morgon-Orange-Red-Grapefruit-Juice: '', God-Morgon-Red-Grapefruit-Juice: '',
    Tropicana-Apple-Juice: '', Tropicana-Golden-Grapefruit: '', Tropicana-Juice-Smooth: '',
    Tropicana-Mandarin-Morning: '', Arla-Ecological-Medium-Fat-Milk: '', Arla-Lactose-Medium-Fat-Milk: '',
    Arla-Medium-Fat-Milk: '', Arla-Standard-Milk: '', Garant-Ecological-Medium-Fat-Milk: '',
    Garant-Ecological-Standard-Milk: '', Oatly-Natural-Oatghurt: '', Oatly-Oat-Milk: '',
    Arla-Ecological-Sour-Cream: '', Arla-Sour-Cream: '', Arla-Sour-Milk: '', Alpro-Blueberry-Soyghurt: '',
    Alpro-Vanilla-Soyghurt: '', Alpro-Fresh-Soy-Milk: '', Alpro-Shelf-Soy-Milk: '',
    Arla-Mild-Vanilla-Yoghurt: '', Arla-Natural-Mild-Low-Fat-Yoghurt: '', Arla-Natural-Yoghurt: '',
    Valio-Vanilla-Yoghurt: '', Yoggi-Strawberry-Yoghurt: '', Yoggi-Vanilla-Yoghurt: '',
    Asparagus: '', Aubergine: '', Cabbage: '', Carrots: '', Cucumber: '', Garlic: '',
    Ginger: '', Leek: '', Brown-Cap-Mushroom: '', Yellow-Onion: '', Green-Bell-Pepper: '',
    Orange-Bell-Pepper: '', Red-Bell-Pepper: '', Yellow-Bell-Pepper: '', Floury-Potato: '',
    Solid-Potato: '', Sweet-Potato: '', Red-Beet: '', Zucchini: ''}
  labels_from_names: false
  most: null
- path: ../../../../data/grocery/train
  weight: 0.8
  rename: {Bravo-Apple-Juice: no_fruit, Bravo-Orange-Juice: no_fruit, God-Morgon-Apple-Juice: no_fruit,
    God-Morgon-Orange-Juice: no_fruit, God-Morgon-Orange-Red-Grapefruit-Juice: no_fruit,
    God-Morgon-Red-Grapefruit-Juice: no_fruit, Tropicana-Apple-Juice: no_fruit, Tropicana-Golden-Grapefruit: no_fruit,
    Tropicana-Juice-Smooth: no_fruit, Tropicana-Mandarin-Morning: no_fruit, Arla-Ecological-Medium-Fat-Milk: no_fruit,
    Arla-Lactose-Medium-Fat-Milk: no_fruit, Arla-Medium-Fat-Milk: no_fruit, Arla-Standard-Milk: no_fruit,
    Garant-Ecological-Medium-Fat-Milk: no_fruit, Garant-Ecological-Standard-Milk: no_fruit,
    Oatly-Natural-Oatghurt: no_fruit, Oatly-Oat-Milk: no_fruit, Arla-Ecological-Sour-Cream: no_fruit,
    Arla-Sour-Cream: no_fruit, Arla-Sour-Milk: no_fruit, Alpro-Blueberry-Soyghurt: no_fruit,
    Alpro-Vanilla-Soyghurt: no_fruit, Alpro-Fresh-Soy-Milk: no_fruit, Alpro-Shelf-Soy-Milk: no_fruit,
    Arla-Mild-Vanilla-Yoghurt: no_fruit, Arla-Natural-Mild-Low-Fat-Yoghurt: no_fruit,
    Arla-Natural-Yoghurt: no_fruit, Valio-Vanilla-Yoghurt: no_fruit, Yoggi-Strawberry-Yoghurt: no_fruit,
    Yoggi-Vanilla-Yoghurt: no_fruit, Asparagus: no_fruit, Aubergine: no_fruit, Cabbage: no_fruit,
    Carrots: no_fruit, Cucumber: no_fruit, Garlic: no_fruit, Ginger: no_fruit, Leek: no_fruit,
    Brown-Cap-Mushroom: no_fruit, Yellow-Onion: no_fruit, Green-Bell-Pepper: no_fruit,
    Orange-Bell-Pepper: no_fruit, Red-Bell-Pepper: no_fruit, Yellow-Bell-Pepper: no_fruit,
    Floury-Potato: no_fruit, Solid-Potato: no_fruit, Sweet-Potato: no_fruit, Red-Beet: no_fruit,
    Zucchini: no_fruit, Golden-Delicious: '', Granny-Smith: '', Pink-Lady: '', Red-Delicious: '',
    Royal-Gala: '', Avocado: '', Banana: '', Kiwi: '', Lemon: '', Lime: '', Mango: '',
    Cantaloupe: '', Galia-Melon: '', Honeydew-Melon: '', Watermelon: '', Nectarine: '',
    Orange: '', Papaya: '', Passion-Fruit: '', Peach: '', Anjou: '', Conference: '',
    Kaiser: '', Pineapple: '', Plum: '', Pomegranate: '', Red-Grapefruit: '', Satsumas: '',
    Beef-Tomato: '', Regular-Tomato: '', Vine-Tomato: ''}
  labels_from_names: false
  most: 12
- path: ../../../../data/flowers
  weight: 0.4
  rename: {daisy: no_fruit, dandelion: no_fruit, roses: no_fruit, sunflowers: no_fruit,
    tulips: no_fruit}
  labels_from_names: false
  most: 60
- weight: 0.2
  rename: {pass: no_fruit, fail: no_fruit, no_text: no_fruit}
  generate: contrast
  size: 192
  photos: []
  no_text: 0.25
  photographed: 0.0
- path: ../../../../data/fruits360/train
  weight: 3.0
  rename: {Apple Braeburn: apple, Apple Golden 1: apple, Apple Golden 2: apple, Apple Golden 3: apple,
    Apple Granny Smith: apple, Apple Red 1: apple, Apple Red 2: apple, Apple Red 3: apple,
    Apple Red Delicious: apple, Apple Red Yellow: apple, Apricot: apricot, Avocado: avocado,
    Avocado ripe: avocado, Banana: banana, Banana Red: banana, Cactus fruit: '', Cantaloupe 1: melon,
    Cantaloupe 2: melon, Carambula: '', Cherry 1: cherry, Cherry 2: cherry, Cherry Rainier: cherry,
    Cherry Wax Black: cherry, Cherry Wax Red: cherry, Cherry Wax Yellow: cherry, Clementine: mandarin,
    Cocos: coconut, Dates: '', Granadilla: '', Grape Pink: grape, Grape White: grape,
    Grape White 2: grape, Grapefruit Pink: grapefruit, Grapefruit White: grapefruit,
    Guava: guava, Huckleberry: '', Kaki: '', Kiwi: kiwi, Kumquats: '', Lemon: lemon,
    Lemon Meyer: lemon, Limes: lime, Lychee: '', Mandarine: mandarin, Mango: mango,
    Maracuja: passion-fruit, Melon Piel de Sapo: melon, Mulberry: '', Nectarine: nectarine,
    Orange: orange, Papaya: papaya, Passion Fruit: passion-fruit, Peach: peach, Peach Flat: peach,
    Pear: pear, Pear Abate: pear, Pear Monster: pear, Pear Williams: pear, Pepino: '',
    Physalis: '', Physalis with Husk: '', Pineapple: pineapple, Pineapple Mini: pineapple,
    Pitahaya Red: '', Plum: plum, Pomegranate: pomegranate, Quince: '', Rambutan: '',
    Raspberry: raspberry, Salak: '', Strawberry: strawberry, Strawberry Wedge: strawberry,
    Tamarillo: '', Tangelo: '', Tomato 1: tomato, Tomato 2: tomato, Tomato 3: tomato,
    Tomato 4: tomato, Tomato Cherry Red: tomato, Tomato Maroon: tomato, Walnut: ''}
  labels_from_names: false
  most: 20
rehearse: []
ops:
- {kind: scatter, p: 0.95, most: 6, photos: ../../../../data/flowers, film: 0.2, patches: 0.2}
- {kind: flip, p: 0.5, axis: horizontal}
- {kind: rotate, p: 1.0, degrees: 25.0}
- {kind: crop, p: 1.0, area: 0.3, aspect: 1.2, min_side: 48}
- {kind: brightness, p: 1.0, amount: 0.25}
- {kind: colour, p: 1.0, saturation: 0.3, tint: 0.06, hue: 0}
- {kind: contrast, p: 0.5, factor: null, low: 0.7, high: 1.2}
- {kind: downscale, p: 0.15, factor: 2.5}
