"""The "render" section of the config."""

from typing import Literal

from pydantic import Field

from vqa_core.settings import Settings

Quality = Literal["draft", "standard", "high", "reference"]


class RenderSettings(Settings):
    """The images. Scenes and questions do not depend on these."""

    resolution: int = Field(256, ge=16, le=4096)
    """Width and height of each image, in pixels."""
    quality: Quality = "standard"
    """draft, standard, high, or reference (plain path tracing, hundreds of times slower than standard)."""
