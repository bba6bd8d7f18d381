# The recipe of the shipped `fruit-small` model. docs/models/fruit-small.md says where to get the data.
model: fruit-small
init: backbone
network: {backbone: "mobilenetv3_large_100.ra_in1k:pooled", freeze: 0.5}

data:
  # Fruit in shops. A label renamed to "" is left out, and "*" is all the others.
  - path: ../data/grocery/train
    weight: 5
    rename: {
      Golden-Delicious: apple, Granny-Smith: apple, Pink-Lady: apple, Red-Delicious: apple, Royal-Gala: apple,
      Avocado: avocado, Banana: banana, Kiwi: kiwi, Lemon: lemon, Lime: lime, Mango: mango, Cantaloupe: melon,
      Galia-Melon: melon, Honeydew-Melon: melon, Watermelon: melon, Nectarine: nectarine, Orange: orange,
      Papaya: papaya, Passion-Fruit: passion-fruit, Peach: peach, Anjou: pear, Conference: pear, Kaiser: pear,
      Pineapple: pineapple, Plum: plum, Pomegranate: pomegranate, Red-Grapefruit: grapefruit, Satsumas: mandarin,
      Beef-Tomato: tomato, Regular-Tomato: tomato, Vine-Tomato: tomato, "*": "",
    }
  # The rest of the shop.
  - path: ../data/grocery/train
    weight: 0.8
    most: 12
    rename: {
      Golden-Delicious: "", Granny-Smith: "", Pink-Lady: "", Red-Delicious: "", Royal-Gala: "", Avocado: "", Banana: "",
      Kiwi: "", Lemon: "", Lime: "", Mango: "", Cantaloupe: "", Galia-Melon: "", Honeydew-Melon: "", Watermelon: "",
      Nectarine: "", Orange: "", Papaya: "", Passion-Fruit: "", Peach: "", Anjou: "", Conference: "", Kaiser: "",
      Pineapple: "", Plum: "", Pomegranate: "", Red-Grapefruit: "", Satsumas: "", Beef-Tomato: "", Regular-Tomato: "",
      Vine-Tomato: "", "*": no_fruit,
    }
  - path: ../data/flowers
    weight: 0.4
    most: 60
    rename: {"*": no_fruit}
  # Banners, screens and patterns.
  - generate: contrast
    weight: 0.2
    size: 192
    rename: {"*": no_fruit}
  - path: ../data/fruits360/train
    weight: 3
    most: 20
    rename: {
      Apple Braeburn: apple, Apple Golden 1: apple, Apple Golden 2: apple, Apple Golden 3: apple,
      Apple Granny Smith: apple, Apple Red 1: apple, Apple Red 2: apple, Apple Red 3: apple, Apple Red Delicious: apple,
      Apple Red Yellow: apple, Apricot: apricot, Avocado: avocado, Avocado ripe: avocado, Banana: banana,
      Banana Red: banana, Cantaloupe 1: melon, Cantaloupe 2: melon, Cherry 1: cherry, Cherry 2: cherry,
      Cherry Rainier: cherry, Cherry Wax Black: cherry, Cherry Wax Red: cherry, Cherry Wax Yellow: cherry,
      Clementine: mandarin, Cocos: coconut, Grape Pink: grape, Grape White: grape, Grape White 2: grape,
      Grapefruit Pink: grapefruit, Grapefruit White: grapefruit, Guava: guava, Kiwi: kiwi, Lemon: lemon,
      Lemon Meyer: lemon, Limes: lime, Mandarine: mandarin, Mango: mango, Maracuja: passion-fruit,
      Melon Piel de Sapo: melon, Nectarine: nectarine, Orange: orange, Papaya: papaya, Passion Fruit: passion-fruit,
      Peach: peach, Peach Flat: peach, Pear: pear, Pear Abate: pear, Pear Monster: pear, Pear Williams: pear,
      Pineapple: pineapple, Pineapple Mini: pineapple, Plum: plum, Pomegranate: pomegranate, Raspberry: raspberry,
      Strawberry: strawberry, Strawberry Wedge: strawberry, Tomato 1: tomato, Tomato 2: tomato, Tomato 3: tomato,
      Tomato 4: tomato, Tomato Cherry Red: tomato, Tomato Maroon: tomato, "*": "",
    }

ops:
  - {kind: scatter, p: 0.95, photos: ../data/flowers, film: 0.2, patches: 0.2}
  - flip
  - rotate:degrees=25
  - crop:area=0.3
  - brightness:amount=0.25
  - colour:saturation=0.3,tint=0.06
  - contrast:low=0.7,high=1.2,p=0.5
  - downscale:factor=2.5,p=0.15

train:
  steps: 3000
  learning_rate: 4e-4
  head_learning_rate: 2e-3
  label_smoothing: 0.15
  # The data has few photos of the fruits that are photographed most.
  class_weights: {banana: 3, orange: 1.5, apple: 0.7, strawberry: 2, raspberry: 2, apricot: 2, coconut: 2, guava: 2}
  generated_validation: 10
  patience: null
  half_on_disk: true
