# Everyday words for household objects, each tied to WordNet 3.0. The words and links are model-labelled.
#
#   synsets   the senses that the word covers
#   is        hypernyms that WordNet confirms
#   also      hypernyms that everyone would accept but WordNet lacks
#   maybe     words that some would apply and others refuse; no question depends on them
#   singular, plural, mass   wording, where the word itself and the word with an "s" will not do
#   wordnet_match   false where WordNet lacks the word, so that its synsets are only near it
#   synonyms  other names for it, in answers and in label files
#
# A word inherits the hypernyms and the doubts of its hypernyms.

hypernyms:
  food: {synsets: [food.n.01, food.n.02], singular: food item, mass: food}
  fruit: {synsets: [edible_fruit.n.01], is: [food], singular: piece of fruit, plural: pieces of fruit, mass: fruit, synonyms: [edible fruit]}
  citrus fruit: {synsets: [citrus.n.01], is: [fruit], synonyms: [citrus]}
  vegetable: {synsets: [vegetable.n.01], is: [food]}
  baked good: {synsets: [baked_goods.n.01], is: [food], synonyms: [baked goods]}
  container: {synsets: [container.n.01]}
  tableware: {synsets: [tableware.n.01], singular: piece of tableware, plural: pieces of tableware, mass: tableware}
  dish: {synsets: [dish.n.01], is: [tableware], maybe: [container, kitchen utensil], plural: dishes}
  drinking vessel: {synsets: [drinking_vessel.n.01], is: [container], maybe: [tableware, dish, kitchen utensil]}
  cutlery:
    {synsets: [cutlery.n.02], is: [tableware], maybe: [kitchen utensil, tool], singular: piece of cutlery,
     plural: pieces of cutlery, mass: cutlery, synonyms: [silverware, eating utensil]}
  kitchen utensil: {synsets: [kitchen_utensil.n.01], maybe: [tool, cookware], synonyms: [utensil]}
  cookware:
    {synsets: [cooking_utensil.n.01], maybe: [kitchen utensil, container, dish], singular: piece of cookware,
     plural: pieces of cookware, mass: cookware}
  tool: {synsets: [tool.n.01], maybe: [hardware]}
  hand tool: {synsets: [hand_tool.n.01], is: [tool]}
  power tool: {synsets: [power_tool.n.01], is: [tool], maybe: [hand tool, electronic device]}
  cutting tool: {synsets: [cutting_implement.n.01], is: [tool], maybe: [hand tool], synonyms: [cutting implement]}
  hardware:
    {synsets: [hardware.n.02], maybe: [tool], singular: piece of hardware, plural: pieces of hardware, mass: hardware}
  toy: {synsets: [plaything.n.01]}
  toy vehicle: {synsets: [plaything.n.01, vehicle.n.01], is: [toy], wordnet_match: false}
  toy animal: {synsets: [plaything.n.01, animal.n.01], is: [toy], wordnet_match: false}
  puzzle: {synsets: [puzzle.n.02], also: [toy]}
  ball: {synsets: [ball.n.01], maybe: [toy, sports equipment]}
  sports equipment:
    {synsets: [sports_equipment.n.01], maybe: [exercise equipment], singular: piece of sports equipment,
     plural: pieces of sports equipment, mass: sports equipment}
  exercise equipment:
    {synsets: [exercise_device.n.01, weight.n.02], maybe: [sports equipment], singular: piece of exercise equipment,
     plural: pieces of exercise equipment, mass: exercise equipment, synonyms: [exercise device]}
  office supply: {synsets: [stationery.n.01], wordnet_match: false, plural: office supplies, synonyms: [stationery]}
  writing utensil: {synsets: [writing_implement.n.01], also: [office supply], maybe: [tool], synonyms: [writing implement]}
  cleaning supply: {synsets: [cleaning_implement.n.01, cleansing_agent.n.01], plural: cleaning supplies, synonyms: [cleaning implement]}
  toiletry: {synsets: [toiletry.n.01], plural: toiletries}
  electronic device: {synsets: [electronic_device.n.01, electronic_equipment.n.01]}
  light source: {synsets: [source_of_illumination.n.01], synonyms: [source of illumination]}
  decoration: {synsets: [decoration.n.01], synonyms: [ornament]}
  footwear: {synsets: [footwear.n.02], maybe: [clothing], singular: piece of footwear, plural: pieces of footwear, mass: footwear}
  clothing: {synsets: [clothing.n.01], singular: piece of clothing, plural: pieces of clothing, mass: clothing}
  musical instrument: {synsets: [musical_instrument.n.01]}
  appliance: {synsets: [home_appliance.n.01], maybe: [electronic device], synonyms: [home appliance]}
  furniture: {synsets: [furniture.n.01], singular: piece of furniture, plural: pieces of furniture, mass: furniture}

