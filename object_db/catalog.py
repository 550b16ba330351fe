"""An object database as the other stages see it: prepared models and the words for them."""

from dataclasses import dataclass
from pathlib import Path

from vqa_core.records import ModelLabels, Taxonomy


@dataclass(frozen=True)
class Model:
    """One prepared mesh: in metres, +Z up, its box centred on the z axis and resting on z = 0."""

    name: str
    class_name: str | None  # None while unlabelled
    hypernyms: list[str]
    color: str | None
    attributes: dict[str, str]
    unclear: dict[str, list[str]]  # always has "color" and "class"
    size: tuple[float, float, float]  # metres
    textured: bool
    reason: str | None  # why it stays out of scenes; None if its labels and its scan are fit for use
    sha256: str  # of the prepared mesh and texture
    credit: str
    # vertices (V, 3) float32; faces (F, 3) int32; and for each corner of each face, uv (F, 3, 2)
    # float32 with v up and shading normals (F, 3, 3) float32
    mesh_path: Path
    texture_path: Path  # one 8-bit sRGB image, which every model has, whatever coloured its source

    @property
    def labels(self) -> ModelLabels:
        assert self.class_name is not None  # unlabelled models are not on the stage
        return {
            "model": self.name,
            "class": self.class_name,
            "hypernyms": self.hypernyms,
            "color": self.color,
            "attributes": self.attributes,
            "unclear": self.unclear,
        }


@dataclass(frozen=True)
class Catalog:
    root: Path
    models: dict[str, Model]  # by name, sorted; includes those that stay out of scenes
    taxonomy: Taxonomy
