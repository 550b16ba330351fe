"""Trains one model at each image size, from a dataset to its prediction files."""

from collections.abc import Sequence
from pathlib import Path

import torch

from baselines.data.batches import Examples
from baselines.data.packing import SceneSplit, digest, file_digest
from baselines.data.questions import QuestionTable, Vocabulary
from baselines.data.views import check_resolution, checked_views, rendered_size
from baselines.models.base import Baseline, Sizes
from baselines.models.registry import code_digest, find_model
from baselines.predictions import read_info
from baselines.training.config import DEFAULT_CONFIG, load_settings
from baselines.training.devices import start_accelerator
from baselines.training.folders import claimed
from baselines.training.loop import Trainer
from baselines.training.prediction import best_answers, describe, load_examples, write_predictions
from baselines.training.runs import NETWORK_FILE, Network, Run, RunSpec
from vqa_core.dataset import Dataset
from vqa_core.errors import UserError
from vqa_core.files import write_json
from vqa_core.records import SPLITS

DEFAULT_RESOLUTION = 128


def train(
    dataset: str | Path,
    model: str | Path,
    out: str | Path,
    *,
    resolutions: Sequence[int] | None = None,
    config: str | Path = DEFAULT_CONFIG,
    changes: Sequence[str] = (),
    views: Sequence[int] | None = None,
    seed: int = 0,
    device: str = "auto",
) -> list[Run]:
    """One run for each resolution, each in a folder of `out`. Unfinished runs resume; finished ones are kept.

    `changes` are settings like "training.epochs=10". `views` are numbered from 0.
    """
    source = Dataset(dataset)
    name, model_type = find_model(model)
    settings, remarks = load_settings(model_type, config, changes)
    splits = {s: SceneSplit(source, s) for s in SPLITS if s != "test" or source.manifest["scenes"][s]}
    sizes: list[int | None] = [None]
    if not model_type.blind:
        sizes = list(dict.fromkeys(resolutions or [min(DEFAULT_RESOLUTION, rendered_size(splits["train"]))]))
        for size in sizes:
            check_resolution(splits["train"], size or 0)
    shown = None if model_type.blind else checked_views(splits["train"], views)
    accelerator, data = start_accelerator(device), _data_digest(splits, model_type.blind)

    runs = []
    for size in sizes:
        plain = settings.model_dump(mode="json")
        spec = RunSpec(
            model=name,
            remarks=remarks,
            settings=plain,
            resolution=size,
            views=shown,
            seed=seed,
            data=data,
            code=code_digest(model),
        )
        run = Run(Path(out) / spec.folder_name, spec, model_type, settings, accelerator)
        with claimed(run.folder, spec.model_dump(mode="json"), accelerator):
            if not _is_finished(run, splits):
                _write_all_predictions(run, _trained(run, splits["train"], splits["val"]), splits)
        runs.append(run)
    return runs


def _data_digest(splits: dict[str, SceneSplit], blind: bool) -> str:
    digests = []
    for scenes in splits.values():
        if not (path := scenes.dataset.questions_path(scenes.name)).is_file():
            raise UserError(f"{path} is missing. `qgen {scenes.dataset.root}` writes the questions.")
        digests.append([file_digest(path), None if blind else scenes.digest])
    return digest(digests)


def _prediction_files(run: Run, splits: dict[str, SceneSplit]) -> list[tuple[SceneSplit, bool, Path]]:
    """Val and test, each also with its scenes shuffled if the model looks at them."""
    return [
        (scenes, shuffled, run.folder / f"{name}{'-shuffled' * shuffled}.jsonl")
        for name, scenes in splits.items()
        for shuffled in (False, True)
        if name != "train" and not (shuffled and (run.model_type.blind or len(scenes.ids) < 2))
    ]


def _is_finished(run: Run, splits: dict[str, SceneSplit]) -> bool:
    """After the dataset has moved, the predictions are written again, so that they say where it is."""
    home = str(splits["train"].dataset.root.resolve())
    infos = (path.is_file() and read_info(path) for *_, path in _prediction_files(run, splits))
    return all(info and info.questions == home for info in infos)


def prepare(run: Run, train_scenes: SceneSplit, val_scenes: SceneSplit) -> tuple[Baseline, Examples]:
    """All that comes before the first step: the new model and its training examples."""
    run.model_type.pretrain(run.settings, train_scenes, val_scenes, run.context)
    inputs = run.model_type.inputs(run.settings, train_scenes, run.context)
    vocabulary = Vocabulary.from_train(train_scenes.dataset)
    table = QuestionTable.read(train_scenes, vocabulary)
    shapes = {name: list(packed.shape) for name, packed in inputs.items()}
    sizes = Sizes(len(vocabulary.words), len(vocabulary.answers), len(vocabulary.types), shapes)
    if run.is_reporter and not (run.folder / NETWORK_FILE).exists():
        network = Network(
            vocabulary=vocabulary,
            sizes=sizes,
            recipes={name: packed.recipe for name, packed in inputs.items()},
            train_questions=len(table.ids),
            train_scenes=len(train_scenes.ids),
        )
        write_json(run.folder / NETWORK_FILE, network.model_dump(mode="json"))
    run.accelerator.wait_for_everyone()
    run.check_inputs(inputs)
    torch.manual_seed(run.spec.seed)
    model = run.model_type(run.settings, sizes)
    model.initialise(table)
    return model, Examples(table.columns, inputs, run.spec.views or list(range(len(train_scenes.cameras))))


def _trained(run: Run, train_scenes: SceneSplit, val_scenes: SceneSplit) -> Baseline:
    model, examples = prepare(run, train_scenes, val_scenes)
    _, val = load_examples(run, val_scenes, run.spec.views)

    def validate() -> dict[str, float]:
        return {"accuracy": 100 * float((best_answers(run, model, val) == val.columns["answer"]).mean())}

    trainer = Trainer(model, run.settings.training, run.folder, run.accelerator, run.spec.seed)
    trainer.fit(trainer.batches(examples), validate)
    return model


def _write_all_predictions(run: Run, model: Baseline, splits: dict[str, SceneSplit]) -> None:
    loaded = {}
    for scenes, shuffled, path in _prediction_files(run, splits) if run.is_reporter else ():
        if scenes.name not in loaded:
            loaded[scenes.name] = load_examples(run, scenes, run.spec.views)
        write_predictions(
            run, model, *loaded[scenes.name], describe(run, scenes, run.spec.views, shuffled), path
        )
