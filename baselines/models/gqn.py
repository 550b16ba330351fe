"""The Generative Query Network (Eslami et al., 2018), which the paper calls an SRN.

A tower turns each posed view into a map, and their sum represents the scene. From that sum, a
convolutional DRAW network draws the scene from a viewpoint that it was not shown.
"""

import math
from typing import Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn import functional

from baselines.data.batches import Batch
from baselines.data.views import POSE_SIZE, as_maps
from baselines.training.loop import TrainingSettings
from vqa_core.settings import Settings

PAPER_GQN = {
    "channels": 256,
    "steps": 12,
    "share_steps": False,
    "hidden": 128,
    "canvas": 128,
    "grid": 16,
    "drawn_size": None,
    "anneal_share": 0.1,
    "training": {
        "epochs": 200,
        "batch_size": 36,
        "optimizer": "adam",
        "learning_rate": 5e-4,
        "warmup_share": 0,
        "decay_share": 0,
    },
}
_TOWER_INPUT = 64
_MID_GREY, _PIXEL_SPREAD = 0.45, 0.125  # pixels are standardised, or a short training learns only their mean


class _Pretraining(TrainingSettings):
    epochs: int = Field(3, ge=0, le=100_000)
    batch_size: int = Field(8, ge=2, le=65_536)
    """Scenes in a step."""
    learning_rate: float = Field(4e-3, gt=0)
    weight_decay: float = Field(0, ge=0)


class GqnSettings(Settings):
    channels: int = Field(32, ge=2, le=4096)
    """Of the tower and the scene's representation."""
    steps: int = Field(3, ge=1, le=64)
    """Of the DRAW generator."""
    share_steps: bool = True
    """Whether all steps use the same two LSTMs."""
    hidden: int = Field(16, ge=1, le=4096)
    latent: int = Field(3, ge=1, le=512)
    canvas: int = Field(8, ge=1, le=4096)
    grid: int = Field(8, ge=1, le=64)
    """Cells a side of the generator's state."""
    drawn_size: int | None = Field(32, ge=4, le=1024)
    """Pixels a side of the predicted view. null is the size of the input."""
    sigma_start: float = Field(2.0, gt=0)
    sigma_end: float = Field(0.7, gt=0)
    """The pixels' standard deviation falls linearly from sigma_start to this."""
    anneal_share: float = Field(0.5, gt=0, le=1)
    """Over this share of the steps."""
    training: _Pretraining = _Pretraining()

    @model_validator(mode="after")
    def _whole_cells(self) -> Self:
        if self.drawn_size and self.drawn_size % self.grid:
            raise ValueError("drawn_size must be a multiple of grid")
        return self

    def sigma_at(self, progress: float) -> float:
        return self.sigma_start + (self.sigma_end - self.sigma_start) * min(progress / self.anneal_share, 1)


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - stride) // 2)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


def _with_pose(maps: Tensor, poses: Tensor) -> Tensor:
    tiled = poses[:, None, None].expand(-1, *maps.shape[2:], -1).to(maps.dtype)
    return torch.cat([maps.permute(0, 2, 3, 1), tiled], dim=3).permute(0, 3, 1, 2)


