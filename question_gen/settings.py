"""The "questions" section of the config."""

from typing import Any, Literal

from pydantic import Field, field_validator

from vqa_core.settings import Settings


class QuestionSettings(Settings):
    """Which questions are asked, and how they are balanced."""

    templates: list[str] = Field(["default"], min_length=1)
    """Template packs ("default", "extended"), YAML files, or folders of YAML files."""
    per_scene: int = Field(20, ge=1, le=200)
    """Questions for each scene. A scene gets fewer if it has no more that keep the balance."""
    train_per_scene: int | None = Field(None, ge=1, le=200)
    """Another number for the train split, since small models learn better from more. null uses per_scene."""
    balance: Literal["words", "answers"] = "words"
    """"words" evens out the answers given a question's words. "answers" only makes them uniform."""
    highest_count: int = Field(5, ge=1, le=31)
    """Counting questions have the answers 0 to this."""
    spatial_share: float = Field(0.69, ge=0, le=1)
    """Aim for at most this share of spatial questions, which are the easiest to balance."""
    one_view_sufficiency: float = Field(1.0, ge=0, le=1)
    """Aim for at most this share of (question, view) pairs in which the view alone gives the answer."""
    several_views_share: float = Field(0.0, ge=0, le=1)
    """Aim for at least this share of questions that no single view answers."""

    def quota(self, split: str) -> int:
        return self.train_per_scene if split == "train" and self.train_per_scene else self.per_scene

    @field_validator("templates", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


PRESETS: dict[str, dict[str, Any]] = {
    "strict": {},
    "multiview": {"one_view_sufficiency": 0.49, "several_views_share": 0.21},
    "paper": {"balance": "answers"},
}
