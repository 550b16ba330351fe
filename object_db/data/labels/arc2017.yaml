# Rough scans from the Amazon Robotics Challenge 2017, model-labelled from a contact sheet.
# Each is an open shell above a black plate, so all stay out unless a labels file says `use: yes`.
credit: "Amazon Robotics Challenge 2017 scans: JSK Lab, University of Tokyo (start-jsk/jsk_apc); BSD-3-Clause"
meshes: [mesh/mesh.obj]
signature: map_Kd textures/occluded.jpg
models:
  bath_sponge: {class: sponge, use: "no"}
  composition_book: {class: notebook, color: green, unclear_colors: [white, blue], use: "no"}
  crayons: {class: box, color: none, unclear_colors: [yellow, green, white], unclear_classes: [writing utensil, toy], use: "no"}
  duct_tape: {class: tape, use: "no"}
  expo_eraser: {class: eraser, color: none, unclear_colors: [blue, white], unclear_classes: box, use: "no"}
  fiskars_scissors: {class: scissors, use: "no"}
  flashlight: {class: flashlight, use: "no"}
  hand_weight: {class: dumbbell, color: none, unclear_colors: [pink, white, purple], use: "no"}
  irish_spring_soap: {class: box, unclear_classes: [toiletry, cleaning supply], use: "no"}
  speed_stick: {class: deodorant, use: "no"}
  tissue_box: {class: box, unclear_classes: toiletry, use: "no"}
  windex: {class: bottle, unclear_classes: cleaning supply, use: "no"}
