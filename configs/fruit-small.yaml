# The recipe of the shipped `fruit-small` model. docs/models/fruit-small.md says where to get the data.
model: fruit-small
init: backbone
network: {backbone: "mobilenetv3_large_100.ra_in1k:pooled", freeze: 0.5}

data:
  # Fruit in shops. A label renamed to "" is left out.
  - path: ../data/grocery/train
    weight: 5
    rename: {
      Golden-Delicious: apple, Granny-Smith: apple, Pink-Lady: apple, Red-Delicious: apple, Royal-Gala: apple,
      Avocado: avocado, Banana: banana, Kiwi: kiwi, Lemon: lemon, Lime: lime, Mango: mango, Cantaloupe: melon,
      Galia-Melon: melon, Honeydew-Melon: melon, Watermelon: melon, Nectarine: nectarine, Orange: orange,
      Papaya: papaya, Passion-Fruit: passion-fruit, Peach: peach, Anjou: pear, Conference: pear, Kaiser: pear,
      Pineapple: pineapple, Plum: plum, Pomegranate: pomegranate, Red-Grapefruit: grapefruit, Satsumas: mandarin,
      Beef-Tomato: tomato, Regular-Tomato: tomato, Vine-Tomato: tomato,
      Bravo-Apple-Juice: "", Bravo-Orange-Juice: "", God-Morgon-Apple-Juice: "", God-Morgon-Orange-Juice: "",
      God-Morgon-Orange-Red-Grapefruit-Juice: "", God-Morgon-Red-Grapefruit-Juice: "", Tropicana-Apple-Juice: "",
      Tropicana-Golden-Grapefruit: "", Tropicana-Juice-Smooth: "", Tropicana-Mandarin-Morning: "",
      Arla-Ecological-Medium-Fat-Milk: "", Arla-Lactose-Medium-Fat-Milk: "", Arla-Medium-Fat-Milk: "",
      Arla-Standard-Milk: "", Garant-Ecological-Medium-Fat-Milk: "", Garant-Ecological-Standard-Milk: "",
      Oatly-Natural-Oatghurt: "", Oatly-Oat-Milk: "", Arla-Ecological-Sour-Cream: "", Arla-Sour-Cream: "",
      Arla-Sour-Milk: "", Alpro-Blueberry-Soyghurt: "", Alpro-Vanilla-Soyghurt: "", Alpro-Fresh-Soy-Milk: "",
      Alpro-Shelf-Soy-Milk: "", Arla-Mild-Vanilla-Yoghurt: "", Arla-Natural-Mild-Low-Fat-Yoghurt: "",
      Arla-Natural-Yoghurt: "", Valio-Vanilla-Yoghurt: "", Yoggi-Strawberry-Yoghurt: "", Yoggi-Vanilla-Yoghurt: "",
      Asparagus: "", Aubergine: "", Cabbage: "", Carrots: "", Cucumber: "", Garlic: "", Ginger: "", Leek: "",
      Brown-Cap-Mushroom: "", Yellow-Onion: "", Green-Bell-Pepper: "", Orange-Bell-Pepper: "", Red-Bell-Pepper: "",
      Yellow-Bell-Pepper: "", Floury-Potato: "", Solid-Potato: "", Sweet-Potato: "", Red-Beet: "", Zucchini: "",
    }
  # The rest of the shop.
  - path: ../data/grocery/train
    weight: 0.8
    most: 12
    rename: {
      Bravo-Apple-Juice: no_fruit, Bravo-Orange-Juice: no_fruit, God-Morgon-Apple-Juice: no_fruit,
      God-Morgon-Orange-Juice: no_fruit, God-Morgon-Orange-Red-Grapefruit-Juice: no_fruit,
      God-Morgon-Red-Grapefruit-Juice: no_fruit, Tropicana-Apple-Juice: no_fruit, Tropicana-Golden-Grapefruit: no_fruit,
      Tropicana-Juice-Smooth: no_fruit, Tropicana-Mandarin-Morning: no_fruit, Arla-Ecological-Medium-Fat-Milk: no_fruit,
      Arla-Lactose-Medium-Fat-Milk: no_fruit, Arla-Medium-Fat-Milk: no_fruit, Arla-Standard-Milk: no_fruit,
      Garant-Ecological-Medium-Fat-Milk: no_fruit, Garant-Ecological-Standard-Milk: no_fruit,
      Oatly-Natural-Oatghurt: no_fruit, Oatly-Oat-Milk: no_fruit, Arla-Ecological-Sour-Cream: no_fruit,
      Arla-Sour-Cream: no_fruit, Arla-Sour-Milk: no_fruit, Alpro-Blueberry-Soyghurt: no_fruit,
      Alpro-Vanilla-Soyghurt: no_fruit, Alpro-Fresh-Soy-Milk: no_fruit, Alpro-Shelf-Soy-Milk: no_fruit,
      Arla-Mild-Vanilla-Yoghurt: no_fruit, Arla-Natural-Mild-Low-Fat-Yoghurt: no_fruit, Arla-Natural-Yoghurt: no_fruit,
      Valio-Vanilla-Yoghurt: no_fruit, Yoggi-Strawberry-Yoghurt: no_fruit, Yoggi-Vanilla-Yoghurt: no_fruit,
      Asparagus: no_fruit, Aubergine: no_fruit, Cabbage: no_fruit, Carrots: no_fruit, Cucumber: no_fruit,
      Garlic: no_fruit, Ginger: no_fruit, Leek: no_fruit, Brown-Cap-Mushroom: no_fruit, Yellow-Onion: no_fruit,
      Green-Bell-Pepper: no_fruit, Orange-Bell-Pepper: no_fruit, Red-Bell-Pepper: no_fruit,
      Yellow-Bell-Pepper: no_fruit, Floury-Potato: no_fruit, Solid-Potato: no_fruit, Sweet-Potato: no_fruit,
      Red-Beet: no_fruit, Zucchini: no_fruit,
      Golden-Delicious: "", Granny-Smith: "", Pink-Lady: "", Red-Delicious: "", Royal-Gala: "", Avocado: "", Banana: "",
      Kiwi: "", Lemon: "", Lime: "", Mango: "", Cantaloupe: "", Galia-Melon: "", Honeydew-Melon: "", Watermelon: "",
      Nectarine: "", Orange: "", Papaya: "", Passion-Fruit: "", Peach: "", Anjou: "", Conference: "", Kaiser: "",
      Pineapple: "", Plum: "", Pomegranate: "", Red-Grapefruit: "", Satsumas: "", Beef-Tomato: "", Regular-Tomato: "",
      Vine-Tomato: "",
    }
  - path: ../data/flowers
    weight: 0.4
    most: 60
    rename: {daisy: no_fruit, dandelion: no_fruit, roses: no_fruit, sunflowers: no_fruit, tulips: no_fruit}
  # Banners, screens and patterns.
  - generate: contrast
    weight: 0.2
    size: 192
    rename: {pass: no_fruit, fail: no_fruit, no_text: no_fruit}
  - path: ../data/fruits360/train
    weight: 3
    most: 20
    rename: {
      Apple Braeburn: apple, Apple Golden 1: apple, Apple Golden 2: apple, Apple Golden 3: apple,
      Apple Granny Smith: apple, Apple Red 1: apple, Apple Red 2: apple, Apple Red 3: apple, Apple Red Delicious: apple,
      Apple Red Yellow: apple, Apricot: apricot, Avocado: avocado, Avocado ripe: avocado, Banana: banana,
      Banana Red: banana, Cactus fruit: "", Cantaloupe 1: melon, Cantaloupe 2: melon, Carambula: "", Cherry 1: cherry,
      Cherry 2: cherry, Cherry Rainier: cherry, Cherry Wax Black: cherry, Cherry Wax Red: cherry,
      Cherry Wax Yellow: cherry, Clementine: mandarin, Cocos: coconut, Dates: "", Granadilla: "", Grape Pink: grape,
      Grape White: grape, Grape White 2: grape, Grapefruit Pink: grapefruit, Grapefruit White: grapefruit, Guava: guava,
      Huckleberry: "", Kaki: "", Kiwi: kiwi, Kumquats: "", Lemon: lemon, Lemon Meyer: lemon, Limes: lime, Lychee: "",
      Mandarine: mandarin, Mango: mango, Maracuja: passion-fruit, Melon Piel de Sapo: melon, Mulberry: "",
      Nectarine: nectarine, Orange: orange, Papaya: papaya, Passion Fruit: passion-fruit, Peach: peach,
      Peach Flat: peach, Pear: pear, Pear Abate: pear, Pear Monster: pear, Pear Williams: pear, Pepino: "",
      Physalis: "", Physalis with Husk: "", Pineapple: pineapple, Pineapple Mini: pineapple, Pitahaya Red: "",
      Plum: plum, Pomegranate: pomegranate, Quince: "", Rambutan: "", Raspberry: raspberry, Salak: "",
      Strawberry: strawberry, Strawberry Wedge: strawberry, Tamarillo: "", Tangelo: "", Tomato 1: tomato,
      Tomato 2: tomato, Tomato 3: tomato, Tomato 4: tomato, Tomato Cherry Red: tomato, Tomato Maroon: tomato,
      Walnut: "",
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
  steps: 1000
  learning_rate: 3e-4
  head_learning_rate: 2e-3
  label_smoothing: 0.15
  # The data has few photos of the fruits that are photographed most.
  class_weights: {banana: 3, orange: 3, apple: 0.8, strawberry: 2, raspberry: 2, apricot: 2, coconut: 2, guava: 2}
  generated_validation: 10
  patience: null
  half_on_disk: true
