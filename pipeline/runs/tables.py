"""One table for a corpus. Its parts are kept in a hidden folder beside it, so that it resumes."""

import contextlib
import posixpath
import sys
import tempfile
from collections.abc import Iterator
from typing import Self

from .. import formats
from ..errors import CaslineError
from ..files.archives import Archive
from ..files.folder import STATE, OutputFolder
from ..files.guard import FORCE, objection
from ..files.journal import Entry, checksum
from ..files.storage import identity
from ..formats.base import Format
from ..inputs.scan import Scanner


class Table(contextlib.ExitStack):
    """`output` is a folder, or a file with the format's suffix. Without one it is printed."""

    def __init__(self, format: Format, layer: str | None, output: str | None) -> None:
        super().__init__()
        self.format, suffix = format, format.suffixes[0]
        self.name = (layer or "token").rpartition(".")[2] + suffix
        if output and formats.suffix_of(output) == suffix:
            output, self.name = posixpath.dirname(output) or ".", posixpath.basename(output)
        elif output is None and format.name != "csv":
            raise CaslineError(f"{format.name} cannot be printed. Name a file or a folder with -o.")
        self.folder = OutputFolder(output) if output else None
        self.parts_folder = f"{output}/{STATE}/tables/{self.name}"

    def __enter__(self) -> Self:
        if self.folder is None:
            self.parts_folder = self.enter_context(tempfile.TemporaryDirectory())
        return self

    def admit(self, scanner: Scanner, force: bool) -> None:
        """Before the work, so that none is wasted. The table itself is never an input."""
        folder = self.folder
        if folder is None:
            return
        scanner.leave_out(identity(folder.storage, f"{folder.path}/{self.name}"))
        self.enter_context(folder.reserved())
        self.entry = Entry(self.name, "", origin=scanner.identity, kind="a table")
        self.page = checksum([self.name.encode(errors="replace")])
        found, history = folder.checksum_of(self.name), folder.page(self.page)
        if not force and (reason := objection(self.entry, found, history)):
            raise CaslineError(f"{folder.typed}/{self.name} exists and {reason}. {FORCE}")
        self.replaced = [entry for entry in history if entry.checksum == found][:1]

    def write(self, shards: list[str]) -> None:
        assert self.format.join
        store = OutputFolder(self.parts_folder)

        def parts() -> Iterator[bytes]:
            for shard in filter(store.has, shards):
                with store.open(shard) as stream:
                    archive = Archive(stream, None)
                    yield from (archive.read(size, handle) for _, size, handle in archive.members)

        if self.folder is None:
            self.format.join(parts, sys.stdout.buffer, False)
            return
        with self.folder.staging_for(self.name) as staged:
            self.format.join(parts, staged, True)
        entry = self.entry._replace(checksum=staged.checksum)
        self.folder.record([*self.replaced, entry], self.page)
        self.folder.publish(staged, self.name)
