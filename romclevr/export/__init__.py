"""Writing a dataset in another tool's format: `export(dataset, "hf", "out/hf")`."""

from romclevr.export.run import export

__all__ = ["export"]
