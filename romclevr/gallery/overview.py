"""What the page knows of the whole dataset before it loads any scene."""

from typing import Any

from romclevr.gallery.audit import audit_summary
from romclevr.gallery.contents import views_needed
from romclevr.gallery.grading import right_spellings
from vqa_core.dataset import Dataset
from vqa_core.records import SPLITS, Question, Scene


class Overview:
    """Gathers totals, and the choices for the filters, as scenes stream past."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._questions = 0
        self._needs: set[int] = set()
        self._examples: dict[tuple[str, str], Question] = {}  # one for each type and answer

    def add(self, scene: Scene, questions: list[Question]) -> None:
        self._questions += len(questions)
        for question in questions:
            self._needs.add(views_needed(question, len(scene["cameras"])))
            self._examples.setdefault((question["type"], question["answer"]), question)

    def facts(self) -> dict[str, Any]:
        manifest = self._dataset.manifest
        return {
            "splits": {split: manifest["scenes"][split] for split in SPLITS},
            "images": manifest["images"],
            "models": len(manifest["models"]),
            "questions": self._questions,
            "types": sorted({question_type for question_type, _ in self._examples}),
            "needs": sorted(self._needs),
            "spellings": right_spellings(self._examples.values(), manifest["taxonomy"]),
            "audit": audit_summary(self._dataset),
        }