leaves:
  # Packages. What they hold is a doubt of the single model: a soup can is perhaps food.
  bottle: {synsets: [bottle.n.01], is: [container]}
  box: {synsets: [box.n.01], is: [container], plural: boxes}
  can: {synsets: [can.n.01], is: [container], synonyms: [tin, tin can]}
  carton: {synsets: [carton.n.02], is: [container], maybe: [box]}
  jar: {synsets: [jar.n.01], is: [container]}
  bag: {synsets: [bag.n.01], is: [container], synonyms: [pouch]}
  tub: {synsets: [tub.n.02], is: [container], maybe: [cup, carton]}
  bucket: {synsets: [bucket.n.01], is: [container], maybe: [cleaning supply, toy], synonyms: [pail]}
  watering can: {synsets: [watering_can.n.01], is: [container], maybe: [tool, can]}
  vase: {synsets: [vase.n.01], is: [container], also: [decoration]}
  flowerpot: {synsets: [pot.n.04], is: [container], maybe: [decoration], synonyms: [flower pot, plant pot]}
  utensil holder: {synsets: [crock.n.03], is: [container], maybe: [jar, cup, vase, kitchen utensil, tableware], synonyms: [crock]}

  # Food
  apple: {synsets: [apple.n.01], is: [fruit]}
  banana: {synsets: [banana.n.02], is: [fruit]}
  lemon: {synsets: [lemon.n.01], is: [citrus fruit]}
  orange: {synsets: [orange.n.01], is: [citrus fruit]}
  peach: {synsets: [peach.n.03], is: [fruit], plural: peaches}
  pear: {synsets: [pear.n.01], is: [fruit]}
  pineapple: {synsets: [pineapple.n.02], is: [fruit]}
  plum: {synsets: [plum.n.02], is: [fruit]}
  strawberry: {synsets: [strawberry.n.01], is: [fruit], plural: strawberries}
  watermelon: {synsets: [watermelon.n.02], is: [fruit], synonyms: [melon]}
  bell pepper: {synsets: [bell_pepper.n.02], is: [vegetable], maybe: [fruit], synonyms: [pepper, capsicum]}
  carrot: {synsets: [carrot.n.03], is: [vegetable]}
  eggplant: {synsets: [eggplant.n.01], is: [vegetable], maybe: [fruit], synonyms: [aubergine]}
  pumpkin: {synsets: [pumpkin.n.02], is: [food], maybe: [vegetable, fruit, decoration]}
  doughnut: {synsets: [doughnut.n.02], is: [baked good], synonyms: [donut]}
  candy bar: {synsets: [candy_bar.n.01], is: [food], maybe: [box], synonyms: [chocolate bar]}

  # Kitchen
  bowl: {synsets: [bowl.n.03], is: [dish]}
  plate: {synsets: [plate.n.04], is: [tableware], also: [dish]}
  cup: {synsets: [cup.n.01], is: [container], also: [drinking vessel]}
  mug: {synsets: [mug.n.04], is: [drinking vessel], maybe: [cup], synonyms: [coffee mug]}
  wine glass: {synsets: [wineglass.n.01], is: [container], also: [drinking vessel], maybe: [cup], plural: wine glasses, synonyms: [wineglass, goblet]}
  pitcher: {synsets: [pitcher.n.02], is: [container], maybe: [dish, drinking vessel, kitchen utensil], synonyms: [jug]}
  teapot: {synsets: [teapot.n.01], maybe: [container, dish, cookware, kitchen utensil, drinking vessel]}
  cooking pot: {synsets: [pot.n.01], is: [cookware], synonyms: [pot, saucepan, stockpot]}
  frying pan: {synsets: [frying_pan.n.01], is: [cookware], synonyms: [pan, skillet]}
  fork: {synsets: [fork.n.01], is: [cutlery]}
  knife: {synsets: [table_knife.n.01], is: [cutlery], maybe: [cutting tool], plural: knives, synonyms: [table knife]}
  spoon: {synsets: [spoon.n.01], is: [cutlery]}
  spatula: {synsets: [spatula.n.01], is: [kitchen utensil], maybe: [cutlery, hand tool], synonyms: [turner]}
  rolling pin: {synsets: [rolling_pin.n.01], is: [kitchen utensil], maybe: [hand tool]}
  can opener: {synsets: [can_opener.n.01], also: [kitchen utensil], maybe: [hand tool], synonyms: [tin opener]}
  toaster: {synsets: [toaster.n.02], is: [appliance], maybe: [cookware]}

  # Tools and hardware
  clamp: {synsets: [clamp.n.01], also: [tool], maybe: [hand tool], synonyms: [spring clamp, clip]}
  drill: {synsets: [power_drill.n.01], is: [power tool], synonyms: [power drill]}
  hammer: {synsets: [hammer.n.02], is: [hand tool]}
  scissors: {synsets: [scissors.n.01], is: [cutting tool], maybe: [office supply, kitchen utensil], singular: pair of scissors, plural: pairs of scissors}
  screwdriver: {synsets: [screwdriver.n.01], is: [hand tool]}
  wrench: {synsets: [wrench.n.03], is: [hand tool], plural: wrenches, synonyms: [spanner]}
  magnifying glass: {synsets: [hand_glass.n.02], maybe: [hand tool, office supply, toy], plural: magnifying glasses, synonyms: [magnifier]}
  bolt: {synsets: [bolt.n.06], also: [hardware], synonyms: [screw]}
  nut: {synsets: [nut.n.03], also: [hardware]}
  key: {synsets: [key.n.01], maybe: [hardware]}
  chain: {synsets: [chain.n.03], maybe: [hardware, toy]}
  padlock: {synsets: [padlock.n.01], maybe: [hardware, tool], synonyms: [lock]}
  tape: {synsets: [tape.n.01], maybe: [office supply, hardware, tool], singular: roll of tape, plural: rolls of tape, synonyms: [duct tape]}
  wooden block: {synsets: [block.n.01], wordnet_match: false, maybe: [toy], synonyms: [block, wood block, block of wood]}
  foam brick: {synsets: [brick.n.01], wordnet_match: false, maybe: [toy], synonyms: [brick]}
  traffic cone: {synsets: [cone.n.01], wordnet_match: false, maybe: [sports equipment, toy], synonyms: [cone]}

  # Sport and play
  baseball: {synsets: [baseball.n.02], is: [ball, sports equipment]}
  basketball: {synsets: [basketball.n.02], is: [ball, sports equipment]}
  football: {synsets: [football.n.02], is: [ball], also: [sports equipment], synonyms: [american football]}
  golf ball: {synsets: [golf_ball.n.01], is: [ball, sports equipment]}
  racquetball: {synsets: [racquetball.n.01], is: [ball], synonyms: [rubber ball]}
  soccer ball: {synsets: [soccer_ball.n.01], is: [ball], also: [sports equipment]}
  softball: {synsets: [softball.n.01], is: [ball], also: [sports equipment], maybe: [baseball]}
  tennis ball: {synsets: [tennis_ball.n.01], is: [ball], also: [sports equipment]}
  bowling pin: {synsets: [bowling_pin.n.01], also: [sports equipment], maybe: [toy], synonyms: [skittle]}
  dumbbell: {synsets: [dumbbell.n.01], is: [exercise equipment], synonyms: [hand weight]}
  marble: {synsets: [marble.n.02], also: [toy], maybe: [ball]}
  die: {synsets: [die.n.01], maybe: [toy], plural: dice, synonyms: [dice]}
  lego block: {synsets: [lego.n.01], is: [toy], singular: Lego block, synonyms: [lego, lego brick, duplo, toy brick]}
  rubik's cube: {synsets: [puzzle.n.02], is: [puzzle], singular: Rubik's cube, wordnet_match: false, synonyms: [rubiks cube, puzzle cube]}
  rubber duck: {synsets: [plaything.n.01, duck.n.01], also: [toy animal], wordnet_match: false, synonyms: [duck, rubber ducky]}
  stuffed animal: {synsets: [teddy.n.01], is: [toy], also: [toy animal], synonyms: [teddy bear, plush toy, soft toy]}
  toy airplane: {synsets: [airplane.n.01], wordnet_match: false, also: [toy vehicle], synonyms: [airplane, plane, toy plane]}
  toy car: {synsets: [car.n.01], wordnet_match: false, also: [toy vehicle], synonyms: [car]}
  toy wagon: {synsets: [wagon.n.04], also: [toy], maybe: [toy vehicle, toy car], synonyms: [wagon, cart]}
  toy drill: {synsets: [plaything.n.01, power_drill.n.01], is: [toy], maybe: [drill], wordnet_match: false}
  drum: {synsets: [drum.n.01], is: [musical instrument], maybe: [toy]}

  # Around the house
  book: {synsets: [book.n.02], maybe: [office supply]}
  notebook: {synsets: [notebook.n.01], also: [office supply], maybe: [book]}
  marker: {synsets: [marker.n.03], is: [writing utensil], synonyms: [marker pen, pen]}
  eraser: {synsets: [eraser.n.01], also: [office supply], maybe: [cleaning supply]}
  flash drive: {synsets: [memory_device.n.01], also: [electronic device], maybe: [office supply, hardware], wordnet_match: false, synonyms: [usb stick, usb drive, thumb drive]}
  camera: {synsets: [camera.n.01], also: [electronic device]}
  clock: {synsets: [clock.n.01], maybe: [electronic device, decoration, appliance], synonyms: [alarm clock]}
  timer: {synsets: [timer.n.01], maybe: [electronic device, clock, kitchen utensil]}
  candle: {synsets: [candle.n.01], is: [light source], maybe: [decoration]}
  flashlight: {synsets: [flashlight.n.01], is: [light source], maybe: [electronic device, tool], synonyms: [torch]}
  lamp: {synsets: [lamp.n.02, table_lamp.n.01], also: [light source], maybe: [furniture, decoration, appliance], synonyms: [table lamp]}
  sponge: {synsets: [sponge.n.01], also: [cleaning supply], maybe: [kitchen utensil, toiletry]}
  deodorant: {synsets: [deodorant.n.01], is: [toiletry], maybe: [bottle], singular: stick of deodorant, plural: sticks of deodorant}
  hat: {synsets: [hat.n.01], is: [clothing]}
  shoe: {synsets: [shoe.n.01], is: [footwear], synonyms: [sneaker]}
  boot: {synsets: [boot.n.01], is: [footwear], maybe: [shoe]}
