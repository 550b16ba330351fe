"""A trained model's answers, as a prediction file that describes itself."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import orjson
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device

from baselines.data.batches import Examples
from baselines.data.packing import SceneSplit, digest
from baselines.data.questions import QuestionTable
from baselines.data.views import checked_views
from baselines.models.base import Baseline
from baselines.models.registry import code_digest, find_model
from baselines.predictions import PredictionInfo, read_info, write_info
from baselines.training.checkpoints import load_weights
from baselines.training.devices import start_accelerator
from baselines.training.folders import RUN_FILE, read_identity
from baselines.training.loop import BEST_FILE, RECORD_FILE
from baselines.training.runs import Run, RunSpec
from vqa_core.dataset import Dataset
from vqa_core.errors import UserError
from vqa_core.files import atomic_file
from vqa_core.settings import given


def predict(
    run: str | Path,
    dataset: str | Path,
    out: str | Path,
    *,
    split: str = "test",
    views: Sequence[int] | None = None,
    shuffle: bool = False,
    model: str | Path | None = None,
    device: str = "auto",
) -> int:
    """Writes the answers to a split's questions, and returns their number.

    `views`, numbered from 0, are by default those of training. `model` is the file of a user's own model.
    """
    scenes, out = SceneSplit(Dataset(dataset), split), Path(out)
    opened = open_run(Path(run), model, start_accelerator(device))
    shown = checked_views(scenes, views or opened.spec.views) if opened.spec.resolution else None
    info = describe(opened, scenes, shown, shuffle)
    if out.exists() and read_info(out) != info:
        raise UserError(
            f"{out} exists, and holds something other than these predictions. Choose another --out."
        )
    network = opened.network()
    trained = opened.model_type(opened.settings, network.sizes).to(opened.accelerator.device)
    load_weights(trained, opened.folder / BEST_FILE)
    table, examples = load_examples(opened, scenes, shown)
    if opened.is_reporter:
        write_predictions(opened, trained, table, examples, info, out)
    return len(examples)


def open_run(folder: Path, model: str | Path | None, accelerator: Accelerator) -> Run:
    """A run never chooses the code that is loaded: a user's own model has to be named again."""
    spec = RunSpec.parse(read_identity(folder), str(folder / RUN_FILE))
    if not (folder / RECORD_FILE).is_file():
        raise UserError(f"{folder} has not finished training. Run the same `romclevr train` command again.")
    if model is None and Path(spec.model).suffix:
        raise UserError(
            f"{folder} was trained with the code in {spec.model}. Give that file's path as --model."
        )
    name, model_type = find_model(model or spec.model)
    if name != spec.model:
        raise UserError(f"{folder} was trained with {spec.model}, not {name}.")
    if model and code_digest(model) != spec.code:
        raise UserError(f"{model} has been edited since {folder} was trained. Restore it, or train again.")
    return Run(
        folder,
        spec,
        model_type,
        model_type.settings_type.parse(spec.settings, str(folder / RUN_FILE)),
        accelerator,
    )


def load_examples(run: Run, scenes: SceneSplit, views: list[int] | None) -> tuple[QuestionTable, Examples]:
    table = QuestionTable.read(scenes, run.network().vocabulary)
    inputs = run.model_type.inputs(run.settings, scenes, run.context)
    run.check_inputs(inputs)
    return table, Examples(table.columns, inputs, views or list(range(len(scenes.cameras))))


def best_answers(run: Run, model: Baseline, examples: Examples) -> np.ndarray:
    """The number of each example's answer."""
    model.eval()
    with torch.no_grad(), run.accelerator.autocast():
        batches = examples.in_order(run.settings.training.batch_size)
        answers = [
            model.logits(send_to_device(batch, run.accelerator.device)).argmax(dim=1) for batch in batches
        ]
    return torch.cat(answers).cpu().numpy()


def write_predictions(
    run: Run, model: Baseline, table: QuestionTable, examples: Examples, info: PredictionInfo, out: Path
) -> None:
    if info.shuffled:
        examples = examples.with_scenes_shuffled(np.random.default_rng(run.spec.seed))
    spelled, answers = run.network().vocabulary.answers, best_answers(run, model, examples)
    write_info(out, info)  # first, so that the predictions are never without it
    with atomic_file(out) as file:
        for question_id, answer in zip(table.ids, answers, strict=True):
            file.write(orjson.dumps({"question_id": question_id, "answer": spelled[answer]}) + b"\n")


def describe(run: Run, scenes: SceneSplit, views: list[int] | None, shuffled: bool) -> PredictionInfo:
    spec, network = run.spec, run.network()
    described, remarks = run.model_type.describe(run.settings), list(spec.remarks)
    if shuffled and len(scenes.ids) < 2:
        raise UserError(
            f"{scenes.dataset.root} has one {scenes.name} scene, and no other to shuffle it with."
        )
    if not run.model_type.blind:
        remarks += [_view_names(spec.views)] if spec.views else []
        remarks += [f"tested on {_view_names(views)}"] * (views != spec.views)
        described["inputs"] += f" of {_view_names(views) if views else f'{len(scenes.cameras)} views'}"
    described["supervision"] += f" ({network.train_questions:,} questions, {network.train_scenes:,} scenes)"
    return PredictionInfo(
        model=spec.model + (f" ({', '.join(remarks)})" if remarks else ""),
        inputs=described["inputs"],
        supervision=described["supervision"],
        pretraining=described["pretraining"],
        questions=str(scenes.dataset.root.resolve()),
        split=scenes.name,
        resolution=spec.resolution,
        views=views,
        blind=run.model_type.blind,
        shuffled=shuffled,
        seed=spec.seed,
        details={"settings": digest(spec.settings), "trained_on": spec.data} | given(code=spec.code),
    )


def _view_names(views: list[int] | None) -> str:
    if views is None:
        return "all views"
    return f"view{'s' * (len(views) > 1)} {' and '.join(str(view + 1) for view in views)}"
