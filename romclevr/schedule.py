"""Which scenes a dataset of some size holds, and which of them a shard makes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

from romclevr.config import SplitShares
from vqa_core.dataset import make_scene_id, split_and_index
from vqa_core.errors import UserError
from vqa_core.records import SPLITS

MOST_SCENES = 2_000_000


def scene_order(shares: SplitShares, total: int) -> Iterator[str]:
    """The first `total` ids of one endless sequence, so that no split shrinks as the total grows."""
    weights = [getattr(shares, split) for split in SPLITS]
    counts = [0] * len(SPLITS)
    priorities = [weight / 0.5 for weight in weights]
    for _ in range(total):
        turn = priorities.index(max(priorities))  # the Sainte-Lague rule
        yield make_scene_id(SPLITS[turn], counts[turn])
        counts[turn] += 1
        priorities[turn] = weights[turn] / (counts[turn] + 0.5)


def split_sizes(shares: SplitShares, total: int) -> dict[str, int]:
    sizes = Counter(split_and_index(scene_id)[0] for scene_id in scene_order(shares, total))
    return {split: sizes[split] for split in SPLITS}


@dataclass(frozen=True)
class Shard:
    """Every `count`-th scene, from the one at `offset`."""

    offset: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        """'I/N'. Shard N is shard 0, so that job arrays may count from 0 or from 1."""
        match = re.fullmatch(r"\s*(\d{1,7})\s*/\s*(\d{1,7})\s*", text)
        if not match or int(match[2]) < max(int(match[1]), 1):
            raise UserError(
                f"--shard takes I/N, with I from 0 to N-1 or from 1 to N, such as 3/8; got '{text}'."
            )
        return cls(int(match[1]) % int(match[2]), int(match[2]))

    def pick(self, scene_ids: Iterator[str]) -> Iterator[str]:
        return islice(scene_ids, self.offset, None, self.count)

    def size(self, total: int) -> int:
        return len(range(self.offset, total, self.count))
