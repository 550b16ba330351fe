"""The file that `qgen --out` names."""

import hashlib
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import IO

from question_gen.record import file_digest
from vqa_core.errors import UserError
from vqa_core.files import atomic_file
from vqa_core.progress import notice

_OUR_FIRST_BYTES = re.compile(rb'\{"question_id":"\w+","scene_id":|\{"info":\{"generator":"romclevr"')


def write_chunks(file: IO[bytes], chunks: Iterable[bytes]) -> str:
    """Returns their SHA-256."""
    digest = hashlib.sha256()
    for chunk in chunks:
        file.write(chunk)
        digest.update(chunk)
    return digest.hexdigest()


def write_out_file(path: Path, chunks: Iterable[bytes]) -> None:
    """An earlier file of ours is kept under another name if it differs. Any other file is left alone."""
    if path.exists():
        with path.open("rb") as old:
            start = old.read(128)
        if start and not _OUR_FIRST_BYTES.match(start):
            raise UserError(f"{path} exists, and qgen did not write it. Give --out another name.")
    with atomic_file(path) as file:
        if write_chunks(file, chunks) != file_digest(path) and path.exists():
            names = (path.with_stem(f"{path.stem}.replaced-{number}") for number in count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
            notice(f"The file that {path} replaces is kept as {kept}.")
