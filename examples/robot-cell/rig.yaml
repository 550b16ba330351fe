# Three cameras round a tote that stands 45 cm from the robot's base, which is the world's origin.
reference_camera: front
jitter: {position: 0.003, angle_degrees: 0.3}
cameras:
  - name: overhead
    width: 1280
    height: 720
    K: [[1385, 0, 652.4], [0, 1381, 349.8], [0, 0, 1]]
    world_to_camera:
      - [0.997564, 0.069756, 0, -0.474436]
      - [0.069756, -0.997564, 0, 0.04702]
      - [0, 0, -1, 1.05]
      - [0, 0, 0, 1]
  - name: front
    calibration: front-opencv.yaml
    world_to_camera:
      - [0.982339, -0.187112, 0, -0.460296]
      - [-0.105033, -0.551423, -0.827587, 0.116605]
      - [0.154852, 0.812971, -0.561337, 0.932594]
      - [0, 0, 0, 1]
  - name: side
    calibration: side-ros.yaml
    rectified: true
    world_to_camera:
      - [-0.355995, 0.934488, 0, 0.063189]
      - [0.447269, 0.170388, -0.87802, -0.161156]
      - [-0.820499, -0.312571, -0.478624, 1.44476]
      - [0, 0, 0, 1]
