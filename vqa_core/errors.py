"""The one exception that stands for bad input rather than a fault in the program."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_CHOICES_LISTED = 12


class UserError(Exception):
    """Bad input. The message names the file, the cause and the cure; the command line prints it as is."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that answers a typo with the nearest valid choice, or else lists the choices."""
    valid = sorted(choices)
    if nearest := get_close_matches(word.lower(), valid, n=1):
        return f"Did you mean '{nearest[0]}'?"
    more = ", ..." if len(valid) > _MOST_CHOICES_LISTED else ""
    return f"Choose from: {', '.join(valid[:_MOST_CHOICES_LISTED])}{more}."
