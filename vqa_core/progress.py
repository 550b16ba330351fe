"""Progress and notices. Both go to standard error, which leaves standard output to results."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

_LOG_LINE_SECONDS = 30

# Markup is off because messages quote the user's text.
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def notice(message: str) -> None:
    _console.print(message)


@contextmanager
def progress(description: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """A bar with the rate and the time left; yields a function that takes the number of items just done.

    In a log file, such as a cluster job's, it is a line every half minute instead.
    """
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[pace]}", markup=False),
    )
    started = logged = time.monotonic()
    done = 0
    with Progress(*columns, console=_console, refresh_per_second=2, disable=total == 0) as bar:
        task = bar.add_task(description, total=total, pace="")

        def advance(count: int) -> None:
            nonlocal done, logged
            done += count
            now = time.monotonic()
            rate = max(done, 1) / max(now - started, 1e-9)
            pace = f"{rate:,.2f} {unit}/s, {timedelta(seconds=round(max(total - done, 0) / rate))} left"
            bar.update(task, completed=done, pace=pace)
            if not _console.is_terminal and now - logged > _LOG_LINE_SECONDS:
                logged = now
                notice(f"{description} {done}/{total}, {pace}")

        yield advance
