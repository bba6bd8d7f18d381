model: fruit
task: classify
views: {kind: resize, size: 224, train_size: null}
network:
  kind: tower
  dropout: 0.0
  backbone: google/siglip-base-patch16-224
  merge: 0.0
  templates: ['a photo of {}', 'a close-up of {}']
  prompts:
    apple: [an apple, apples, a red apple, green granny smith apples, yellow golden
        delicious apples, gala apples, a sliced apple, apples on a tree, apples in
        a bag]
    apricot: [an apricot, apricots, a halved apricot with its stone, apricots on a
        tree]
    avocado: [an avocado, hass avocados, a smooth green avocado, a halved avocado,
      avocados on a tree]
    banana: [a banana, a bunch of bananas, a peeled banana, an overripe banana with
        brown spots, banana slices, red bananas, green bananas on a banana plant,
      bananas in a bag]
    cherry: [a cherry fruit, cherries, dark sweet cherries, yellow rainier cherries,
      sour cherries on a tree]
    coconut: [a coconut, brown hairy coconuts, a coconut cracked open, young green
        coconuts, coconuts on a palm]
    grape: [a grape, a bunch of grapes, green grapes, red grapes, black grapes on
        the vine, grapes in a bag]
    grapefruit: [a grapefruit, grapefruits, a halved pink grapefruit, a white grapefruit,
      grapefruits on a tree]
    guava: [a guava, green guavas, a halved pink guava, a yellow guava fruit, guavas
        on a tree]
    kiwi: [a kiwi fruit, whole brown kiwifruits, a sliced kiwi fruit, a golden kiwifruit,
      kiwifruit on the vine]
    lemon: [a lemon, lemons, a sliced lemon, meyer lemons, lemons on a tree, lemons
        in a bag]
    lime: [a lime fruit, green limes, a sliced lime, key limes, limes on a tree, limes
        in a bag]
    mandarin: [mandarins, clementines, tangerines, satsumas, a peeled mandarin, mandarins
        on a tree, clementines in a bag]
    mango: [a mango, red and green mangoes, yellow ataulfo mangoes, a sliced mango,
      green mangoes on a tree]
    melon: [a melon, a cantaloupe, a sliced cantaloupe melon, a honeydew melon, a
        galia melon, a yellow canary melon, a piel de sapo melon]
    nectarine: [a nectarine, smooth shiny nectarines, a sliced nectarine]
    orange: [an orange fruit, oranges, navel oranges, a sliced orange, a blood orange,
      oranges on a tree, oranges in a bag]
    papaya: [a papaya, a halved papaya with black seeds, green papayas, papayas on
        a tree]
    passion-fruit: [a passion fruit, wrinkled purple passion fruits, a halved passion
        fruit, yellow maracuja, passion fruit on the vine]
    peach: [a peach, fuzzy peaches, a sliced peach, flat donut peaches, peaches on
        a tree]
    pear: [a pear, pears, green conference pears, a brown bosc pear, a red pear, a
        sliced pear, pears on a tree, pears in a bag]
    pineapple: [a pineapple, pineapples, a sliced pineapple, a pineapple growing on
        its plant]
    plum: [a plum, red plums, purple plums, a halved plum, yellow plums, greengages,
      plums on a tree]
    pomegranate: [a pomegranate, pomegranates, a pomegranate cut open, pomegranate
        seeds, pomegranates on a tree]
    raspberry: [a raspberry, raspberries, golden raspberries, raspberries on the bush]
    strawberry: [a strawberry, strawberries, a sliced strawberry, strawberries on
        the plant, wild strawberries]
    tomato: [a tomato, tomatoes, cherry tomatoes, heirloom tomatoes, a sliced tomato,
      tomatoes on the vine, green tomatoes, tomatoes in a bag]
    watermelon: [a watermelon, whole striped watermelons, a slice of watermelon]
    blackberry: [a blackberry fruit, blackberries, blackberries on a bramble]
    blueberry: [a blueberry, blueberries, bilberries on the bush]
    cranberry: [fresh cranberries]
    date: [dried dates, a medjool date fruit, fresh dates on a date palm]
    fig: [a fig fruit, halved fresh figs, green figs on a fig tree]
    persimmon: [a persimmon, kaki fruits, a sliced persimmon, persimmons on a tree]
    dragon-fruit: [a dragon fruit, a halved pitahaya, a yellow dragon fruit]
    lychee: [a lychee, lychees, peeled lychee fruit]
    abiu: [yellow abiu fruit pouteria caimito]
    acai: [acai palm berries]
    acerola: [acerola barbados cherry fruit]
    ackee: [ackee fruit split open with black seeds]
    ambarella: [ambarella june plum fruit]
    aronia: [aronia chokeberries]
    asian-pear: [a round nashi asian pear]
    bael: [bael fruit aegle marmelos]
    baobab: [baobab fruit pods]
    barberry: [red barberries]
    bergamot: [bergamot citrus fruit]
    bilimbi: [bilimbi fruit]
    black-sapote: [black sapote fruit]
    blackcurrant: [blackcurrants]
    breadfruit: [a breadfruit, breadfruit on a tree]
    buddhas-hand: [a buddhas hand fingered citron]
    cacao: [a cacao pod, a cocoa fruit cut open]
    calamansi: [calamansi fruit]
    canistel: [canistel egg fruit]
    cashew-apple: [a cashew apple with its nut]
    cempedak: [cempedak fruit]
    cherimoya: [a cherimoya, a halved cherimoya]
    chestnut: [sweet chestnuts]
    citron: [a bumpy etrog citron]
    cloudberry: [cloudberries]
    crab-apple: [tiny crab apples on a branch]
    cupuacu: [cupuacu fruit]
    durian: [a durian, an opened durian fruit]
    elderberry: [elderberries]
    feijoa: [feijoa fruit, halved feijoas]
    finger-lime: [australian finger limes]
    gac: [spiky orange gac fruit]
    goji-berry: [goji berries]
    gooseberry: [gooseberries, red gooseberries on the bush]
    granadilla: [an orange sweet granadilla fruit, a granadilla cracked open]
    hawthorn: [hawthorn berries]
    honeyberry: [haskap honeyberries]
    huckleberry: [huckleberries]
    indian-gooseberry: [amla indian gooseberry fruit]
    jabuticaba: [jabuticaba fruit]
    jackfruit: [a jackfruit, a jackfruit cut open, jackfruit on a tree]
    java-plum: [jamun java plum fruit]
    jujube: [fresh jujube fruit, dried red jujubes]
    kaffir-lime: [bumpy kaffir lime fruit]
    kiwano: [a kiwano horned melon, a halved kiwano]
    kiwi-berry: [smooth little kiwi berries]
    kumquat: [kumquats, a kumquat fruit]
    langsat: [langsat lanzones fruit]
    lingonberry: [lingonberries]
    longan: [longan fruit, peeled longans]
    loquat: [loquats, loquat fruit on a tree]
    lucuma: [lucuma fruit]
    mamey-sapote: [mamey sapote fruit]
    mangosteen: [a purple mangosteen, an opened mangosteen]
    medlar: [medlar fruit mespilus germanica]
    miracle-fruit: [miracle fruit berries synsepalum]
    mulberry: [a mulberry, mulberries, white mulberries]
    naranjilla: [naranjilla lulo fruit]
    noni: [noni fruit]
    olive: [green olives, black olives, olives on a branch]
    pawpaw: [american pawpaw fruit asimina triloba]
    pepino: [a striped pepino dulce fruit]
    physalis: [a physalis berry, cape gooseberries in their husks]
    plantain: [large cooking plantains]
    pomelo: [a pomelo, a peeled pomelo with thick pith]
    prickly-pear: [a prickly pear cactus fruit, opuntia fruit on a cactus]
    quince: [a quince, quinces on a tree]
    rambutan: [a rambutan, peeled rambutans]
    redcurrant: [redcurrants, white currants]
    rose-apple: [wax apple syzygium fruit, rose apples jambu]
    rose-hip: [rose hips]
    rowan-berry: [rowan berries]
    salak: [salak snake fruit]
    santol: [santol fruit]
    sapodilla: [sapodilla chikoo fruit]
    sea-buckthorn: [sea buckthorn berries]
    sloe: [sloes on a blackthorn]
    soursop: [a soursop, a halved guanabana]
    spanish-lime: [mamoncillo quenepa fruit]
    star-apple: [purple star apple caimito fruit]
    star-fruit: [a carambola star fruit, star fruit slices]
    strawberry-tree: [arbutus unedo fruit]
    sugar-apple: [a sugar apple sweetsop, custard apples]
    surinam-cherry: [ribbed pitanga surinam cherry fruit]
    tamarillo: [a tamarillo, halved tamarillos]
    tamarind: [tamarind pods]
    tangelo: [a minneola tangelo]
    tomatillo: [tomatillos]
    walnut: [a walnut, walnuts]
    wood-apple: [wood apple fruit limonia]
    yangmei: [yangmei chinese bayberry fruit]
    yuzu: [yuzu citrus fruit]
    no_fruit: [a person, a man, a woman, a child, a face, a crowd of people, people
        in traditional dress, people at work, a sports match, a swimmer, a musician,
      a soldier, an animal, a dog, a cat, a bird, a horse, cattle, a wild animal,
      a big cat, a bear, an elephant, a monkey, a deer, a rodent, a fish, a coral
        reef, a reptile, a snake, a frog, an insect, a butterfly, a penguin, a seashell,
      a landscape, mountains, a forest, a desert, a beach, the sea, a lake, a field,
      snow, the sky, a sunset, rocks, a tree, green leaves, grass, a garden, a flower,
      a rose, yellow flowers, a house plant, a cactus, a pine cone, a building, a
        city, a street, a house, a church, ancient ruins, a bridge, a statue, a room,
      an office, an empty kitchen, a car, a truck, a train, a boat, an aeroplane,
      a bicycle, a machine, furniture, a computer, a phone, a tool, a toy, a ball,
      a tennis ball, a balloon, a book, clothes, shoes, jewellery, a lamp, a clock,
      a cup, a bottle, a vase, a household object, a page of text, a screenshot, a
        chart, a sign, a logo, a map, a cartoon, an icon, a painting, an abstract
        pattern, a fabric texture, a wall, a wooden surface, a blank background, random
        noise, darkness, a cooked meal, bread, a pizza, a burger, meat, cheese, eggs,
      rice, pasta, soup, a cake, biscuits, sweets, coffee, a milk carton, a juice
        carton, a yoghurt pot, packaged food, vegetables, potatoes, sweet potatoes,
      onions, garlic, carrots, a cucumber, courgettes, bell peppers, chilli peppers,
      an aubergine, a cabbage, lettuce, broccoli, a cauliflower, mushrooms, ginger
        root, beetroot, radishes, leeks, asparagus, corn on the cob, beans, a pumpkin,
      an artichoke]
  odds: {apple: 12.0, banana: 12.0, orange: 12.0, apricot: 4.0, avocado: 4.0, cherry: 4.0,
    coconut: 4.0, grape: 4.0, grapefruit: 4.0, guava: 4.0, kiwi: 4.0, lemon: 4.0,
    lime: 4.0, mandarin: 4.0, mango: 4.0, melon: 4.0, nectarine: 4.0, papaya: 4.0,
    passion-fruit: 4.0, peach: 4.0, pear: 4.0, pineapple: 4.0, plum: 4.0, pomegranate: 4.0,
    raspberry: 4.0, strawberry: 4.0, tomato: 4.0, watermelon: 4.0, blackberry: 2.0,
    blueberry: 2.0, cranberry: 2.0, date: 2.0, fig: 2.0, persimmon: 2.0, dragon-fruit: 2.0,
    lychee: 2.0, abiu: 0.25, acerola: 0.25, ambarella: 0.25, aronia: 0.25, asian-pear: 0.25,
    bael: 0.25, bergamot: 0.25, black-sapote: 0.25, calamansi: 0.25, canistel: 0.25,
    cempedak: 0.25, citron: 0.25, crab-apple: 0.25, cupuacu: 0.25, honeyberry: 0.25,
    huckleberry: 0.25, indian-gooseberry: 0.25, java-plum: 0.25, kiwi-berry: 0.25,
    lucuma: 0.25, miracle-fruit: 0.25, naranjilla: 0.25, pawpaw: 0.25, plantain: 0.25,
    santol: 0.25, sloe: 0.25, spanish-lime: 0.25, tangelo: 0.25, wood-apple: 0.25,
    yuzu: 0.25, no_fruit: 0.5}
  pull: 0.015
