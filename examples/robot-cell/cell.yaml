# Paths are relative to this file.
scene:
  rig: rig.yaml
  fixture:
    mesh: tote.obj
    unit: mm
    position: [0.45, 0.1, 0]
    color: [0.2, 0.3, 0.42]
  poses: stable
  occlusion: natural
  max_objects: 8
looks:
  ground_textures: floors
  environments: environments
  sensor_noise: [0.002, 0.006]
