"""Ties an output folder's journal to the inputs of a run, wherever the two have been moved."""

import posixpath
from collections.abc import Iterable, Iterator

from ..files.folder import OutputFolder
from ..files.input_folders import InputFolders
from ..files.journal import FORMAT_VERSION, JournalEntry, SourceDocument, checksum
from ..files.storage import ancestors
from ..inputs.roots import InputRoot
from ..inputs.scan import InputScanner


class Origins:
    """Translates between the URLs of input files and their keys in the journal."""

    def __init__(self, output: OutputFolder, scanner: InputScanner) -> None:
        self._output, self._roots = output, scanner.roots
        self._folders = folders = InputFolders(output)
        bases = {root.url for root in self._roots}
        candidates = bases.union(*map(ancestors, bases))
        folders.locate(candidates)
        if len(folders.urls) < len(folders):  # an earlier run may have read a subfolder
            folders.locate(candidates.union(*(root.subfolders() for root in self._roots)))
        self._ids = {url: folders.register(url) for url in bases}
        folders.save()
        selections = [(self._ids[root.url], root.selection) for root in self._roots]
        self.identity = checksum([repr(selections).encode()])
        """A checksum that tells this set of inputs from another: a shard's or table's `origin`."""
        self._old_identities = {_identity_before_format_3(self._roots, {})}

    def key_of(self, url: str) -> str:
        """Returns what the journal calls one of this run's input files."""
        base = next((folder for folder in ancestors(url) if folder in self._ids), None)
        return self._ids[base] + url.removeprefix(base) if base else url

    def entries(self) -> Iterator[JournalEntry]:
        """Yields the journal's entries with their inputs' present URLs, and migrates old pages."""
        old_pages = {}
        for name in self._output.page_names():
            version, entries = self._output.read_page(name)
            if version < FORMAT_VERSION:
                old_pages[name] = entries
            else:
                yield from map(self._with_urls, entries)
        moves = self._moved_folders(entry for entries in old_pages.values() for entry in entries)
        old_bases = {new: old.removeprefix("file://") for old, new in moves.items()}
        self._old_identities.add(_identity_before_format_3(self._roots, old_bases))
        for name, entries in old_pages.items():
            entries = [self._migrated(entry, moves) for entry in entries]
            self._folders.save()
            self._output.write_journal(entries, name)
            yield from map(self._with_urls, entries)

    def _with_urls(self, entry: JournalEntry) -> JournalEntry:
        """Returns the entry with its inputs' present URLs in place of their keys."""
        documents = [
            source._replace(url=self._folders.url_of(source.url)) for source in entry.documents
        ]
        return entry._replace(origin=self._origin_of(entry), documents=documents)

    def _origin_of(self, entry: JournalEntry) -> str:
        """Returns the entry's origin, updated if an older format wrote it for this run's inputs."""
        return self.identity if entry.origin in self._old_identities else entry.origin

    def _migrated(self, entry: JournalEntry, moves: dict[str, str]) -> JournalEntry:
        """Returns an entry of format 1 or 2 with keys in place of its absolute URLs."""
        documents = []
        for source in entry.documents:
            if base := _input_folder_of(source):
                id = self._folders.register(moves.get(base, base))
                source = source._replace(url=id + source.url.removeprefix(base))
            documents.append(source)
        return entry._replace(origin=self._origin_of(entry), documents=documents)

    def _moved_folders(self, entries: Iterable[JournalEntry]) -> dict[str, str]:
        """Returns the new URL of each input folder of a format 2 journal that has moved.

        Such a folder is gone, and an input of this run has one of its files, unchanged.
        """
        roots = {root.url: root for root in self._roots}
        moves: dict[str, str] = {}
        for source in (source for entry in entries for source in entry.documents):
            base = _input_folder_of(source)
            if base.startswith("file://") and base not in roots and base not in moves:
                for root in roots.values():
                    if _has_moved_to(root, base, source):
                        moves[base] = root.url
        return moves


def _has_moved_to(root: InputRoot, base: str, source: SourceDocument) -> bool:
    """Returns whether the local folder `base` is gone, and `root` has the document unchanged."""
    if not root.url.startswith("file://") or root.storage.exists(base.removeprefix("file://")):
        return False
    data = root.read(root.base + source.url.removeprefix(base))
    return data is not None and checksum([data]) == source.checksum


def _input_folder_of(source: SourceDocument) -> str:
    """Returns the URL of the folder that a format 2 document's name is relative to."""
    folders = list(ancestors(source.url))
    for base in reversed(folders[1:]):
        if source.name.startswith(folders[0].removeprefix(f"{base}/") + "/"):
            return base
    return folders[0] if folders else ""


def _identity_before_format_3(roots: list[InputRoot], old_bases: dict[str, str]) -> str:
    """Returns the origin that those formats gave to a shard or table: a checksum of full paths."""
    parts = []
    for root in roots:
        base = old_bases.get(root.url, root.base)
        path = posixpath.join(base, root.selection) if root.selection else ""
        parts.append(f"{base}|{[path] if root.is_file else path}")
    return checksum([repr(parts).encode()])
