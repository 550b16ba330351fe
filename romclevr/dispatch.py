"""Spreads a job's scenes over workers, here or on a cluster, and shows how it goes."""

import shutil
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

import psutil
from joblib import cpu_count

from romclevr.cluster import run_on_cluster
from romclevr.local_pool import run_locally
from romclevr.scene_task import Compute, Job, Outcome, SceneMaker
from scene_gen.rendering import check_backend
from vqa_core.progress import notice, progress

_BYTES_PER_WORKER = 1.5e9
_WORKERS_PER_GPU = 3  # layout, denoising and files leave a GPU idle under one worker


def worker_count(compute: Compute, *, images: bool) -> int:
    """How many local workers to run. Raises an error if this machine cannot render as asked."""
    gpus = check_backend(compute.backend) if images and not compute.cluster else 0
    fitting = min(cpu_count(), int(psutil.virtual_memory().available / _BYTES_PER_WORKER))
    return compute.workers or max(1, min(fitting, gpus * _WORKERS_PER_GPU) if gpus else fitting)


def complete_scenes(
    job: Job, scene_ids: Iterator[str], total: int, workers: int, cluster: str | None
) -> None:
    """Make each of the `total` scenes' folders complete and sound. The caller holds the lock."""
    workers = max(1, min(workers, total))
    outcomes: Generator[Outcome, None, None]
    if cluster:
        outcomes = run_on_cluster(cluster, job, scene_ids)
    else:
        outcomes = run_locally(
            partial(SceneMaker, job, threads=max(1, cpu_count() // workers)), scene_ids, workers
        )
    try:
        with closing(outcomes), progress("Scenes", total, "scenes") as advance:
            for outcome in outcomes:
                for problem in outcome.repaired:
                    notice(f"Repaired {problem}")
                advance(1, paced=outcome.made)
    finally:
        shutil.rmtree(job.staging, ignore_errors=True)
