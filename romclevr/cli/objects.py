"""`romclevr objects`: fetching, importing and looking over the objects that scenes are made of."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from romclevr.cli.datasets import ConfigFile
from vqa_core.errors import UserError, suggest

if TYPE_CHECKING:
    from object_db.catalog import Catalog
    from object_db.importer import ImportReport

app = typer.Typer()
objects = typer.Typer(help="Fetch, import and inspect objects.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(objects, name="objects")

Source = Annotated[
    str | None, typer.Option("--db", metavar="DB", help="starter (the default), ycb, or a database's folder.")
]


@objects.command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="SET", help="The set to download: ycb.")],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="A mirror of YCB's data/ folder.")
    ] = None,
    db: Annotated[Path | None, typer.Option(help="Import into this database instead of the cache.")] = None,
) -> None:
    """Download a public object set into the cache, and prepare it."""
    from object_db.importer import import_objects
    from object_db.sources import open_objects
    from object_db.ycb import download_ycb

    if name.lower() != "ycb":
        raise UserError(
            f"Cannot fetch '{name}'. {suggest(name, ['ycb'])} Other sets: `romclevr objects import`."
        )
    archives = download_ycb(base_url)
    if db and str(db) != "ycb":
        _finish(import_objects(archives, db), db)
    else:
        print(f"YCB is ready, with {len(open_objects('ycb').models)} models. Use it with --objects ycb.")


@objects.command("import")
def import_(
    db: Annotated[Path, typer.Option(help="The database's folder, which is made if need be.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="Meshes, folders, archives.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="CSV or YAML; written for you if missing.  [default: DB/labels.csv]")
    ] = None,
    unit: Annotated[str | None, typer.Option(help="m, cm, mm, in, or the metres in one unit.")] = None,
    up: Annotated[
        str | None, typer.Option(metavar="AXIS", help="The files' up axis: x, y, z, -x, -y, -z.")
    ] = None,
) -> None:
    """Add OBJ, PLY, GLB, glTF, DAE or STL models to a database, and apply its labels.

    The exit status is 1 if a model or a label could not be read, or a scan is flagged as incomplete.
    """
    from object_db.importer import import_objects

    _finish(import_objects(paths or [], db, labels=labels, unit=unit, up=up), db)


@objects.command("list")
def list_(
    db: Source = None,
    config_file: ConfigFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the models, their labels, and why any of them stays out of scenes."""
    import json

    from object_db.summaries import model_rows, model_table

    rows = model_rows(*_with_reasons(db, config_file)[1:])
    print(json.dumps(rows, indent=2) if as_json else model_table(rows))


@objects.command()
def sheet(
    db: Source = None,
    config_file: ConfigFile = None,
    out: Annotated[Path | None, typer.Option(help="[default: DB/sheet.png, or ./NAME-sheet.png]")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the pages' paths as JSON.")] = False,
) -> None:
    """Draw a labelled contact sheet, and print where it is."""
    import json

    from object_db.sheet import draw_sheet
    from object_db.sources import BUILT_IN

    db, catalog, reasons = _with_reasons(db, config_file)
    default = Path(f"{db}-sheet.png") if db in BUILT_IN else Path(db, "sheet.png")
    pages = [str(page) for page in draw_sheet(catalog, out or default, reasons)]
    print(json.dumps(pages) if as_json else "\n".join(pages))


def _with_reasons(db: str | None, config_file: Path | None) -> "tuple[str, Catalog, dict[str, str]]":
    """The database's name or path, its catalog, and why each model that scenes would not hold stays out."""
    from object_db.sources import open_objects
    from romclevr.config import load_config
    from scene_gen.stage import exclusions

    config = load_config(config_file, overrides={"objects": db} if db else {})
    catalog = open_objects(config.objects)
    return config.objects, catalog, exclusions(catalog, config.scene, config.visibility)


def _finish(report: "ImportReport", db: Path) -> None:
    from object_db.summaries import import_summary

    print(import_summary(report, db))
    if report.failures or report.labels.problems or report.labels.flagged:
        raise typer.Exit(1)
