"""Where tasks run: in this process, in local workers, or on a Dask cluster."""

import os
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import CaslineError, require
from .job import Job, Outcome, Task
from .task import perform
from .worker import Workers

_QUEUED_PER_WORKER = 4


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:  # a container's quota
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, -(-int(quota) // int(period)))
    except (OSError, ValueError):
        return cores or 1


def _bounded(
    submit: Callable[[Task], Any], tasks: Iterable[Task], width: Callable[[], int]
) -> Iterator[Outcome]:
    """Outcomes in order, with only a few tasks for each worker submitted at a time."""
    pending: deque[Any] = deque()
    for task in tasks:
        pending.append(submit(task))
        while pending and (len(pending) >= _QUEUED_PER_WORKER * width() or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def in_process(job: Job, tasks: Iterable[Task]) -> Iterator[Outcome]:
    return (perform(job, task, lambda _: None) for task in tasks)


def in_workers(job: Job, tasks: Iterable[Task], count: int) -> Iterator[Outcome]:
    workers = Workers(cache(lambda: pickle.dumps(job)), job.timeout)
    threads = ThreadPoolExecutor(count)
    try:
        for _ in range(count):
            workers.add(job)
        yield from _bounded(lambda task: threads.submit(workers.run, task), tasks, lambda: count)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        workers.close()
        threads.shutdown()


def on_cluster(job: Job, tasks: Iterable[Task], scheduler: str) -> Iterator[Outcome]:
    distributed = require("distributed", "dask")
    from .cluster import JobPlugin, run_task

    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CaslineError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    name = f"casline-{uuid.uuid4().hex}"
    with client:
        client.register_plugin(JobPlugin(pickle.dumps(job), job.timeout), name=name)
        try:
            yield from _bounded(
                lambda task: client.submit(run_task, name, pickle.dumps(task), pure=False),
                tasks,
                lambda: max(sum(client.nthreads().values()), 1),
            )
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise CaslineError(f"the cluster failed: {error!r}. Run again to resume.") from None
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)
