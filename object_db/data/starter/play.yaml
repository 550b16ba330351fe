tennis_ball:
  parts: [{ball: 3.4, repeat: 2, paint: [{wave: [0.5, 0.27], width: 0.04, color: white}]}]
  rotate: [40, 20, 0]
  variants: [{color: yellow, shade: "#d6e030", unclear_colors: green}]

baseball:
  parts:
    - ball: 3.7
      repeat: 2
      paint: [{wave: [0.5, 0.27], width: 0.04, color: red}, {wave: [0.5, 0.27], width: 0.012, color: white}]
  rotate: [60, 30, 0]
  variants: [white]

basketball:
  parts:
    - ball: 9
      repeat: 2
      paint:
        - {line: [[0.25, 0], [0.25, 1]], color: black}
        - {line: [[0.75, 0], [0.75, 1]], color: black}
        - {wave: [0.5, 0.33], width: 0.02, color: black}
  rotate: [70, 15, 0]
  variants: [{color: orange, shade: "#e86c14"}, {color: blue, shade: "#2c6ad8", scale: 0.85}]

soccer_ball:
  parts: [{ball: 9, paint: [{pentagons: 15, color: accent}]}]
  accent: black
  variants: [{color: white, unclear_colors: black}, {color: yellow, unclear_colors: black, scale: 0.8}]

bowling_pin:
  parts:
    - turn: [[1.8, 0], [3, 2.5], [4, 7.5], [3.3, 12], [1.8, 15.8], [1.5, 18], [2, 21.5], [1.8, 23.8], [0, 25]]
      smooth: true
      paint: [{band: [0.64, 0.67], color: accent}, {band: [0.7, 0.73], color: accent}]
  variants: [{color: white, accent: red}, {color: red, scale: 0.9}, {color: blue, scale: 0.9}]

dumbbell:
  parts:
    - {turn: [[1.5, -5], [1.5, 5]], rotate: [0, 90, 0]}
    - {turn: [[2.6, 4.6], [3.9, 5.5], [3.9, 9.2], [2.8, 10]], sides: 6, rotate: [90, 0, 90], around: 2}
  variants: [black, {color: pink, scale: 0.85}, {color: purple, scale: 0.92}, gray]

die:
  parts:
    - {box: [7, 7, 7], round: 0.9}
    - {ball: 0.65, scale: [1, 1, 0.2], at: [[-1.6, -1.6, 3.5], [1.6, 1.6, 3.5], [-1.6, 1.6, 3.5], [1.6, -1.6, 3.5], [0, 0, 3.5], [-1.6, 1.6, -3.5], [1.6, -1.6, -3.5]], color: accent}
    - {ball: 0.65, scale: [1, 0.2, 1], at: [[0, -3.5, 0], [-1.6, -3.5, 1.6], [1.6, -3.5, -1.6], [-1.6, 3.5, -1.6], [1.6, 3.5, 1.6], [-1.6, 3.5, 1.6], [1.6, 3.5, -1.6]], color: accent}
    - {ball: 0.65, scale: [0.2, 1, 1], at: [[3.5, 0, 0], [-3.5, -1.5, -1.7], [-3.5, -1.5, 0], [-3.5, -1.5, 1.7], [-3.5, 1.5, -1.7], [-3.5, 1.5, 0], [-3.5, 1.5, 1.7]], color: accent}
  variants: [{color: white, accent: black}, red, {color: black, scale: 1.1}, {color: green, scale: 0.95}]

lego_block:
  parts:
    - {box: [12, 6, 3.8], at: [0, 0, 1.9]}
    - {turn: [[0.95, 3.7], [0.95, 4.7]], sides: 16, at: [[1.5, 1.5, 0], [4.5, 1.5, 0], [1.5, -1.5, 0], [4.5, -1.5, 0]], around: 2}
  variants: [red, blue, yellow, green]

rubber_duck:
  parts:
    - {turn: [[2.6, 0], [3.9, 1], [4.2, 2.8], [3, 4.8], [0, 5.5]], smooth: true, scale: [1.25, 1, 1]}
    - {ball: 2.7, at: [2.3, 0, 7.2]}
    - {tube: [[-3, 0, 3.2], [-5, 0, 4.4], [-6, 0, 6.2]], radius: [2, 1.3, 0.2]}
    - {ball: 2.4, scale: [1.1, 0.4, 0.6], at: [[-0.6, 3.6, 3.2], [-0.6, -3.6, 3.2]]}
    - {ball: 1.5, scale: [1.1, 1, 0.4], at: [5, 0, 6.7], color: "#ee5a14"}
    - {ball: 0.42, at: [[4.05, 1.4, 8.1], [4.05, -1.4, 8.1]], color: black}
  variants: [yellow, {color: pink, scale: 0.9}, {color: blue, shade: "#3a86e0", scale: 0.95}]

toy_car:
  parts:
    - {box: [15, 7, 3.2], round: 1.1, at: [0, 0, 2.7]}
    - {slab: [[-5.4, 4], [3.6, 4], [1.6, 7], [-4, 7]], thickness: 6, rotate: [90, 0, 0]}
    - {slab: [[-4.3, 4.6], [-1.4, 4.6], [-1.4, 6.5], [-3.5, 6.5]], thickness: 6.1, rotate: [90, 0, 0], color: &glass "#a8cfe0"}
    - {slab: [[-0.8, 4.6], [2.4, 4.6], [1.2, 6.5], [-0.8, 6.5]], thickness: 6.1, rotate: [90, 0, 0], color: *glass}
    - {slab: [[-5.2, 4.6], [3.3, 4.6], [2, 6.55], [-4.3, 6.55]], thickness: 4.9, rotate: [90, 0, 0], color: *glass}
    - {turn: [[1.3, -0.6], [1.7, -0.4], [1.7, 0.4], [1.3, 0.6]], sides: 20, rotate: [90, 0, 0], at: &wheels [[4.4, 3.3, 1.7], [4.4, -3.3, 1.7]], around: 2, color: black}
    - {turn: [[0.8, -0.7], [0.8, 0.7]], sides: 12, rotate: [90, 0, 0], at: *wheels, around: 2, color: "#d0d2d6"}
    - {ball: 0.6, at: [[7.1, 2.1, 3.1], [7.1, -2.1, 3.1]], color: white}
  variants: [red, {color: green, scale: 0.95}, {color: orange, scale: 1.05}, purple]

drum:
  parts:
    - turn: [[7.8, 0.5], [7.8, 15.5]]
      repeat: 8
      paint: [{line: [[0, 0.08], [0.5, 0.92], [1, 0.08]], width: 0.05, color: white}]
    - {turn: [[7.5, 0.2], [7.6, 0], [8.2, 0], [8.2, 1.5], [7.7, 1.5], [7.7, 14.5], [8.2, 14.5], [8.2, 16], [7.5, 16], [7.5, 15.6]]}
    - {turn: [[7.5, 15.5], [7.5, 15.8]], color: "#efe6d0"}
    - {tube: [[-7, -3, 16.4], [5, 2, 16.4]], radius: 0.35, color: "#96622f"}
    - {ball: 0.8, at: [5, 2, 16.6], color: "#96622f"}
  unclear_colors: white
  variants: [red, {color: blue, scale: 0.92}]
