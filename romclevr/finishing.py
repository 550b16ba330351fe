"""What follows the scenes: questions, their audit, and the gallery."""

from vqa_core.dataset import Dataset


def finish(dataset: Dataset, workers: int) -> None:
    """The caller holds the dataset's lock."""
    from question_gen.generate import write_questions

    write_questions(dataset, workers=workers)


def summary(dataset: Dataset) -> list[str]:
    """The lines that `generate` ends with."""
    return [f"{sum(dataset.manifest['scenes'].values())} scenes in {dataset.root}"]


def finish_rendered(source: Dataset, rendered: Dataset) -> None:
    pass
