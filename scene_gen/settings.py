"""The settings of scene layout."""

from typing import Literal, Self

from pydantic import Field, model_validator

from scene_gen.cell import MOST_VIEWS, Fixture, Rig, Workspace
from vqa_core.relations import DEFAULT_MARGIN
from vqa_core.settings import Settings

MOST_OBJECTS = 30


class CameraSettings(Settings):
    """A ring of evenly spaced cameras, each as close as keeps the whole stage in frame."""

    views: int = Field(4, ge=1, le=MOST_VIEWS)
    """How many cameras. The first defines left, right, front and behind; the rest follow anticlockwise."""
    elevation_degrees: float = Field(22.0, ge=5, le=75)
    """How far above the ground they look down from. Higher cameras make objects harder to hide."""
    field_of_view_degrees: float = Field(36.0, ge=10, le=90)
    """Across the image."""
    angle_jitter_degrees: float = Field(2.5, ge=0, le=10)
    """Each camera's bearing and elevation vary by up to this much."""
    distance_jitter: float = Field(0.04, ge=0, le=1)
    """Each camera steps back by up to this share of its distance."""

    @model_validator(mode="after")
    def _above_ground(self) -> Self:
        if self.angle_jitter_degrees >= self.elevation_degrees:
            raise ValueError("angle_jitter_degrees must be less than elevation_degrees")
        return self


class HeldOutPair(Settings):
    """A class, leaf or hypernym, in one colour."""

    class_name: str
    color: str


class SceneSettings(Settings):
    """What a scene holds, and where."""

    min_objects: int = Field(3, ge=1, le=MOST_OBJECTS)
    """Each scene's object count is drawn uniformly from min_objects to max_objects."""
    max_objects: int = Field(10, ge=1, le=MOST_OBJECTS)
    """See min_objects."""
    stage_radius: float | None = Field(None, gt=0, le=15)
    """Radius in metres of the disc that objects stand on. null fits it to the objects' sizes."""
    cameras: CameraSettings = CameraSettings()
    rig: Rig | None = None
    """The path of a YAML file of your own calibrated cameras, which take the ring's place."""
    workspace: Workspace | None = None
    """A rectangle in place of the disc, in metres: {x: [-0.3, 0.3], y: [-0.2, 0.2]}, and z on a shelf."""
    fixture: Fixture | None = None
    """A tote or a shelf: {mesh: tote.obj}, and optionally unit, up, position, angle_degrees and color."""
    poses: Literal["upright", "stable"] = "upright"
    """upright, or stable for any pose that an object can rest in."""
    occlusion: Literal["forced", "natural"] = "forced"
    """forced places objects to meet hiding_views. natural only measures what happens to be hidden."""
    hiding_views: int | Literal["all"] = 2
    """At least this many views each hide an object: a number, or "all"."""
    hidden_per_view: int = Field(1, ge=1, le=MOST_OBJECTS)
    """Placement tries to hide this many objects in each of those views. One is guaranteed."""
    hidden_for_any_reason: bool = False
    """Whether a tiny object counts as hidden for hiding_views, as it does in the paper."""
    relation_margin: float = Field(DEFAULT_MARGIN, ge=0, le=5)
    """Left, right, front and behind are unclear within this many half-widths of the wider object."""
    held_out_models: list[str] = []  # noqa: RUF012
    """Models that occur only in val and test. Every scene there holds a held-out model."""
    held_out_pairs: list[HeldOutPair] = []  # noqa: RUF012
    """Likewise for classes in a colour: [{class_name: cup, color: red}]."""

    @property
    def views(self) -> int:
        return len(self.rig.cameras) if self.rig else self.cameras.views

    @property
    def views_that_hide(self) -> int:
        if self.occlusion == "natural":
            return 0
        return self.views if self.hiding_views == "all" else self.hiding_views

    @model_validator(mode="after")
    def _possible(self) -> Self:
        natural = "set occlusion to natural"
        if self.min_objects > self.max_objects:
            raise ValueError(f"min_objects ({self.min_objects}) exceeds max_objects ({self.max_objects})")
        if self.views_that_hide and self.views == 1:
            raise ValueError(f"an object that the only view hides is never seen: {natural}")
        if not 0 <= self.views_that_hide <= self.views:
            raise ValueError(f"hiding_views ({self.hiding_views}) must be from 0 to the {self.views} views")
        if self.views_that_hide and self.min_objects == 1 and not self.fixture:
            raise ValueError(f"a lone object cannot be hidden: raise min_objects, or {natural}")
        if self.stage_radius and (self.workspace or self.fixture):
            raise ValueError("stage_radius does not go with a workspace or a fixture, which set the area")
        return self
