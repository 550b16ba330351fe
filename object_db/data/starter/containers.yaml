# Lengths are centimetres. object_db/starter/parts.py and paint.py describe the keys.
# A design's class is its name unless it gives one. A variant is a colour, or keys that replace the design's.

soda_bottle:
  class: bottle
  parts:
    - turn: [[2.6, 0], [3.6, 0.7], [3.8, 2.5], [3.8, 8], [3.8, 13], [3.3, 16], [1.8, 19.5], [1.35, 21.5], [1.35, 22.5]]
      smooth: true
      repeat: 2
      paint: [{band: [0.33, 0.35], color: accent}, {band: [0.55, 0.57], color: accent}, {text: [0.18, 0.39, 0.82, 0.51], color: accent}]
    - {turn: [[1.6, 22], [1.6, 23.6], [1.4, 23.9]], color: accent}
  unclear_classes: [food, drinking vessel]
  variants:
    - {color: green, text: FIZZ}
    - {color: orange, text: POP, scale: [1.1, 1.1, 1.05]}
    - {color: blue, text: AQUA, scale: [1.15, 1.15, 1.1]}

squeeze_bottle:
  class: bottle
  parts:
    - turn: [[3.6, 0], [4.5, 0.8], [4.7, 4], [4.3, 9], [4.3, 12.5], [3, 15], [1.9, 15.8]]
      smooth: true
      scale: [1, 0.7, 1]
      repeat: 2
      paint: [{oval: [0.25, 0.3, 0.75, 0.62], color: accent}, {text: [0.3, 0.41, 0.7, 0.51]}]
    - {turn: [[1.8, 15.2], [1.8, 17.2], [0.8, 17.5], [0.3, 20]]}
  unclear_classes: food
  variants:
    - {color: red, text: KETCHUP}
    - {color: yellow, text: MUSTARD, accent: red, scale: 0.95}

wine_bottle:
  class: bottle
  parts:
    - turn: [[3.2, 0], [3.75, 0.5], [3.75, 3], [3.75, 13], [3.7, 16.5], [2.6, 19], [1.5, 21], [1.4, 24], [1.4, 26]]
      smooth: true
      repeat: 2
      paint: [{rect: [0.27, 0.28, 0.73, 0.5], color: "#eadfc0"}, {oval: [0.42, 0.34, 0.58, 0.44], color: red}]
    - {turn: [[1.5, 23.5], [1.5, 26], [1.65, 26.1], [1.65, 27], [1.4, 27.2]], color: "#b8963c"}
  unclear_classes: [food, drinking vessel]
  variants: [black, {color: brown, scale: [0.9, 0.9, 0.85]}]

soda_can:
  class: can
  parts:
    - turn: [[2.6, 0.2], [3.3, 1], [3.3, 10.8], [2.75, 11.9]]
      repeat: 2
      paint: [{wave: [0.25, 0.06], width: 0.035, color: accent}, {text: [0.17, 0.48, 0.83, 0.7], color: accent}]
    - {turn: [[2.5, 0], [2.5, 11.7], [2.8, 11.8], [2.8, 12.2], [2.6, 12.2], [2.5, 11.95]], color: "#b4b6ba"}
    - {box: [2.2, 1.1, 0.2], round: 0.08, at: [0.5, 0, 12.05], color: gray}
  unclear_classes: [food, drinking vessel]
  variants:
    - {color: red, text: COLA}
    - {color: purple, text: GRAPE, scale: [1, 1, 1.35]}
    - {color: green, text: LIME}

food_can:
  class: can
  parts:
    - turn: [[5, 0.4], [5, 14.4]]
      repeat: 2
      paint: [{band: [0.1, 0.13], color: accent}, {oval: [0.39, 0.2, 0.61, 0.48], color: accent}, {text: [0.2, 0.6, 0.8, 0.82], color: accent}]
    - turn: [[4.7, 0.15], [4.8, 0], [5.15, 0], [5.15, 0.45], [4.9, 0.45], [4.9, 14.35], [5.15, 14.35], [5.15, 15], [4.8, 15], [4.7, 14.6], [3.6, 14.6], [3.3, 14.8], [3, 14.6]]
      color: "#b4b6ba"
  unclear_classes: food
  variants:
    - {color: blue, text: BEANS, scale: [1.1, 1.1, 1.15]}
    - {color: yellow, text: CORN, accent: green, scale: 0.85}
    - {color: orange, text: SOUP}

cereal_box:
  class: box
  parts:
    - box: [17, 6.5, 24]
      paint:
        - {text: [0.1, 0.72, 0.9, 0.87], color: accent}
        - {oval: [0.25, 0.17, 0.75, 0.46], color: accent}
        - {oval: [0.27, 0.35, 0.73, 0.49], color: "#d9a441"}
        - {band: [0.05, 0.07], color: accent}
  unclear_classes: food
  variants:
    - {color: red, text: FLAKES}
    - {color: yellow, text: OATS, accent: brown, scale: [0.92, 1.1, 0.9]}
    - {color: blue, text: PUFFS, scale: [1.03, 1, 1.03]}
    - {color: purple, text: BRAN, scale: [0.85, 1.2, 0.85]}

