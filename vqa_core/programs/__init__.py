"""The program executor: CLEVR-style programs, run on our scenes or on CLEVR's."""

from vqa_core.dataset import Dataset
from vqa_core.programs.execute import Executor, Output, ProgramError, answer_text, attributes_of, run_program
from vqa_core.programs.facts import Reading

__all__ = [
    "Executor",
    "Output",
    "ProgramError",
    "Reading",
    "answer_text",
    "attributes_of",
    "dataset_reading",
    "run_program",
]


def dataset_reading(dataset: Dataset, *, doubt: bool = False) -> Reading:
    """The reading with a dataset's own thresholds, which programs about a named view depend on."""
    manifest = dataset.manifest
    return Reading(
        doubt=doubt,
        visibility=dataset.visibility,
        relation_margin=manifest["config"]["scene"]["relation_margin"],
        hypernyms=frozenset(word for word, entry in manifest["taxonomy"].items() if not entry["leaf"]),
    )
