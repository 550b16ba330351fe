"""A Blender child process that answers calls, and that is killed if it hangs."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, Self, cast

import numpy as np
import psutil

from vqa_core.errors import UserError

HANG_SECONDS = 120.0  # how long a call may go on while Blender uses no CPU

_READY = b"romclevr adapter ready\n"  # adapter.py sends this line before its first answer
_BUSY_CPU_SHARE = 0.002  # idle threads tick over, below this


class BlenderError(RuntimeError):
    """Blender crashed or hung."""


class BlenderProcess:
    """A call is a line of JSON. Its answer is a line of JSON, then the float32 arrays that the line lists."""

    def __init__(self, command: list[str], log_path: Path, threads: int, worker_index: int) -> None:
        self._log_path = log_path
        self._scratch = tempfile.TemporaryDirectory(prefix="romclevr-blender-", ignore_cleanup_errors=True)
        environment = dict.fromkeys(("TMPDIR", "TEMP", "ROMCLEVR_BLENDER_SCRATCH"), self._scratch.name)
        log_path.parent.mkdir(parents=True, exist_ok=True)
        with log_path.open("ab") as log:
            # In a group of its own it gets no Ctrl-C. It leaves when its input closes, however we end.
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, **environment, "OPENBLAS_NUM_THREADS": "1"},
                process_group=0,
            )
        self._calls = cast(IO[bytes], self._child.stdin)
        self._answers = cast(BufferedReader, self._child.stdout)
        self._usage = psutil.Process(self._child.pid)
        self._waiting = self._hung = False
        self._closed = threading.Event()
        threading.Thread(target=self._kill_if_hung, daemon=True).start()
        with self._exchange(), _few_cores(self._usage, threads, worker_index):
            while not (line := self._read_line()).endswith(_READY):
                with log_path.open("ab") as log:
                    log.write(line)

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def memory_bytes(self) -> int:
        with suppress(psutil.Error):
            return self._usage.memory_info().rss
        return 0

    def call(self, function: str, **arguments: Any) -> dict[str, Any]:
        """Run a method of adapter.Studio. After any exception but UserError, the process is gone."""
        with self._exchange():
            self._calls.write(json.dumps([function, arguments]).encode() + b"\n")
            self._calls.flush()
            values, shapes = json.loads(self._read_line())
            for name, shape in shapes.items():
                values[name] = array = np.empty(shape, np.float32)
                if self._answers.readinto(array.data) < array.nbytes:
                    raise EOFError
        if "bad_file" in values:
            raise UserError(values["bad_file"])
        return values

    def close(self) -> None:
        # Blender holds nothing worth saving, and its own exit is slow and can crash.
        self._closed.set()
        self._child.kill()
        self._child.wait()
        self._answers.close()
        with suppress(BrokenPipeError):
            self._calls.close()
        self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        self._waiting = True
        try:
            yield
        except (BrokenPipeError, EOFError) as error:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(1)  # for its own status, rather than that of our kill
            self.close()
            fate = "hung and was killed" if self._hung else f"stopped with status {self._child.returncode}"
            raise BlenderError(f"Blender {fate}; see {self._log_path}") from error
        except BaseException:
            self.close()  # half an answer may be left in the pipe
            raise
        finally:
            self._waiting = False

    def _read_line(self) -> bytes:
        line = self._answers.readline()
        if not line.endswith(b"\n"):
            raise EOFError
        return line

    def _kill_if_hung(self) -> None:
        """Counts idle checks rather than time, so that a suspended job is not mistaken for a hang."""
        checks, idle_checks, cpu_before = 10, 0, 0.0
        interval = HANG_SECONDS / checks
        with suppress(psutil.Error):
            while idle_checks < checks:
                if self._closed.wait(interval):
                    return
                family = [self._usage, *self._usage.children(recursive=True)]  # a binary may be a wrapper
                cpu = sum(sum(member.cpu_times()[:2]) for member in family)
                idle = self._waiting and cpu - cpu_before < _BUSY_CPU_SHARE * interval
                idle_checks, cpu_before = idle_checks + 1 if idle else 0, cpu
            self._hung = True
            self._child.kill()


@contextmanager
def _few_cores(child: psutil.Process, threads: int, worker_index: int) -> Iterator[None]:
    """Shows a starting Blender only as many cores as it is to use.

    Its thread pool takes its size from the cores that it sees at the start. In a larger pool, a spare thread
    spins all through each render, which doubles the CPU time of a one-thread worker.
    """
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = sorted(os.sched_getaffinity(0))
    with suppress(OSError):
        os.sched_setaffinity(child.pid, np.roll(cores, -worker_index * threads)[:threads].tolist())
    yield
    with suppress(OSError, psutil.Error):
        for thread in child.threads():
            os.sched_setaffinity(thread.id, cores)
