import typer

app = typer.Typer()
qgen_app = typer.Typer()
