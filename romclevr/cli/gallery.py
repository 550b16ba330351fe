"""The command that shows a dataset."""

from pathlib import Path
from typing import Annotated

import typer

from romclevr.cli.datasets import DatasetFolder

app = typer.Typer()


@app.command()
def view(
    dataset: DatasetFolder,
    predictions: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Show this model's answers. Repeat it to compare models."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Grade only this split's answers.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the gallery's path.")] = False,
) -> None:
    """Open a dataset's gallery, after bringing it up to date."""
    from romclevr.gallery import open_in_browser, refreshed_gallery

    page = refreshed_gallery(dataset, predictions or [], split)
    print(page, flush=True)
    if not no_browser:
        open_in_browser(page)
