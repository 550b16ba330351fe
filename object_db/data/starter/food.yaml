apple:
  parts:
    - turn: [[0, 0.7], [1.5, 0], [3.2, 1.5], [4.2, 4.4], [3.7, 6.7], [2.2, 7.7], [0.8, 7.3], [0, 6.6]]
      smooth: true
      lobes: [5, 0.025]
    - &stalk {tube: [[0, 0, 6.5], [0.1, 0, 8], [0.6, 0, 9.2]], radius: [0.16, 0.17, 0.24], color: "#4a2e16"}
    - {ball: 1.4, scale: [1, 0.5, 0.1], rotate: [25, 25, 0], at: [-1.2, 0, 8.6], color: "#2f7d2a"}
  variants: [red, {color: green, shade: "#62b02e", scale: 1.05}, {color: yellow, shade: "#ecc832", scale: 0.97}]

pear:
  parts:
    - turn: [[0, 0.3], [1.8, 0], [3.5, 1.6], [3.9, 3.8], [2.9, 6.4], [1.9, 8.6], [1.4, 10.3], [0, 11]]
      smooth: true
    - {<<: *stalk, at: [0, 0, 4]}
  variants: [{color: green, shade: "#6fae30"}, {color: yellow, shade: "#e8c630", scale: 1.05}, {color: brown, shade: "#8c5a26", scale: [0.95, 0.95, 1.05]}]

banana:
  parts:
    - tube: [[-8.4, 4.6, 0], [-7.2, 2.5, 0], [-4.2, -0.2, 0], [0, -1.1, 0], [4.2, 0, 0], [6.8, 2.6, 0], [7.8, 4.6, 0], [8.3, 6.8, 0]]
      radius: [0.4, 1.4, 1.9, 2, 1.9, 1.45, 0.55, 0.5]
      paint: [{band: [0, 0.025], color: "#3c2a14"}, {band: [0.965, 1], color: "#3c2a14"}]
  variants: [yellow]

lemon:
  parts:
    - turn: [[0, -5], [0.7, -4.6], [1.4, -3.9], [2.9, -2.3], [3.4, 0], [2.9, 2.3], [1.5, 3.8], [0.6, 4.5], [0, 4.7]]
      smooth: true
      rotate: [0, 90, 0]
      paint: [{specks: 300, width: 0.012, color: "#e6bd10"}]
  variants: [yellow]

orange:
  parts:
    - {ball: 4.2, scale: [1, 1, 0.94], paint: [{specks: 500, width: 0.01, color: "#e0660a"}]}
    - {ball: 0.45, at: [0, 0, 3.8], color: "#3d6420"}
    - {ball: 1.5, scale: [1, 0.5, 0.1], rotate: [15, -12, 0], at: [1.5, 0, 4.2], color: "#2f7d2a"}
  variants: [orange]

pineapple:
  parts:
    - turn: [[2.5, 0], [4.8, 1.4], [6, 5], [6, 10], [4.8, 14], [2, 15.6]]
      smooth: true
      repeat: 10
      paint:
        - {line: [[0, 0], [1, 0.2], [0, 0.4], [1, 0.6], [0, 0.8], [1, 1]], width: 0.03, color: "#6b4416"}
        - {line: [[1, 0], [0, 0.2], [1, 0.4], [0, 0.6], [1, 0.8], [0, 1]], width: 0.03, color: "#6b4416"}
    - {tube: [[0.6, 0, 15], [2.4, 0, 17.8], [5.4, 0, 19]], radius: [0.6, 0.55, 0.05], scale: [1, 1.7, 1], around: 9, color: "#2f7d38"}
    - {tube: [[0.4, 0, 15], [1.4, 0, 19.5], [4, 0, 22.5]], radius: [0.6, 0.55, 0.05], scale: [1, 1.7, 1], around: 7, color: "#358c3e"}
    - {tube: [[0.2, 0, 15], [0.5, 0, 21], [1.7, 0, 25.5]], radius: [0.6, 0.5, 0.05], scale: [1, 1.7, 1], around: 4, color: "#2f7d38"}
  variants: [{color: none, shade: "#d9a02c", unclear_colors: [yellow, orange, brown, green]}]

