# Berkeley's scans for the Amazon Picking Challenge 2015, model-labelled from a contact sheet.
credit: "Amazon Picking Challenge 2015 scans: UC Berkeley Robot Learning Lab; check its terms before sharing meshes"
meshes: [meshes/*.dae]
models:
  cheezit_big_original: {class: box, color: red, unclear_colors: [brown, orange, yellow], unclear_classes: [food, baked good]}
  crayola_64_ct: {class: box, color: none, unclear_colors: [yellow, green, brown], unclear_classes: [writing utensil, toy]}
  dove_beauty_bar: {class: box, color: none, unclear_colors: [white, gray, brown], unclear_classes: [toiletry, cleaning supply]}
  elmers_washable_no_run_school_glue: {class: bottle, color: white, unclear_colors: gray, unclear_classes: office supply}
  # The only texture in its folder was made for another mesh of the same toy.
  kong_duck_dog_toy: {class: stuffed animal, unclear_classes: rubber duck, use: "no"}
  mark_twain_huckleberry_finn: {class: book, color: green, unclear_colors: yellow}
  munchkin_white_hot_duck_bath_toy: {reason: "nobody would name it: a rubber duck that has merged with its card"}
  oreo_mega_stuf: {class: bag, color: blue, unclear_classes: [food, baked good, box]}
