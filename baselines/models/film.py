"""FiLM (Perez et al., 2018): the question scales and shifts the channels of residual blocks."""

import torch
from pydantic import Field, field_validator
from torch import Tensor, nn
from torch.nn import functional

from vqa_core.settings import Settings

PAPER_FILM = {
    "channels": 128,
    "stem_layers": 1,
    "grid": None,
    "blocks": 4,
    "kernel": 3,
    "classifier_channels": 512,
    "mean_pool_too": False,
    "hidden": 1024,
}


class FilmSettings(Settings):
    channels: int = Field(64, ge=1, le=4096)
    stem_layers: int = Field(1, ge=1, le=16)
    grid: int | None = Field(4, ge=1, le=128)
    """After the stem, the map is max-pooled to this many cells a side. null keeps it whole."""
    blocks: int = Field(2, ge=1, le=64)
    kernel: int = Field(1, ge=1, le=9)
    """Of the stem, and of each block's second convolution."""
    classifier_channels: int = Field(64, ge=1, le=8192)
    mean_pool_too: bool = True
    """Whether the answer layers get the map's mean beside its maximum, which helps counting."""
    hidden: int = Field(256, ge=1, le=16_384)

    @field_validator("kernel")
    @classmethod
    def _odd(cls, kernel: int) -> int:
        if kernel % 2 == 0:
            raise ValueError("must be an odd number")
        return kernel


class CoordinateConv(nn.Conv2d):
    """A convolution of its input and two maps of x and y, whose share is worked out once a batch."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__(inputs + 2, outputs, kernel, padding=kernel // 2)

    def forward(self, maps: Tensor) -> Tensor:
        steps = (torch.linspace(-1, 1, size, device=maps.device) for size in (maps.shape[3], maps.shape[2]))
        coordinates = torch.stack(torch.meshgrid(*steps, indexing="xy"))[None]
        shared = functional.conv2d(coordinates, self.weight[:, -2:], self.bias, padding=self.padding)
        own = functional.conv2d(maps, self.weight[:, :-2], padding=self.padding)
        return own.add_(shared.contiguous(memory_format=torch.channels_last))


def normalised(convolution: nn.Conv2d) -> nn.Sequential:
    return nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels), nn.ReLU(inplace=True))


def answer_layers(inputs: int, hidden: int, answers: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.BatchNorm1d(hidden), nn.ReLU(), nn.Linear(hidden, answers)
    )


class FilmBlock(nn.Module):
    """The part of a residual block that comes before the question has its say."""

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.first = CoordinateConv(channels, channels, 1)
        self.second = nn.Conv2d(channels, channels, kernel, padding=kernel // 2)
        self.norm = nn.BatchNorm2d(channels, affine=False)

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        skip = self.first(maps).relu_()
        return skip, self.norm(self.second(skip))


class Film(nn.Module):
    def __init__(self, settings: FilmSettings, channels: int, question_size: int, answers: int) -> None:
        super().__init__()
        self.settings, width = settings, settings.channels
        widths = [channels, *[width] * (settings.stem_layers - 1)]
        self.stem = nn.Sequential(*(normalised(CoordinateConv(n, width, settings.kernel)) for n in widths))
        self.blocks = nn.ModuleList(FilmBlock(width, settings.kernel) for _ in range(settings.blocks))
        self.generator = nn.Linear(question_size, settings.blocks * 2 * width)
        self.projection = normalised(CoordinateConv(width, settings.classifier_channels, 1))
        pooled = settings.classifier_channels * (1 + settings.mean_pool_too)
        self.classifier = answer_layers(pooled, settings.hidden, answers)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_uniform_(layer.weight)

    def encode(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """All before the first modulation, which a scene's questions share. `maps` is (scenes, C, H, W)."""
        maps = self.stem(maps)
        if self.settings.grid and self.settings.grid < maps.shape[-1]:
            maps = functional.adaptive_max_pool2d(maps, self.settings.grid)
        return self.blocks[0](maps)

    def forward(self, encoded: tuple[Tensor, Tensor], scene_of: Tensor, question: Tensor) -> Tensor:
        """Logits (questions, answers)."""
        modulations = self.generator(question).unflatten(1, (len(self.blocks), 2, -1, 1, 1)).unbind(1)
        skip, values = (_rows(part, scene_of) for part in encoded)
        for index, modulation in enumerate(modulations):
            gamma, beta = modulation.unbind(1)
            maps = skip + (values * (1 + gamma)).add_(beta).relu_()
            if index + 1 < len(self.blocks):
                skip, values = self.blocks[index + 1](maps)
        maps = self.projection(maps)
        pooled = [functional.adaptive_max_pool2d(maps, 1)]
        if self.settings.mean_pool_too:
            pooled.append(functional.avg_pool2d(maps, maps.shape[2:]))
        return self.classifier(torch.cat(pooled, dim=1).flatten(1))


def _rows(maps: Tensor, rows: Tensor) -> Tensor:
    """`maps[rows]`, but with the channels kept last in memory, where convolutions are quickest."""
    return maps.permute(0, 2, 3, 1).index_select(0, rows).permute(0, 3, 1, 2)
