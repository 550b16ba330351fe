"""The paper's models: FiLM on pooled views, on a GQN's scene representation, or on both."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.data.backbones import packed_features
from baselines.data.batches import Batch
from baselines.data.packing import SceneArrays, SceneSplit
from baselines.data.views import packed_images
from baselines.models.base import PAPER_TRAINING, Baseline, BaselineSettings, Context, Sizes
from baselines.models.film import PAPER_FILM, Film, FilmSettings
from baselines.models.gqn import PAPER_GQN, GqnSettings
from baselines.models.srn import SummedViews, packed_representations, pretrain_tower
from baselines.models.text import PAPER_TEXT, QuestionEncoder, TextSettings
from baselines.models.view_pooling import PAPER_POOLING, PoolingSettings, ViewPooling

_PAPER = {"training": {**PAPER_TRAINING, "loader_workers": 4}, "text": PAPER_TEXT, "film": PAPER_FILM}
_EMBEDDED = {"view_embedding": True}


class FilmModelSettings(BaselineSettings):
    text: TextSettings = TextSettings()
    film: FilmSettings = FilmSettings()


class VpSettings(FilmModelSettings):
    pooling: PoolingSettings = PoolingSettings()


class SrnSettings(FilmModelSettings):
    gqn: GqnSettings = GqnSettings()


class VpSrnSettings(VpSettings, SrnSettings):
    pass


class FilmModel(Baseline):
    """It has a branch for each of `pooling` and `gqn` that its settings have, and joins their channels."""

    def __init__(self, settings: FilmModelSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        branches: dict[str, ViewPooling | SummedViews] = {}
        if isinstance(settings, VpSettings):
            branches["features"] = ViewPooling(settings.pooling, sizes.inputs["features"])
        if isinstance(settings, SrnSettings):
            branches["representations"] = SummedViews(sizes.inputs["representations"])
        self.branches = nn.ModuleDict(branches)
        self.question = QuestionEncoder(settings.text, sizes.words)
        channels = sum(branch.channels for branch in branches.values())
        self.film = Film(settings.film, channels, settings.text.hidden, sizes.answers)

    @classmethod
    def describe(cls, settings: FilmModelSettings) -> dict[str, str]:
        inputs, pretraining = ["images"], []
        if isinstance(settings, VpSettings):
            inputs += ["view numbers"] * settings.pooling.view_embedding
            pretraining += [settings.pooling.backbone.describe()] if settings.pooling.backbone else []
        if isinstance(settings, SrnSettings):
            inputs.append("camera poses")
            pretraining.append(f"frozen GQN ({settings.gqn.training.epochs} epochs on all train views)")
        described = {"inputs": " and ".join(inputs), "pretraining": "; ".join(pretraining) or "none"}
        return super().describe(settings) | described

    @classmethod
    def pretrain(
        cls, settings: FilmModelSettings, train: SceneSplit, val: SceneSplit, context: Context
    ) -> None:
        if isinstance(settings, SrnSettings):
            pretrain_tower(settings.gqn, train, val, context)

    @classmethod
    def inputs(
        cls, settings: FilmModelSettings, scenes: SceneSplit, context: Context
    ) -> dict[str, SceneArrays]:
        inputs = {}
        if isinstance(settings, VpSettings):
            backbone, device = settings.pooling.backbone, context.accelerator.device
            inputs["features"] = (
                packed_features(scenes, context.resolution, backbone, device)
                if backbone
                else packed_images(scenes, context.resolution)
            )
        if isinstance(settings, SrnSettings):
            inputs["representations"] = packed_representations(settings.gqn, scenes, context)
        return inputs

    def encode_scenes(self, scenes: dict[str, Tensor]) -> Any:
        first, *others = (branch(scenes[name], scenes["views"]) for name, branch in self.branches.items())
        aligned = [functional.adaptive_avg_pool2d(other, first.shape[2:]) for other in others]
        return self.film.encode(torch.cat([first, *aligned], dim=1) if others else first)

    def answer(self, encoded: Any, batch: Batch) -> Tensor:
        return self.film(encoded, batch.scene_of, self.question(batch.questions["words"]))


class VpFilm(FilmModel):
    settings_type = VpSettings
    configs: ClassVar = {"small": {}, "paper": {**_PAPER, "pooling": PAPER_POOLING}}


class VpEmbedFilm(FilmModel):
    settings_type = VpSettings
    configs: ClassVar = {
        "small": {"pooling": _EMBEDDED},
        "paper": {**_PAPER, "pooling": PAPER_POOLING | _EMBEDDED},
    }


class SrnFilm(FilmModel):
    settings_type = SrnSettings
    configs: ClassVar = {"small": {"film": {"stem_layers": 2}}, "paper": {**_PAPER, "gqn": PAPER_GQN}}


class VpSrnFilm(FilmModel):
    settings_type = VpSrnSettings
    configs: ClassVar = {"small": {}, "paper": {**_PAPER, "pooling": PAPER_POOLING, "gqn": PAPER_GQN}}
