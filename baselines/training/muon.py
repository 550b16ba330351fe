"""The Muon optimiser (Jordan et al., 2024): momentum, with each matrix's update made nearly orthogonal.

torch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # the published quintic, which sends singular values towards 1
_ADAM_UPDATE_SIZE = 0.4  # updates are scaled to this root mean square, so that one rate serves both kinds


class Muon(torch.optim.AdamW):
    """Embeddings, biases and scales take AdamW's steps."""

    def __init__(self, model: nn.Module, weight_decay: float) -> None:
        tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
        learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
        super().__init__(learned, weight_decay=weight_decay)
        self._matrices = [
            parameter for parameter in learned if parameter.ndim > 1 and parameter not in tables
        ]

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> None:  # type: ignore[override]
        rate, decay = self.param_groups[0]["lr"], self.param_groups[0]["weight_decay"]
        for matrix in self._matrices:
            if (gradient := matrix.grad) is None:
                continue
            state = self.state[matrix]
            if not state:  # AdamW expects a step in every state that it loads
                state |= {"momentum": torch.zeros_like(matrix), "step": torch.zeros(())}
            update = gradient.add(state["momentum"].mul_(_MOMENTUM).add_(gradient), alpha=_MOMENTUM).flatten(
                1
            )
            size = _ADAM_UPDATE_SIZE * max(update.shape) ** 0.5
            matrix.mul_(1 - rate * decay).sub_(
                orthogonalised(update).reshape(matrix.shape), alpha=rate * size
            )
            matrix.grad = None  # so that AdamW passes over it
        super().step()


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values of about 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix
