"""The models learned for INCEpTION's projects: one file for each project, layer and feature."""

import hashlib
import logging
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from ...annotators.recommend.corrections import Learned, Target
from ...pipeline import Model
from ...pipeline.errors import describe

log = logging.getLogger("casline")


@lru_cache(8)
def _load(path: Path, version: tuple[int, int]) -> Learned:
    return Learned(Model.load(path))


class Projects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.training = threading.Lock()

    def _path(self, project: int, target: Target) -> Path:
        name = hashlib.sha256(f"{target.layer}:{target.feature}".encode()).hexdigest()[:24]
        return self.folder / f"project-{project}" / f"{name}.model"

    def learned(self, project: int, target: Target) -> Learned | None:
        path = self._path(project, target)
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return _load(path, (status.st_ino, status.st_mtime_ns))

    def learn_in_background(self, project: int, target: Target, learn: Callable[[], Model]) -> None:
        """The caller holds `training`, which is released here. Renaming swaps the model in."""

        def work() -> None:
            subject = f"project {project}, {target.layer}:{target.feature}"
            try:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                learn().save(self._path(project, target))
                log.info(f"trained {subject}")
            except Exception as error:  # the old model stays in use
                log.error(f"could not train {subject}: {describe(error)}")
            finally:
                self.training.release()

        threading.Thread(target=work).start()