train:
  epochs: 1.15
  steps: null
  steps_cut: 0
  time: null
  batch_size: 32
  optimiser: adamw
  learning_rate: 0.003
  head_learning_rate: null
  weight_decay: 0.01
  warmup: 0.25
  label_smoothing: 0.0
  class_weights: sqrt
  min_precision: {}
  patience: 8
  generated_validation: 400
  precision: auto
  seed: 0
  max_unreadable: 0.05
  cache_gigabytes: 16
  cache_side: null
  half_on_disk: true
  head_only: true
init: backbone
classes: null
data:
- path: ../../../../data/grocery/train
  weight: null
  rename: {Golden-Delicious: apple, Granny-Smith: apple, Pink-Lady: apple, Red-Delicious: apple,
    Royal-Gala: apple, Avocado: avocado, Banana: banana, Kiwi: kiwi, Lemon: lemon,
    Lime: lime, Mango: mango, Cantaloupe: melon, Galia-Melon: melon, Honeydew-Melon: melon,
    Watermelon: watermelon, Nectarine: nectarine, Orange: orange, Papaya: papaya,
    Passion-Fruit: passion-fruit, Peach: peach, Anjou: pear, Conference: pear, Kaiser: pear,
    Pineapple: pineapple, Plum: plum, Pomegranate: pomegranate, Red-Grapefruit: grapefruit,
    Satsumas: mandarin, Beef-Tomato: tomato, Regular-Tomato: tomato, Vine-Tomato: tomato,
    '*': ''}
  labels_from_names: false
  most: null
