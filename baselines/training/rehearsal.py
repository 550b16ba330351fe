"""Times a short training on a few scenes, to say how long the real one will take on this machine."""

from collections.abc import Sequence
from pathlib import Path

from baselines.data.packing import SceneSplit
from baselines.models.registry import find_model
from baselines.training.config import leaves, load_settings
from baselines.training.folders import read_identity
from baselines.training.loop import RECORD_FILE, Record
from baselines.training.sweep import train
from vqa_core.dataset import Dataset
from vqa_core.files import read_json


def rehearse(
    sample: Dataset,
    model: str,
    out: Path,
    *,
    resolution: int,
    config: str,
    changes: Sequence[str],
    views: Sequence[int] | None,
    device: str,
) -> tuple[float, float]:
    """Seconds of packing for each scene, and of training for each train scene.

    What an earlier rehearsal in `out` has packed or pre-trained costs nothing again, as in a real run.
    """
    settings, _ = load_settings(find_model(model)[1], config, changes)
    epochs = {key: value for key, value in leaves(settings.model_dump()) if key.endswith(".epochs")}
    scenes = SceneSplit(sample, "train")
    packed_before, trained_before = scenes.packing_seconds(), set(out.glob(f"*/{RECORD_FILE}"))
    short = [*changes, *(f"{key}=1" for key, value in epochs.items() if value)]
    (run,) = train(
        sample.root,
        model,
        out,
        resolutions=[resolution],
        config=config,
        changes=short,
        views=views,
        device=device,
    )

    seconds = 0.0
    for path in set(out.glob(f"*/{RECORD_FILE}")) - trained_before:
        record, batch_size = (
            Record(**read_json(path)),
            read_identity(path.parent)["settings"]["training"]["batch_size"],
        )
        # A pre-training's folder is named after its section of the settings.
        section = "" if path.parent == run.folder else path.parent.name.partition("-")[0] + "."
        steps = epochs[f"{section}training.epochs"] * record.examples / batch_size
        seconds += steps * record.seconds / max(record.step, 1)
    return (scenes.packing_seconds() - packed_before) / len(scenes.ids), seconds / len(scenes.ids)