gift_box:
  class: box
  parts:
    - {box: [13, 13, 12], at: [0, 0, 6]}
    - {box: [13.7, 13.7, 2.8], at: [0, 0, 11.4]}
    - {box: [13.9, 1.3, 3], round: 0.05, at: [0, 0, 11.4], around: 4, color: accent}
    - {box: [13.15, 1.3, 10], round: 0.05, at: [0, 0, 5.1], around: 4, color: accent}
    - {tube: [[0, 0, 12.9], [1.6, 0, 14.8], [3.4, 0, 14.6], [2.8, 0, 13.3], [0, 0, 12.9]], radius: 0.4, scale: [1, 2, 1], around: 2, color: accent}
  unclear_classes: decoration
  variants: [pink, {color: green, accent: yellow, scale: [1.1, 0.9, 1.35]}, {color: white, accent: red, scale: [0.8, 0.8, 0.7]}]

shipping_box:
  class: box
  parts:
    - {box: [18, 14, 15], paint: [{rect: [0.64, 0.14, 0.9, 0.34], color: white}, {text: [0.1, 0.16, 0.52, 0.3], color: black}]}
    - {box: [18.1, 3.2, 4], round: 0.05, at: [0, 0, 5.55], color: "#bf9560"}
  variants: [{color: brown, shade: "#94663a", text: FRAGILE}]

carton:
  parts:
    - {box: [9.5, 9.5, 19], at: [0, 0, 9.5], paint: [{text: [0.12, 0.62, 0.88, 0.78], color: accent}, {oval: [0.3, 0.25, 0.7, 0.46], color: accent}, {band: [0.07, 0.11], color: accent}]}
    - {slab: [[-4.7, 18.9], [4.7, 18.9], [0, 22.6]], thickness: 9.4, rotate: [90, 0, 90]}
    - {box: [9.4, 0.4, 2], at: [0, 0, 23]}
    - {turn: [[1.3, 0], [1.3, 1.2]], rotate: [38, 0, 0], at: [0, -2.4, 20.6], color: accent}
  unclear_classes: food
  variants: [{color: white, accent: blue, text: MILK}, {color: orange, text: JUICE, scale: 0.95}]

jar:
  parts:
    - turn: [[3.6, 0], [4.6, 0.7], [4.8, 2], [4.8, 6], [4.8, 9.3], [4.3, 10.7], [3.8, 11.2], [3.8, 12]]
      smooth: true
      repeat: 2
      paint: [{oval: [0.27, 0.3, 0.73, 0.62], color: "#f3ecd8"}, {text: [0.33, 0.4, 0.67, 0.52]}]
    - {turn: [[4.1, 11.6], [4.1, 13], [3.9, 13.2]], color: accent}
  accent: "#b4b6ba"
  unclear_classes: food
  variants:
    - {color: red, shade: "#b01826", text: JAM}
    - {color: green, text: PICKLES, scale: [1.2, 1.2, 1.45]}
    - {color: brown, text: COCOA, accent: brown, scale: 1.15}

bucket:
  parts:
    - turn: [[6.2, 0], [8.4, 14.6], [9, 14.7], [9, 15.6], [8.2, 15.6], [6, 0.5]]
    - {tube: [[-8.9, 0, 13.5], [-7.6, 0, 19.5], [0, 0, 24], [7.6, 0, 19.5], [8.9, 0, 13.5]], radius: 0.3, color: "#b4b6ba"}
    - {tube: [[-2.5, 0, 23.8], [2.5, 0, 23.8]], radius: 0.75}
  variants: [red, {color: yellow, scale: 0.9}, {color: gray, scale: 1.05}]

watering_can:
  parts:
    - turn: [[6, 0], [6.2, 0.5], [5.6, 15], [5.2, 15.5], [3.2, 16], [3.2, 16.8], [2.9, 16.8], [2.9, 8]]
    - {tube: [[5, 0, 3], [9, 0, 9], [12.5, 0, 15]], radius: [1.3, 0.9, 0.7]}
    - {turn: [[0.7, 0], [2.1, 2], [1.9, 2.4]], rotate: [0, 35, 0], at: [12.2, 0, 14.6]}
    - {tube: [[-5, 0, 14], [-8.5, 0, 14], [-10, 0, 9.5], [-8.5, 0, 4.5], [-5.5, 0, 3]], radius: 0.65}
  variants: [green, {color: pink, scale: 0.9}]

round_vase:
  class: vase
  parts:
    - turn: [[3.5, 0], [4.4, 0.8], [7.2, 6], [7.6, 11], [5.2, 16], [2.9, 18.7], [3, 21], [4.2, 23], [3.7, 23], [2.5, 20.5], [2.3, 14]]
      smooth: true
      repeat: 6
      paint: [{wave: [0.45, 0.025], width: 0.014, color: accent}, {band: [0.54, 0.55], color: accent}, {band: [0.35, 0.36], color: accent}]
  variants: [blue, {color: white, accent: blue, scale: 0.95}, {color: black, accent: "#b8963c", scale: [0.9, 0.9, 1.05]}]

fluted_vase:
  class: vase
  parts:
    - turn: [[3.8, 0], [4, 1], [4.6, 5], [6.2, 12], [5.6, 17], [3.4, 20.5], [4.8, 24], [4.3, 24], [2.9, 20.5], [2.9, 12]]
      smooth: true
      lobes: [12, 0.09]
  variants: [pink, {color: purple, scale: [1.1, 1.1, 0.9]}]
