"""Runs the scene task on the workers of a Dask cluster, which share a disk with this machine."""

import socket
import threading
import uuid
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count, islice
from typing import Any

from filelock import FileLock, Timeout

from romclevr.local_pool import ATTEMPTS, gave_up, is_final
from romclevr.scene_task import Job, Outcome, SceneMaker
from scene_gen.rendering import check_backend
from vqa_core.errors import UserError
from vqa_core.progress import notice

_CONNECT_SECONDS = 20
_TASKS_PER_THREAD = 3  # in flight: enough that no worker waits, and few enough that memory stays flat
_FEWEST_TASKS = 16

# In a Dask worker's process: one maker for each run and thread.
_makers: dict[tuple[str, int], tuple[SceneMaker, ExitStack]] = {}
_makers_lock = threading.Lock()


def run_on_cluster(address: str, job: Job, scene_ids: Iterator[str]) -> Generator[Outcome, None, None]:
    """Each scene's outcome, in any order. The scheduler gives a dead worker's scenes to the others."""
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise UserError('--cluster needs Dask. In the checkout, run: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}: {error}") from error
    run = uuid.uuid4().hex
    with client:
        if not client.nthreads():
            notice(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        # A task of its own, so that the job travels once and is made again if its worker dies.
        shared_job = client.submit(_unwrap, _Opaque(job), key=f"job-{run}")
        in_flight = as_completed(loop=client.loop)
        try:
            while True:
                room = (
                    max(_FEWEST_TASKS, _TASKS_PER_THREAD * sum(client.nthreads().values()))
                    - in_flight.count()
                )
                for scene_id in islice(scene_ids, max(room, 0)):
                    in_flight.add(
                        client.submit(_make, run, shared_job, scene_id, key=(f"scene-{run}", scene_id))
                    )
                if in_flight.is_empty():
                    return
                yield from map(_outcome, in_flight.next_batch())
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.cancel(list(in_flight.futures))
                    client.run(_close, run, on_error="ignore")


class _Opaque:
    """Keeps Dask from taking a dataclass apart in search of futures."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _unwrap(wrapped: _Opaque) -> Job:
    return wrapped.job


def _outcome(future: Any) -> Outcome:
    try:
        return future.result()
    except Exception as error:
        if is_final(error):
            raise
        raise UserError(f"The cluster lost {future.key[1]}: {error}. The same command resumes.") from error


def _make(run: str, job: Job, scene_id: str) -> Outcome:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return _maker(run, job)(scene_id)
        except Exception as error:
            if is_final(error):
                raise
            if attempt == ATTEMPTS:
                raise gave_up(scene_id, error) from error
    raise AssertionError


def _maker(run: str, job: Job) -> SceneMaker:
    key = run, threading.get_ident()
    with _makers_lock:
        if key not in _makers:
            # A run whose client was killed never closed this thread's Blender.
            for stale in [other for other in _makers if other[1] == key[1]]:
                _makers.pop(stale)[1].close()
            if not job.root.is_dir():
                raise UserError(
                    f"A Dask worker cannot see {job.root}. Write to a disk that all machines share."
                )
            if job.images:
                check_backend(job.backend)
            with ExitStack() as held:
                index = _claim_index(job, held)
                _makers[key] = held.enter_context(closing(SceneMaker(job, index, threads=1))), held.pop_all()
        return _makers[key][0]


def _claim_index(job: Job, held: ExitStack) -> int:
    """The lowest number that no live worker on this machine has. It picks a GPU, a core and a log file."""
    job.staging.mkdir(parents=True, exist_ok=True)
    for index in count():
        with suppress(Timeout):
            lock = FileLock(
                job.staging / f"{socket.gethostname()}-{index}.lock", timeout=0, thread_local=False
            )
            held.enter_context(lock)
            break
    return index


def _close(run: str) -> None:
    with _makers_lock:
        for key in [key for key in _makers if key[0] == run]:
            _makers.pop(key)[1].close()
