"""What `romclevr view` does: bring a gallery up to date, and show it."""

import os
import sys
import webbrowser
from collections.abc import Iterable
from pathlib import Path

from romclevr.gallery.audit import needs_audit, write_audit
from romclevr.gallery.grading import graded
from romclevr.gallery.site import is_current, page_path, shows_models, write_gallery, write_models
from vqa_core.dataset import Dataset
from vqa_core.locks import dataset_lock


def refreshed_gallery(
    root: str | Path, predictions: Iterable[str | Path] = (), split: str | None = None
) -> Path:
    """The page of a dataset's gallery, which opens with the models of these prediction files.

    `split` is the one to grade them on, if they answer several. Nothing is locked or written if
    the gallery is up to date.
    """
    dataset = Dataset(root)
    models = [graded(dataset, Path(file), split) for file in predictions]
    unaudited = needs_audit(dataset)
    if unaudited or not (shows_models(dataset, models) and is_current(dataset)):
        with dataset_lock(dataset.root):
            if unaudited:
                write_audit(dataset)
            write_gallery(dataset)
            write_models(dataset, models)
    return page_path(dataset)


def open_in_browser(page: Path) -> bool:
    """Whether a browser took the page."""
    # Without a screen, webbrowser would hand the terminal to a text browser, which cannot show it.
    has_screen = sys.platform in ("darwin", "win32") or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    )
    return has_screen and webbrowser.open(page.resolve().as_uri())
