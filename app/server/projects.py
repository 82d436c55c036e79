"""The models learned for INCEpTION: one file for each project, user, layer and feature."""

import hashlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...annotators.recommend.corrections import Learned, Target
from ...pipeline import CaslineError, Model
from ...pipeline.errors import describe

log = logging.getLogger("casline")


class Subject(NamedTuple):
    """Whom a model is for. Annotators must not see each other's labels."""

    project: int
    user: str | None
    target: Target

    def __str__(self) -> str:
        target = f"{self.target.layer}:{self.target.feature}"
        return f"project {self.project}, user {self.user!r}, {target}"


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:24]


@lru_cache(32)
def _load(path: Path, version: tuple[int, int]) -> Learned | None:
    try:
        return Learned(Model.load(path))
    except CaslineError as error:
        log.error(f"{error} Until the next training, the pipeline answers without {path}")
        return None


class Projects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._trainer = ThreadPoolExecutor(1)
        self._queued: dict[Path, Future[None]] = {}
        self._lock = threading.Lock()

    def _path(self, subject: Subject) -> Path:
        folder = self.folder / f"project-{subject.project}"
        if subject.user is not None:
            folder /= f"user-{_digest(subject.user)}"
        return folder / f"{_digest(f'{subject.target.layer}:{subject.target.feature}')}.model"

    @property
    def is_training(self) -> bool:
        with self._lock:
            return not all(future.done() for future in self._queued.values())

    def training_of(self, subject: Subject) -> Future[None] | None:
        return self._queued.get(self._path(subject))

    def learned(self, subject: Subject) -> Learned | None:
        path = self._path(subject)
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return _load(path, (status.st_ino, status.st_mtime_ns))

    def queue(self, subject: Subject, learn: Callable[[], Model]) -> None:
        """A request holds all of a user's documents, so it takes the place of one that waits."""
        path = self._path(subject)
        with self._lock:
            self._queued = {key: each for key, each in self._queued.items() if not each.done()}
            if path in self._queued:
                self._queued[path].cancel()
            self._queued[path] = self._trainer.submit(self._train, subject, learn)

    def _train(self, subject: Subject, learn: Callable[[], Model]) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            learn().save(self._path(subject), force=True)  # the folder is the server's own
            log.info(f"trained {subject}")
        except Exception as error:  # the old model stays in use
            log.error(f"could not train {subject}: {describe(error)}")
