"""Size, up axis, resting pose and the cleaning step."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from object_db.pose import settled
from vqa_core.errors import UserError


@pytest.mark.parametrize(("scale", "unit"), [(1000, "mm"), (100, "cm")])
def test_a_wrong_unit_is_refused_and_the_likely_one_named(make, source, load, scale, unit):
    make.box().apply_scale(scale).export(source / "thing.stl")
    report, models = load()
    assert not models and f"probably needs --unit {unit} (making it 20 cm)" in report.failures[0].cause
    assert load(unit=unit)[1]["thing"].size == pytest.approx((0.06, 0.08, 0.2))


def test_a_unit_holds_until_another_is_given(make, source, load):
    make.box().apply_scale(100).export(source / "thing.stl")
    load(unit="Centimetres")
    make.box().apply_scale(50).export(source / "thing.stl")
    assert load()[1]["thing"].size[2] == pytest.approx(0.1)
    assert load(unit="0.02")[1]["thing"].size[2] == pytest.approx(0.2)


@pytest.mark.parametrize("options", [{"unit": "furlong"}, {"unit": "-1"}, {"unit": "nan"}, {"up": "w"}])
def test_unknown_units_and_axes(load, options):
    with pytest.raises(UserError, match="Unknown"):
        load(**options)


@pytest.mark.parametrize("up", ["x", "-x", "Y", "-y", "+z", "-z"])
def test_up_turns_without_mirroring(source, load, up):
    axis = np.eye(3)["xyz".index(up[-1].lower())] * (-1 if up[0] == "-" else 1)
    cone = trimesh.creation.cone(0.05, 0.2).apply_transform(trimesh.geometry.align_vectors((0, 0, 1), axis))
    cone.export(source / "cone.ply")
    arrays = np.load(load(up=up)[1]["cone"].mesh_path)
    mesh = trimesh.Trimesh(arrays["vertices"], arrays["faces"])
    assert mesh.volume > 0 and mesh.center_mass[2] == pytest.approx(0.05, abs=1e-4)


def test_a_mesh_that_stands_on_y_0_is_taken_as_y_up(source, load):
    trimesh.creation.box((0.06, 0.2, 0.08)).apply_translation((0, 0.1, 0)).export(source / "thing.obj")
    assert load()[1]["thing"].size == pytest.approx((0.06, 0.08, 0.2))


@pytest.mark.parametrize("seed", range(20))
def test_a_tumbled_box_comes_to_rest_on_a_face(seed):
    size = np.random.default_rng(seed).uniform(0.04, 0.2, 3)
    tumbled = Rotation.random(random_state=seed).apply(np.array(trimesh.creation.box(size).vertices))
    vertices, _ = settled(tumbled)
    assert np.abs(np.ptp(vertices[:, 2]) - size).min() < 1e-9
    assert np.linalg.det(np.linalg.lstsq(tumbled, vertices, rcond=None)[0]) == pytest.approx(1)


def test_a_cone_on_its_tip_falls_over_and_a_ball_stays():
    tip_down = trimesh.creation.cone(0.03, 0.15).vertices * (1, -1, -1)
    assert np.ptp(settled(tip_down)[0][:, 2]) < 0.061
    assert settled(trimesh.creation.icosphere(3, 0.05).vertices)[1] == 0


def ball_without(direction, beyond):
    ball = trimesh.creation.icosphere(3, 0.05)
    ball.update_faces(ball.triangles_center @ direction < beyond)
    return ball


@pytest.mark.parametrize(
    ("mesh", "flaw"),
    [
        (ball_without((1, 0, 0), 0.025), "holes"),
        (ball_without((0, 0, 1), 0.02), "holes"),
        (ball_without((0, 0, -1), 0.0), "underside"),
        (ball_without((1, 0, 0), 0.049), None),
        (ball_without((0, 0, -1), 0.04), None),  # where it stood on the scanner's table
    ],
)
def test_large_holes_are_flagged(source, load, mesh, flaw):
    mesh.export(source / "ball.ply")
    flagged = load()[0].labels.flagged
    assert flaw in flagged["ball"] if flaw else not flagged


@pytest.mark.parametrize(
    ("side", "x", "flagged"), [(0.04, 0.15, True), (0.04, 0.05, False), (0.002, 3, False)]
)
def test_fragments_are_flagged_but_parts_and_dust_are_not(make, source, load, side, x, flagged):
    (make.box() + make.box((side,) * 3).apply_translation((x, 0, 0))).export(source / "thing.ply")
    report, models = load()
    assert ("fragment" in report.labels.flagged.get("thing", "")) == flagged
    assert models["thing"].size[0] < 0.25
