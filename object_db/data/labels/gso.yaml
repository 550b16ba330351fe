# Google Scanned Objects. All of them are recognised and credited; these six are model-labelled from a contact sheet.
credit: "Google Scanned Objects: Downs et al., 2022; copyright 2020 Google LLC; CC BY 4.0"
meshes: [meshes/model.obj]
signature: Copyright 2020 Google LLC
models:
  BIA_Cordon_Bleu_White_Porcelain_Utensil_Holder_900028: {class: utensil holder, color: white}
  Craftsman_Grip_Screwdriver_Phillips_Cushion: {class: screwdriver, color: black, unclear_colors: gray}
  Diamond_Visions_Scissors_Red: {class: scissors, color: red, unclear_colors: gray}
  # Whatever its name says, the scan is of a can opener.
  Granimals_20_Wooden_ABC_Blocks_Wagon: {class: can opener, color: gray, unclear_colors: black}
  Kingston_DT4000MR_G2_Management_Ready_USB_64GB: {class: flash drive, color: black, unclear_colors: gray}
  Magnifying_Glassassrt: {class: magnifying glass, color: green, unclear_colors: orange}
