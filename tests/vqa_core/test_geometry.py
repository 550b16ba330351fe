import numpy as np
import pytest

from vqa_core.cameras import camera_position, ground_axes, look_at, pixel_rays, project, resized
from vqa_core.relations import relation_tables


def make_camera(position, target=(0, 0, 0), K=((300, 0, 127.5), (0, 300, 127.5), (0, 0, 1)), size=(256, 256)):
    world_to_camera = look_at(np.array(position, float), np.array(target, float)).tolist()
    return {"name": "", "width": size[0], "height": size[1], "K": K, "world_to_camera": world_to_camera}


def random_camera(rng):
    K = [
        [rng.uniform(50, 90), 0, rng.uniform(10, 30)],
        [0, rng.uniform(50, 90), rng.uniform(5, 20)],
        [0, 0, 1],
    ]
    return make_camera(rng.uniform([-2, -2, 0.2], 2), rng.uniform(-0.1, 0.1, 3), K, (40, 24))


def box(x, y, width=0.04, length=0.04):
    return {"center": [x, y, 0.02], "size": [width, length, 0.04]}


FRONT = make_camera((0, -1, 0.4))


def test_axes_follow_opencv():
    (centre, right, above), depths = project(FRONT, np.array([[0, 0, 0], [0.1, 0, 0], [0, 0, 0.1]]))
    assert centre == pytest.approx([127.5, 127.5])
    assert right == pytest.approx([127.5 + 300 * 0.1 / np.hypot(1, 0.4), 127.5])
    assert above[1] < 127.5
    assert depths[0] == pytest.approx(np.hypot(1, 0.4))
    assert np.allclose(ground_axes(FRONT), [[1, 0], [0, 1]])


@pytest.mark.parametrize("seed", range(10))
def test_rays_project_back_onto_their_pixels(seed):
    camera = random_camera(np.random.default_rng(seed))
    pixels, depths = project(camera, camera_position(camera) + 1.5 * pixel_rays(camera))
    assert np.allclose(pixels, np.stack(np.meshgrid(range(40), range(24)), axis=-1), atol=1e-3)
    assert np.allclose(depths, 1.5, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_resizing_keeps_a_points_place_in_the_frame(seed):
    rng = np.random.default_rng(seed)
    camera, points = random_camera(rng), rng.uniform(-0.1, 0.1, (5, 3))
    before = (project(camera, points)[0] + 0.5) / [40, 24]
    after = (project(resized(camera, 100, 30), points)[0] + 0.5) / [100, 30]
    assert np.allclose(before, after)


def test_relations_read_as_in_clevr():
    clear, unclear = relation_tables([box(0, 0), box(-0.2, 0.2)], FRONT, 1)
    assert clear == {"left": [[1], []], "right": [[], [0]], "front": [[], [0]], "behind": [[1], []]}
    assert not any(row for rows in unclear.values() for row in rows)


def test_a_can_alongside_a_hammer_is_neither_left_nor_right_of_it():
    clear, unclear = relation_tables([box(0, 0, width=0.33), box(-0.12, -0.1)], FRONT, 1)
    assert clear["left"][0] == []
    assert unclear["left"][0] == unclear["right"][0] == [1]
    assert clear["front"][0] == [1]


def test_perspective_that_swaps_the_order_makes_it_unclear():
    near, far = box(0.2, -0.3), box(0.26, 0.3)
    assert project(FRONT, np.array(far["center"]))[0][0] < project(FRONT, np.array(near["center"]))[0][0]
    clear, unclear = relation_tables([near, far], FRONT, 1)
    assert clear["right"][0] == clear["left"][0] == []
    assert unclear["right"][0] == [1]


@pytest.mark.parametrize("seed", range(20))
def test_each_pair_has_one_verdict_on_each_axis(seed):
    rng = np.random.default_rng(seed)
    boxes = [box(*rng.uniform(-0.3, 0.3, 2), *rng.uniform(0.02, 0.2, 2)) for _ in range(8)]
    clear, unclear = relation_tables(boxes, make_camera((*rng.uniform(0.6, 1, 2), 0.4)), 1)
    for word, opposite in (("left", "right"), ("front", "behind")):
        for i in range(8):
            assert sorted(clear[word][i] + clear[opposite][i] + unclear[word][i] + [i]) == list(range(8))
            assert all(i in clear[opposite][j] for j in clear[word][i])
