"""The side of a run that lives in Dask's workers. Each watches its own processes, as ours do."""

import multiprocessing
import pickle
from typing import Any

import distributed

from .job import Outcome
from .worker import Workers


class JobPlugin(distributed.WorkerPlugin):  # type: ignore[misc]
    """Brings the job, with its descriptor and models, to each worker once; late ones too."""

    def __init__(self, packed_job: bytes, timeout: float) -> None:
        self.packed_job, self.timeout = packed_job, timeout

    def setup(self, worker: Any) -> None:
        multiprocessing.current_process().daemon = False  # or it may not have children
        self.workers = Workers(lambda: self.packed_job, self.timeout)

    def teardown(self, worker: Any) -> None:
        self.workers.close()


def run_task(plugin: str, packed_task: bytes) -> Outcome:
    workers: Workers = distributed.get_worker().plugins[plugin].workers
    return workers.run(pickle.loads(packed_task))