class Tower(nn.Module):
    """The representation network. Its first stride grows with the image, so that the map keeps its size."""

    def __init__(self, channels: int, resolution: int) -> None:
        super().__init__()
        stride, half, posed = 2 * max(resolution // _TOWER_INPUT, 1), channels // 2, channels + POSE_SIZE
        self.entry = _convolution(3, channels, stride, stride)
        self.first = nn.Sequential(_convolution(channels, half, 3), _convolution(half, channels, 2, 2))
        self.first_skip = _convolution(channels, channels, 2, 2)
        self.second = nn.Sequential(_convolution(posed, half, 3), _convolution(half, channels, 3))
        self.second_skip = _convolution(posed, channels, 3)
        self.exit = _convolution(channels, channels, 1)

    def forward(self, images: Tensor, poses: Tensor) -> Tensor:
        """From (N, 3, H, W) in 0 to 1 and (N, 7), to (N, channels, 16, 16) for 64, 128 and 256 px."""
        maps = self.entry((images - _MID_GREY) / _PIXEL_SPREAD)
        maps = _with_pose(self.first(maps) + self.first_skip(maps), poses)
        return self.exit(self.second(maps) + self.second_skip(maps))


class ConvLstm(nn.Module):
    """The gates come in two parts, so that the part that is the same in each step can be computed once."""

    def __init__(self, fixed: int, changing: int, hidden: int) -> None:
        super().__init__()
        self.fixed = nn.Conv2d(fixed, 4 * hidden, 5, padding=2)
        self.changing = nn.Conv2d(changing + hidden, 4 * hidden, 5, padding=2, bias=False)

    def forward(
        self, fixed_gates: Tensor, inputs: list[Tensor], state: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor]:
        hidden, cell = state
        gates = fixed_gates + self.changing(torch.cat([*inputs, hidden], dim=1))
        forget, admit, emit, candidate = gates.chunk(4, dim=1)
        cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
        return emit.sigmoid() * cell.tanh(), cell


class Draw(nn.Module):
    def __init__(self, settings: GqnSettings, resolution: int) -> None:
        super().__init__()
        self.settings, hidden = settings, settings.hidden
        stride = max((settings.drawn_size or resolution) // settings.grid, 1)
        self.size, query = stride * settings.grid, settings.channels + POSE_SIZE
        cores = range(1 if settings.share_steps else settings.steps)
        self.generators = nn.ModuleList(ConvLstm(query, settings.latent, hidden) for _ in cores)
        self.inferrers = nn.ModuleList(ConvLstm(query + 3, settings.canvas + hidden, hidden) for _ in cores)
        self.prior, self.posterior = (nn.Conv2d(hidden, 2 * settings.latent, 5, padding=2) for _ in range(2))
        self.read_target = nn.Conv2d(3, 3, stride, stride, bias=False)
        self.read_canvas = nn.Conv2d(settings.canvas, settings.canvas, stride, stride, bias=False)
        self.write = nn.ConvTranspose2d(hidden, settings.canvas, stride, stride, bias=False)
        self.to_pixels = nn.Conv2d(settings.canvas, 3, 1)

    def forward(self, scene: Tensor, pose: Tensor, target: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The pixels' means (N, 3, size, size) and the KL divergence (N,).

        With a `target` the latents are drawn from the posterior. Without one they are the prior's means.
        """
        count, settings = len(scene), self.settings
        query = _with_pose(functional.adaptive_avg_pool2d(scene, settings.grid), pose)
        blank = scene.new_zeros(count, settings.hidden, settings.grid, settings.grid)
        drawing = inferring = (blank, blank)
        canvas, divergence = (
            scene.new_zeros(count, settings.canvas, self.size, self.size),
            pose.new_zeros(count),
        )
        seen = None if target is None else torch.cat([query, self.read_target(target - _MID_GREY)], dim=1)
        for step in range(settings.steps):
            if step < len(self.generators):
                generator, inferrer = self.generators[step], self.inferrers[step]
                generator_gates = generator.get_submodule("fixed")(query)
                inferrer_gates = None if seen is None else inferrer.get_submodule("fixed")(seen)
            prior = _gaussian(self.prior(drawing[0]))
            latent = prior.mean
            if seen is not None:
                inferring = inferrer(inferrer_gates, [self.read_canvas(canvas), drawing[0]], inferring)
                posterior = _gaussian(self.posterior(inferring[0]))
                latent = posterior.rsample()
                divergence = divergence + kl_divergence(posterior, prior).sum(dim=(1, 2, 3))
            drawing = generator(generator_gates, [latent], drawing)
            canvas = canvas + self.write(drawing[0])
        return _MID_GREY + _PIXEL_SPREAD * self.to_pixels(canvas), divergence


def _gaussian(parameters: Tensor) -> Normal:
    mean, log_variance = parameters.float().chunk(2, dim=1)
    return Normal(mean, (log_variance / 2).exp(), validate_args=False)


class Gqn(nn.Module):
    def __init__(self, settings: GqnSettings, resolution: int) -> None:
        super().__init__()
        self.settings = settings
        self.tower, self.draw = Tower(settings.channels, resolution), Draw(settings, resolution)

    def represent(self, images: Tensor, poses: Tensor) -> Tensor:
        """From (scenes, views, H, W, 3) uint8 and (scenes, views, 7), to (scenes, channels, h, w)."""
        return self.tower(as_maps(images), poses.flatten(0, 1)).unflatten(0, (len(images), -1)).sum(dim=1)

    def held_out(self, scenes: dict[str, Tensor], order: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For the first view in each row of `order` (scenes, n): the others' sum, its pose and its image."""
        rows = torch.arange(len(order), device=order.device)[:, None]
        images, poses = scenes["images"][rows, order], scenes["poses"][rows, order]
        target = functional.adaptive_avg_pool2d(as_maps(images[:, :1]), self.draw.size)
        return self.represent(images[:, 1:], poses[:, 1:]), poses[:, 0], target

    def forward(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        """The loss is minus the ELBO, in nats, of a random view given a random number of the others."""
        views = batch.scenes["views"]
        shown = int(torch.randint(1, views.shape[1], ()))
        order = torch.rand(views.shape, device=views.device).argsort(dim=1)[:, : 1 + shown]
        scene, pose, target = self.held_out(batch.scenes, order)
        drawn, divergence = self.draw(scene, pose, target)
        sigma, squared = self.settings.sigma_at(progress), (drawn.float() - target).square()
        surprise = (squared / (2 * sigma**2) + math.log(sigma * math.sqrt(2 * math.pi))).sum(dim=(1, 2, 3))
        return {
            "loss": (surprise + divergence).mean(),
            "kl": divergence.mean(),
            "squared_error": squared.mean(),
        }
