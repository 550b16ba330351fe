mug:
  parts:
    - turn: [[3.5, 0], [4, 0.2], [4.2, 0.8], [4.2, 9.4], [4, 9.6], [3.8, 9.4], [3.7, 0.8]]
    - {tube: [[4, 0, 7.9], [6.3, 0, 7.8], [7.2, 0, 5.2], [6.1, 0, 2.6], [4, 0, 2]], radius: 0.55, scale: [1, 1.4, 1]}
  variants: [red, {color: blue, scale: [1, 1, 1.15]}, {color: white, scale: 1.08}, black, {color: yellow, scale: [1.1, 1.1, 0.9]}]

cup:
  parts:
    - turn: [[2.8, 0], [3.1, 1.5], [3.25, 1.6], [4.05, 9.2], [4.25, 9.3], [4.4, 11.3], [4.7, 11.4], [4.7, 11.8], [4.25, 11.8], [2.7, 0.4]]
  variants: [red, {color: green, scale: 0.9}, {color: purple, scale: [1, 1, 1.15]}, {color: orange, scale: 0.95}, pink]

bowl:
  parts:
    - turn: [[3.4, 0], [3.5, 0.6], [6, 2.2], [7.6, 5], [8, 7], [7.6, 7], [7.1, 5], [5.5, 2.6], [2.8, 1.2], [0, 1]]
      smooth: true
  variants: [blue, {color: white, scale: 0.9}, {color: green, scale: [1.15, 1.15, 1.3]}, {color: brown, scale: [1.1, 1.1, 1]}]

plate:
  parts:
    - turn: [[6, 0], [7.6, 0.9], [10.5, 1.9], [10.5, 2.2], [10.1, 2.2], [7.5, 1.5], [6.3, 0.5]]
  variants: [white, {color: purple, scale: 0.9}, {color: yellow, scale: 0.85}]

wine_glass:
  parts:
    - turn: [[3.6, 0], [3.4, 0.3], [0.8, 1], [0.5, 4], [0.6, 7.5], [3, 9.6], [4.3, 13], [3.5, 18.5], [3.3, 18.5], [4, 13], [2.7, 10], [0, 8.8]]
      smooth: true
  variants: [blue, {color: pink, scale: 0.95}]

pitcher:
  parts:
    - turn: [[4.6, 0], [5.8, 1.2], [6.9, 6], [6.3, 12], [4.7, 17], [5.4, 21.5], [5, 21.5], [4.3, 17], [4.3, 8]]
      smooth: true
    - {tube: [[-4.8, 0, 18.6], [-8.6, 0, 19], [-10.8, 0, 14.5], [-9.6, 0, 8.5], [-6.4, 0, 5.6]], radius: 0.75, scale: [1, 1.5, 1]}
    - {turn: [[0.2, -4.5], [1.5, -2], [2.5, 0], [2.2, 0], [0.1, -3]], scale: [1.2, 0.8, 1], at: [5, 0, 21.5]}
  variants: [white, {color: orange, scale: 0.95}, {color: green, scale: [1.05, 1.05, 1.08]}, {color: gray, scale: 0.9}]

teapot:
  parts:
    - turn: [[4, 0], [4.6, 0.6], [7, 3.2], [7.6, 6.5], [6.2, 10.2], [3.9, 11.8]]
      smooth: true
    - {turn: [[4.1, 11.7], [4.1, 12.1], [2.6, 13], [0.6, 13.5]]}
    - {ball: 1.1, at: [0, 0, 14.2]}
    - {tube: [[6, 0, 4.2], [9, 0, 5.6], [10.2, 0, 8.8], [12.2, 0, 11.4]], radius: [2, 1.4, 1, 0.7]}
    - {tube: [[-5.8, 0, 9.8], [-9.4, 0, 10.6], [-11.4, 0, 7.6], [-9.8, 0, 4.2], [-6.6, 0, 3.2]], radius: 0.65}
  variants: [white, {color: purple, scale: 0.95}, {color: brown, scale: [1, 1, 1.15]}, {color: red, scale: 0.9}]

cooking_pot:
  parts:
    - turn: [[7.6, 0], [8.4, 0.3], [8.7, 1.2], [8.7, 13], [9.2, 13.2], [9.2, 13.7], [8.5, 13.8], [6, 15], [2, 15.7]]
    - {turn: [[0.7, 15.5], [0.7, 16.5], [1.8, 17], [1.8, 17.6]], color: black}
    - {tube: [[8.2, -2.6, 11.4], [10.8, -2.3, 11.4], [11.5, 0, 11.4], [10.8, 2.3, 11.4], [8.2, 2.6, 11.4]], radius: 0.55, around: 2, color: black}
  variants: [gray, {color: red, scale: [1, 1, 0.85]}, {color: blue, scale: [0.95, 0.95, 1.15]}]

frying_pan:
  parts:
    - turn: [[6.2, 0], [7.4, 0.8], [8.5, 3.6], [8.2, 3.6], [7.1, 1.1], [6, 0.5]]
    - {tube: [[8.2, 0, 2.9], [11, 0, 3.7], [15, 0, 4.2], [18.5, 0, 4.5]], radius: [0.45, 0.55, 0.7, 0.65], scale: [1, 1.7, 1]}
  variants: [black, gray]

toaster:
  parts:
    - {box: [20, 12.5, 15], round: 2.8, at: [0, 0, 8]}
    - {box: [19, 11.5, 1.6], round: 0.5, at: [0, 0, 0.8], color: black}
    - {box: [13, 2.1, 0.5], at: [[0, -1.9, 15.35], [0, 1.9, 15.35]], color: black}
    - {box: [10, 1.2, 5], round: 0.55, at: [[0, -1.9, 15], [0, 1.9, 15]], color: "#d8a45c"}
    - {box: [0.3, 0.7, 7], round: 0.1, at: [10, 0, 9], color: black}
    - {box: [2, 3.4, 1.1], round: 0.4, at: [10.7, 0, 11], color: black}
    - {turn: [[1.4, 0], [1.3, 0.9]], rotate: [90, 0, 0], at: [4.5, -6.1, 5.5], around: 2, color: "#d0d2d6"}
  unclear_classes: [food, baked good]
  variants: [gray, {color: pink, scale: 0.95}, {color: white, scale: 1.03}]

spatula:
  parts:
    - {box: [10, 1.3, 0.4], at: [[7, -3, 0.2], [7, -1, 0.2], [7, 1, 0.2], [7, 3, 0.2]]}
    - {box: [2, 7.3, 0.4], at: [[2.6, 0, 0.2], [11.4, 0, 0.2]]}
    - {tube: [[2.4, 0, 0.4], [-1, 0, 1.7], [-6, 0, 1.7], [-13.5, 0, 0.7]], radius: [0.4, 0.45, 0.7, 0.7], scale: [1, 1.7, 1]}
  variants: [black, orange, green]

rolling_pin:
  parts:
    - {turn: [[2.6, -8], [3, -7.6], [3, 7.6], [2.6, 8]], rotate: [0, 90, 0]}
    - {turn: [[0.8, 7.9], [0.8, 8.8], [1.3, 11], [1.2, 13], [0.4, 13.6]], smooth: true, rotate: [0, 90, 0], around: 2}
  variants: [{color: brown, shade: "#96622f"}, white]
