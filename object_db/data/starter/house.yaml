hammer:
  parts:
    - {tube: [[-13, 0, 0], [-8, 0, 0], [2, 0, 0], [11, 0, 0]], radius: [1.5, 1.5, 1.15, 1.1]}
    - {turn: [[1.6, -1.6], [1.6, 2], [1.1, 2.8], [1.7, 3.8], [1.7, 5.2]], rotate: [90, 0, 0], at: [10.5, 0, 0], color: accent}
    - {tube: [[10.5, 1, 0], [10.1, 4, 0], [8.4, 6.6, 0]], radius: [1.5, 1, 0.3], color: accent}
  accent: &steel "#8f9398"
  variants:
    - {color: brown, shade: "#8c5a2a", unclear_colors: gray}
    - {color: black, accent: black}
    - {color: gray, scale: 0.92}

screwdriver:
  parts:
    - {turn: [[0, -11.5], [1.5, -11], [2, -8.5], [2, -3.5], [1.4, -1.5], [1.8, 0], [0.6, 0.6]], smooth: true, lobes: [6, 0.15]}
    - {turn: [[0.4, 0], [0.4, 8.5]], sides: 12, color: *steel}
    - {slab: [[-0.4, 8.3], [0.4, 8.3], [0.65, 9.3], [0.45, 10.6], [-0.45, 10.6], [-0.65, 9.3]], thickness: 0.3, rotate: [90, 0, 90], color: *steel}
  rotate: [0, 90, 0]
  variants: [red, {color: yellow, scale: 1.05}, blue]

wrench:
  parts:
    - {box: [16, 2.5, 1], round: 0.4}
    - {tube: [[12.2, 2, 0], [10, 2.3, 0], [8.3, 0, 0], [10, -2.3, 0], [12.2, -2, 0]], radius: [0.55, 1, 1.3, 1, 0.55], scale: [1, 1, 0.6]}
    - {turn: [[1.3, -0.7], [2.5, -0.7], [2.5, 0.7], [1.3, 0.7], [1.3, -0.7]], at: [-9.6, 0, 0]}
  variants: [{color: gray, shade: "#76797e"}, {color: black, scale: 1.05}]

padlock:
  parts:
    - {box: [8, 3.6, 6.6], round: 0.7, at: [0, 0, 3.3], paint: [{oval: [0.42, 0.45, 0.58, 0.65], color: black}, {rect: [0.47, 0.27, 0.53, 0.5], color: black}]}
    - {tube: [[-2.4, 0, 6], [-2.4, 0, 8], [-1.8, 0, 10], [0, 0, 10.9], [1.8, 0, 10], [2.4, 0, 8], [2.4, 0, 6]], radius: 0.5, color: "#b4b6ba"}
  variants: [gray, {color: red, scale: 0.95, unclear_colors: gray}, {color: blue, scale: 1.05, unclear_colors: gray}]

traffic_cone:
  parts:
    - {box: [15, 15, 1.2], round: 0.5, at: [0, 0, 0.6]}
    - {turn: [[6.2, 1], [1.5, 23], [1.1, 23.3]], paint: [{band: [0.55, 0.68], color: white}]}
  variants: [orange, {color: yellow, scale: 0.9}, {color: green, scale: 0.95}]

book:
  parts:
    - {box: [14.3, 4.2, 20.8], at: [0.1, 0, 11], color: "#f0e9d6"}
    - box: [15, 0.4, 22]
      at: [[0, 2.3, 11], [0, -2.3, 11]]
      paint: [{text: [0.18, 0.62, 0.82, 0.73], color: accent}, {rect: [0.3, 0.54, 0.7, 0.555], color: accent}, {rect: [0.36, 0.2, 0.64, 0.22], color: accent}]
    - {turn: [[2.5, 0], [2.5, 22]], scale: [0.35, 1, 1], at: [-7.3, 0, 0], paint: [{band: [0.12, 0.14], color: accent}, {band: [0.86, 0.88], color: accent}]}
  accent: "#e2c060"
  variants:
    - {color: green, shade: "#1f7a38", text: PLANTS}
    - {color: brown, text: HISTORY, scale: [1.05, 1.2, 1.05]}
    - {color: black, text: POEMS, scale: 0.9}
    - {color: blue, text: ATLAS, rotate: [90, 0, 0], scale: [1, 0.8, 1]}

candle:
  parts:
    - {turn: [[3.4, 0], [3.6, 0.2], [3.6, 12.6], [3.3, 13], [2.7, 12.5], [0.5, 12.2]]}
    - {tube: [[0, 0, 12], [0, 0, 13.5]], radius: 0.12, color: black}
    - {turn: [[0, 13.2], [0.65, 13.9], [0.6, 14.8], [0, 16.6]], smooth: true, sides: 12, color: "#ffb020"}
  variants: [white, {color: red, scale: [0.9, 0.9, 1.15]}, {color: purple, scale: [1.1, 1.1, 0.85]}, pink]

lamp:
  parts:
    - {turn: [[4.2, 0], [4, 0.8], [2, 1.6], [3.6, 4.6], [3, 7.6], [1, 10], [0.7, 14]], smooth: true}
    - {turn: [[0.6, 13], [8.2, 12.5], [8.5, 12.5], [5, 25], [4.7, 25], [4.9, 22.5]], lobes: [20, 0.03]}
  variants: [white, {color: green, scale: 0.95}, {color: orange, scale: 1.02}]

flashlight:
  parts:
    - turn: [[1.7, -9], [2, -8.7], [2, 3], [3.2, 5.8], [3.2, 8.6], [2.8, 8.6], [2.7, 8.2]]
      paint: [{band: [0.1, 0.12], color: accent}, {band: [0.84, 0.87], color: accent}]
    - {turn: [[2.75, 8.1], [2.75, 8.4]], color: "#f8f4d8"}
    - {box: [1, 1.3, 2.4], round: 0.3, at: [-2, 0, 0.6], color: accent}
  rotate: [0, 86, 0]
  variants: [{color: black, accent: gray}, {color: yellow, accent: black}, {color: gray, accent: black, scale: 0.92}]

top_hat:
  class: hat
  parts:
    - turn: [[6.6, 0], [10.6, 0.5], [11, 1.2], [10.7, 1.3], [7, 0.8], [6.6, 7], [7.2, 15], [6.9, 15.3]]
      scale: [1, 0.9, 1]
      paint: [{band: [0.1, 0.22], color: accent}]
  variants: [{color: black, accent: red}, {color: gray, accent: black, scale: 0.95}, {color: purple, accent: black, scale: [0.95, 0.95, 1.05]}]

boot:
  parts:
    - {turn: [[4, 1], [4, 5], [3.6, 9], [4.1, 15], [4.5, 21], [4.1, 21], [3.3, 9]], smooth: true, scale: [1.12, 0.92, 1], at: [-4.5, 0, 0]}
    - {turn: [[4.2, 1], [4.1, 2.8], [3.2, 4.8], [0, 6]], smooth: true, scale: [2.1, 0.98, 1], at: [1.5, 0, 0]}
    - {tube: [[-3.5, 0, 7], [0, 0, 4.6], [4, 0, 3.3]], radius: [3.1, 3, 2.2]}
    - {turn: [[4.3, 0], [4.3, 1.1]], scale: [2.1, 1, 1], at: [1.5, 0, 0], color: accent}
    - {turn: [[4.2, 0], [4.2, 1.3]], scale: [1.12, 0.94, 1], at: [-4.5, 0, 0], color: accent}
  accent: black
  variants: [yellow, {color: brown, scale: 1.05}, {color: pink, accent: white, scale: 0.9}, black]
