image_width: 1280
image_height: 720
camera_name: side
camera_matrix:
  rows: 3
  cols: 3
  data: [1492.1, 0, 668.3, 0, 1490.4, 341.6, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.11, 0.04, 0.0003, -0.0002, 0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1, 0, 0, 0, 1, 0, 0, 0, 1]
projection_matrix:
  rows: 3
  cols: 4
  data: [1461.8, 0, 669.1, 0, 0, 1480.6, 341.4, 0, 0, 0, 1, 0]
