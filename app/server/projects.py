"""Stores and trains the recommender's models: one file per project, user, layer and feature."""

import hashlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...annotators.recommend.project_model import ProjectModel
from ...annotators.recommend.target import TargetFeature
from ...pipeline import CaslineError, Model
from ...pipeline.errors import describe

log = logging.getLogger("casline")


class ModelKey(NamedTuple):
    """Identifies one model. Each user has their own, so that no one sees another's labels."""

    project: int
    user: str | None
    target: TargetFeature

    def __str__(self) -> str:
        target = f"{self.target.layer}:{self.target.feature}"
        return f"project {self.project}, user {self.user!r}, {target}"


def _file_name_hash(name: str) -> str:
    """Returns a hash of a name from a request, which is safe to use as a file name."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:24]


@lru_cache(32)
def _load_model(path: Path, version: tuple[int, int]) -> ProjectModel | None:
    """Loads a model file, or logs the error and returns None if it is damaged.

    `version` is only part of the cache key, so that a rewritten file is loaded again.
    """
    try:
        return ProjectModel(Model.load(path))
    except CaslineError as error:
        log.error(f"{error} Until the next training, the pipeline answers without {path}")
        return None


class ModelStore:
    """The state folder of trained models, with one background thread that trains them in turn."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._trainer = ThreadPoolExecutor(1)
        self._queued: dict[Path, Future[None]] = {}
        self._lock = threading.Lock()

    def _path(self, key: ModelKey) -> Path:
        """Returns the model's file: `project-N/user-HASH/HASH.model` in the state folder."""
        folder = self.folder / f"project-{key.project}"
        if key.user is not None:
            folder /= f"user-{_file_name_hash(key.user)}"
        feature = f"{key.target.layer}:{key.target.feature}"
        return folder / f"{_file_name_hash(feature)}.model"

    @property
    def is_training(self) -> bool:
        """Whether any training job is running or queued."""
        with self._lock:
            return not all(future.done() for future in self._queued.values())

    def training_job(self, key: ModelKey) -> Future[None] | None:
        """Returns the latest training job for a model, which may be done, or else None."""
        return self._queued.get(self._path(key))

    def load(self, key: ModelKey) -> ProjectModel | None:
        """Returns the stored model, or None if it was never trained or its file is damaged."""
        path = self._path(key)
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return _load_model(path, (status.st_ino, status.st_mtime_ns))

    def queue_training(self, key: ModelKey, learn: Callable[[], Model]) -> None:
        """Queues `learn` to train a model, and cancels a job for that model that has not started.

        A request holds all of a user's documents, so the newer one supersedes the older.
        """
        path = self._path(key)
        with self._lock:
            self._queued = {file: job for file, job in self._queued.items() if not job.done()}
            if path in self._queued:
                self._queued[path].cancel()
            self._queued[path] = self._trainer.submit(self._train, key, learn)

    def _train(self, key: ModelKey, learn: Callable[[], Model]) -> None:
        """Trains a model and saves it. A failure is logged, not raised."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            learn().save(self._path(key), force=True)  # the folder is the server's own
            log.info(f"trained {key}")
        except Exception as error:  # the old model stays in use
            log.error(f"could not train {key}: {describe(error)}")
