"""A question as one vector."""

from typing import Literal

from pydantic import Field
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from baselines.data.questions import PADDING
from vqa_core.settings import Settings

PAPER_TEXT = {"embedding": 200, "hidden": 4096, "summary": "last"}


class TextSettings(Settings):
    embedding: int = Field(48, ge=1, le=8192)
    hidden: int = Field(96, ge=1, le=16_384)
    """Units of the GRU."""
    summary: Literal["last", "max"] = "max"
    """The GRU's last output, or the maximum of its outputs, which learns sooner."""


class QuestionEncoder(nn.Module):
    def __init__(self, settings: TextSettings, words: int) -> None:
        super().__init__()
        self.summary = settings.summary
        self.embedding = nn.Embedding(words, settings.embedding)
        self.gru = nn.GRU(settings.embedding, settings.hidden, batch_first=True)

    def forward(self, words: Tensor) -> Tensor:
        """From (questions, longest) to (questions, hidden)."""
        lengths = (words != PADDING).sum(dim=1).cpu()
        packed = pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False)
        outputs, last = self.gru(packed._replace(data=self.embedding(packed.data)))
        if self.summary == "last":
            return last[0]
        return pad_packed_sequence(outputs, padding_value=-1)[0].max(dim=0).values
