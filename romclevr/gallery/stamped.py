"""Files whose first line says that the gallery wrote them, and whose last line says from what.

The first line keeps a user's own file from being replaced. The last tells a stale or truncated file
from a current one, by content and not by time, so that a copied dataset needs no refresh.
"""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from vqa_core.errors import UserError
from vqa_core.files import atomic_file

_NOTICE = "Written by romclevr view, which replaces this file."
_ENDING_BYTES = 32


def digest(parts: Iterable[bytes]) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(b"%d:" % len(part))
        hasher.update(part)
    return hasher.hexdigest()[:16]


def ending(path: Path) -> bytes:
    """The last bytes of a file, which hold its stamp. Empty if there is no file."""
    try:
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _ENDING_BYTES, 0))
            return file.read()
    except FileNotFoundError:
        return b""


def has_stamp(path: Path, stamp: str) -> bool:
    return ending(path).endswith(_comment(path, stamp))


def check_replaceable(path: Path, opening: bytes) -> None:
    """A file that is there must start as ours do, as far as it goes."""
    if path.exists():
        with path.open("rb") as file:
            if not opening.startswith(file.read(len(opening))):
                raise UserError(f"{path} was not written by romclevr, which needs that name. Move it.")


def write_stamped(path: Path, content: bytes, stamp: str) -> None:
    notice = _comment(path, _NOTICE)
    check_replaceable(path, notice)
    with atomic_file(path) as file:
        file.writelines([notice, content, _comment(path, stamp)])


def _comment(path: Path, text: str) -> bytes:
    return (f"<!-- {text} -->\n" if path.suffix == ".html" else f"/* {text} */\n").encode()