- path: ../../../../data/grocery/train
  weight: null
  rename: {Golden-Delicious: '', Granny-Smith: '', Pink-Lady: '', Red-Delicious: '',
    Royal-Gala: '', Avocado: '', Banana: '', Kiwi: '', Lemon: '', Lime: '', Mango: '',
    Cantaloupe: '', Galia-Melon: '', Honeydew-Melon: '', Watermelon: '', Nectarine: '',
    Orange: '', Papaya: '', Passion-Fruit: '', Peach: '', Anjou: '', Conference: '',
    Kaiser: '', Pineapple: '', Plum: '', Pomegranate: '', Red-Grapefruit: '', Satsumas: '',
    Beef-Tomato: '', Regular-Tomato: '', Vine-Tomato: '', '*': no_fruit}
  labels_from_names: false
  most: 3
- path: ../../../../data/flowers
  weight: null
  rename: {'*': no_fruit}
  labels_from_names: false
  most: 8
- path: ../../../../data/fruits360/train
  weight: null
  rename: {Apple Braeburn: apple, Apple Golden 1: apple, Apple Golden 2: apple, Apple Golden 3: apple,
    Apple Granny Smith: apple, Apple Red 1: apple, Apple Red 2: apple, Apple Red 3: apple,
    Apple Red Delicious: apple, Apple Red Yellow: apple, Apricot: apricot, Avocado: avocado,
    Avocado ripe: avocado, Banana: banana, Banana Red: banana, Cantaloupe 1: melon,
    Cantaloupe 2: melon, Cherry 1: cherry, Cherry 2: cherry, Cherry Rainier: cherry,
    Cherry Wax Black: cherry, Cherry Wax Red: cherry, Cherry Wax Yellow: cherry, Cocos: coconut,
    Grape Pink: grape, Grape White: grape, Grape White 2: grape, Grapefruit Pink: grapefruit,
    Grapefruit White: grapefruit, Guava: guava, Kiwi: kiwi, Lemon: lemon, Lemon Meyer: lemon,
    Limes: lime, Mango: mango, Maracuja: passion-fruit, Melon Piel de Sapo: melon,
    Nectarine: nectarine, Orange: orange, Papaya: papaya, Passion Fruit: passion-fruit,
    Peach: peach, Peach Flat: peach, Pear: pear, Pear Abate: pear, Pear Monster: pear,
    Pear Williams: pear, Pineapple: pineapple, Pineapple Mini: pineapple, Plum: plum,
    Pomegranate: pomegranate, Raspberry: raspberry, Strawberry: strawberry, Strawberry Wedge: strawberry,
    Tomato 1: tomato, Tomato 2: tomato, Tomato 3: tomato, Tomato 4: tomato, Tomato Cherry Red: tomato,
    Tomato Maroon: tomato, '*': ''}
  labels_from_names: false
  most: 4
rehearse: []
ops:
- {kind: scatter, p: 1.0, most: 5, photos: null, film: 0.4, patches: 0.4}
- {kind: downscale, p: 0.5, factor: 2.0}
- {kind: brightness, p: 1.0, amount: 0.3}
- {kind: jpeg, p: 1.0, quality: 40}
