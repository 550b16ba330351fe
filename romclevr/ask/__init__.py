"""Asking a vision-language model: `ask(dataset, Endpoint(url, name), "answers.jsonl")`."""

from romclevr.ask.endpoint import Endpoint
from romclevr.ask.items import Style
from romclevr.ask.local import LocalModel
from romclevr.ask.run import ask

__all__ = ["Endpoint", "LocalModel", "Style", "ask"]