watermelon:
  parts:
    - ball: 8.5
      scale: [1, 1, 1.25]
      rotate: [0, 90, 0]
      repeat: 12
      paint:
        - {line: [[0.5, 0], [0.42, 0.15], [0.58, 0.25], [0.4, 0.35], [0.6, 0.45], [0.42, 0.55], [0.6, 0.65], [0.42, 0.78], [0.5, 1]], width: 0.42, color: "#17541f"}
    - {tube: [[10.3, 0, 0], [11.4, 0, 0.2], [12, 0, 1]], radius: 0.3, color: "#5b5424"}
  variants: [{color: green, shade: "#5aa845"}]

bell_pepper:
  parts:
    - turn: [[0, 1], [1.8, 0], [3.5, 1], [4.3, 4.5], [4.7, 7.6], [3.6, 9.5], [1.6, 9.4], [0, 8.4]]
      smooth: true
      lobes: [4, 0.2]
    - {tube: [[0, 0, 8.4], [0, 0, 9.8], [0.4, 0, 11], [1.3, 0, 11.7]], radius: [1.2, 0.55, 0.42, 0.5], color: "#2a6420"}
  variants: [red, {color: green, scale: 1.05}, yellow, {color: orange, scale: 0.95}]

carrot:
  parts:
    - turn: [[0, 0], [0.5, 0.6], [1.3, 6], [1.9, 12], [2, 15.5], [1.3, 16.8], [0, 17]]
      smooth: true
      paint: [{line: [[0.1, 0.3], [0.4, 0.31]], width: 0.008, color: "#c85a08"}, {line: [[0.35, 0.55], [0.8, 0.54]], width: 0.008, color: "#c85a08"}, {line: [[0, 0.75], [0.5, 0.76]], width: 0.008, color: "#c85a08"}]
    - {tube: [[0.2, 0, 16.6], [0.6, 0, 18.8], [1.5, 0, 20.8]], radius: [0.25, 0.32, 0.2], around: 4, color: green}
  rotate: [0, 86, 0]
  variants: [orange]

eggplant:
  parts:
    - turn: [[0, 0], [2.4, 0.8], [4.1, 4], [3.9, 8], [2.9, 12.5], [2.2, 15.5], [0, 17]]
      smooth: true
    - {turn: [[2.5, 15], [2, 16.3], [0.8, 17.3], [0.5, 18.2], [0.55, 19.6]], smooth: true, lobes: [5, 0.25], color: "#3c7d2c"}
  rotate: [0, 98, 0]
  variants: [{color: purple, shade: "#55217d"}]

pumpkin:
  parts:
    - turn: [[0, 1], [3.6, 0], [7.8, 2.4], [9.5, 7.6], [7.8, 12.8], [3.8, 15], [0, 13.6]]
      smooth: true
      lobes: [10, 0.1]
    - {tube: [[0, 0, 13.4], [0.1, 0, 16], [1.2, 0, 18]], radius: [1.7, 0.9, 0.75], color: "#55501e"}
  variants: [orange, {color: white, shade: "#f0ece0", scale: 0.8}]

doughnut:
  parts:
    - turn: [[3.3, 0], [4.6, 0.5], [5.2, 1.8], [4.6, 3.1], [3.3, 3.6], [2, 3.1], [1.4, 1.8], [2, 0.5], [3.3, 0]]
      smooth: true
      repeat: 5
      paint: [{specks: 14, width: 0.045, color: white}, {band: [0, 0.27], color: "#c98d48"}, {wave: [0.27, 0.04], width: 0.12, color: "#c98d48"}]
  variants: [pink, {color: brown, shade: "#63361a"}]
