"""The audit that `generate` left in a dataset, as the page shows it."""

from typing import Any

from vqa_core.dataset import Dataset


def audit_summary(dataset: Dataset) -> dict[str, Any] | None:
    return None
