"""View pooling: the same network on every view, and then the maximum or the mean over the views."""

from itertools import pairwise
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from baselines.data.backbones import BackboneSettings
from baselines.data.views import as_maps
from baselines.models.film import normalised
from vqa_core.errors import UserError
from vqa_core.settings import Settings

PAPER_POOLING = {
    "backbone": {
        "name": "torchvision:resnet101.IMAGENET1K_V1",
        "layers": ["layer3"],
        "input_size": 224,
        "grid": 14,
    },
    "pixel_channels": 128,
    "view_layers": [],
    "dropout": 0,
}
_PIXEL_GRID = 16


class PoolingSettings(Settings):
    method: Literal["max", "mean"] = "max"
    backbone: BackboneSettings | None = BackboneSettings()
    """Frozen, and its features cached. null learns from pixels instead."""
    pixel_channels: int = Field(32, ge=1, le=4096)
    """Without a backbone: the width of the convolutions that halve an image down to 16 cells a side."""
    view_layers: list[Annotated[int, Field(ge=1, le=8192)]] = Field([96])
    """The widths of learned 1 x 1 convolutions on each view, before pooling."""
    dropout: float = Field(0.0, ge=0, lt=1)
    """The share of each view's channels that is dropped in training."""
    view_embedding: bool = False
    """A learned scale and shift for each view. Without it nothing says which view defines left."""


class ViewPooling(nn.Module):
    def __init__(self, settings: PoolingSettings, shape: list[int]) -> None:
        """`shape` is (views, H, W, C), of features or of pixels."""
        super().__init__()
        self.method = settings.method
        views, size, _, channels = shape
        layers: list[nn.Module] = []
        while settings.backbone is None and (not layers or size > _PIXEL_GRID):
            layers.append(normalised(nn.Conv2d(channels, settings.pixel_channels, 4, stride=2, padding=1)))
            size, channels = size // 2, settings.pixel_channels
        widths = [channels, *settings.view_layers]
        layers.append(nn.Dropout2d(settings.dropout))
        layers += [normalised(nn.Conv2d(inputs, outputs, 1)) for inputs, outputs in pairwise(widths)]
        self.each_view, self.channels = nn.Sequential(*layers), widths[-1]
        self.embedding = nn.Embedding(views, 2 * self.channels) if settings.view_embedding else None
        if self.embedding:
            nn.init.normal_(self.embedding.weight, std=0.1)

    def forward(self, packed: Tensor, views: Tensor) -> Tensor:
        """From (scenes, views, H, W, C) and their numbers (scenes, views), to (scenes, channels, h, w)."""
        maps = self.each_view(as_maps(packed)).permute(0, 2, 3, 1).unflatten(0, (len(packed), -1))
        if self.embedding:
            if views.max() >= self.embedding.num_embeddings:
                raise UserError(
                    f"This model knows {self.embedding.num_embeddings} views. Choose them with --views."
                )
            scale, shift = self.embedding(views)[:, :, None, None].chunk(2, dim=-1)
            maps = torch.addcmul(shift, maps, 1 + scale)
        # Views and cells stand in for rows and columns: on a CPU, pooling is far quicker than a reduction.
        pool = functional.max_pool2d if self.method == "max" else functional.avg_pool2d
        pooled = pool(maps.flatten(2, 3).permute(0, 3, 1, 2), (maps.shape[1], 1))
        return pooled.permute(0, 2, 3, 1).reshape(maps[:, 0].shape).permute(0, 3, 1, 2)
