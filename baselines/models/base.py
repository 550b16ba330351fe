"""What a model must provide for `train` and `predict`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn import functional

from baselines.data.batches import Batch
from baselines.data.packing import SceneArrays, SceneSplit
from baselines.data.questions import QuestionTable
from baselines.data.views import packed_images
from baselines.training.loop import TrainingSettings
from vqa_core.settings import Settings

PAPER_TRAINING = {
    "epochs": 30,
    "batch_size": 64,
    "questions_per_scene": 4,
    "optimizer": "adam",
    "learning_rate": 5e-4,
    "warmup_share": 0,
    "decay_share": 0,
    "weight_decay": 1e-5,
}


class BaselineSettings(Settings):
    """The defaults of a model's settings are its `small` config."""

    training: TrainingSettings = TrainingSettings()


@dataclass(frozen=True)
class Context:
    """The run that a model is being made for."""

    folder: Path
    resolution: int
    seed: int
    accelerator: Accelerator


@dataclass(frozen=True)
class Sizes:
    words: int
    answers: int
    types: int
    inputs: dict[str, list[int]]
    """The shape of each input for one scene, with all the dataset's views."""


class Baseline(nn.Module):
    """A model defines `__init__(settings, sizes)`, `encode_scenes` and `answer`. The rest has defaults."""

    settings_type: ClassVar[type[BaselineSettings]] = BaselineSettings
    configs: ClassVar[dict[str, dict[str, Any]]] = {"small": {}, "paper": {"training": PAPER_TRAINING}}
    """Changes to the default settings, by name."""
    blind: ClassVar[bool] = False

    def __init__(self, settings: Any, sizes: Sizes) -> None:
        super().__init__()

    @classmethod
    def describe(cls, settings: Any) -> dict[str, str]:
        """The model's row in a report. The views and the number of training questions are added to it."""
        return {"inputs": "images", "supervision": "answers", "pretraining": "none"}

    @classmethod
    def pretrain(cls, settings: Any, train: SceneSplit, val: SceneSplit, context: Context) -> None:
        """Runs before `inputs`, in every process, also on resuming. It keeps files in `context.folder`."""

    @classmethod
    def inputs(cls, settings: Any, scenes: SceneSplit, context: Context) -> dict[str, SceneArrays]:
        return {} if cls.blind else {"images": packed_images(scenes, context.resolution)}

    def initialise(self, train: QuestionTable) -> None:
        """Runs before the first step."""

    def encode_scenes(self, scenes: dict[str, Tensor]) -> Any:
        """All the work that does not depend on the question, once for each scene of the batch."""
        return None

    def answer(self, encoded: Any, batch: Batch) -> Tensor:
        """Logits (questions, answers). `encoded[batch.scene_of]` gives each question its scene."""
        raise NotImplementedError

    def logits(self, batch: Batch) -> Tensor:
        return self.answer(self.encode_scenes(batch.scenes), batch)

    def forward(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        """Figures for the curves; "loss" is the one that is minimised. `progress` runs from 0 to 1."""
        logits, answers = self.logits(batch), batch.questions["answer"]
        accuracy = 100 * (logits.argmax(dim=1) == answers).float().mean()
        return {"loss": functional.cross_entropy(logits, answers), "accuracy": accuracy}
