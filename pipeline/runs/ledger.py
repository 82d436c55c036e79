"""What this run has named and read, and what earlier runs wrote, kept on disk."""

import itertools
import json
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator

from ..files.journal import Entry, Held


def _key(name: str) -> bytes:
    # macOS and Windows would take names that differ only in case or composition for one.
    return _bytes(unicodedata.normalize("NFC", name).casefold())


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Ledger:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._db = sqlite3.connect("")  # a temporary file that needs no clearing up
        self._db.executescript(
            """
            PRAGMA journal_mode = OFF;
            CREATE TABLE taken (key BLOB PRIMARY KEY, uses INTEGER) WITHOUT ROWID;
            CREATE TABLE entries (key BLOB, entry TEXT, is_asked_for INTEGER);
            CREATE INDEX by_key ON entries (key);
            CREATE TABLE met (url BLOB, name BLOB, checksum TEXT, is_done INTEGER);
            CREATE INDEX by_document ON met (url, name);
            CREATE INDEX by_outcome ON met (url, is_done);
            CREATE INDEX by_checksum ON met (checksum);
            """
        )
        rows = ((_key(entry.name), json.dumps(entry)) for entry in entries)
        added = self._db.executemany("INSERT INTO entries VALUES (?, ?, 0)", rows)
        self.has_history = added.rowcount > 0

    def claim(self, stem: str, suffix: str) -> str:
        """`stem + suffix`, numbered if another output has that name."""
        name = stem + suffix
        while True:
            key = _key(name)
            if self._db.execute("INSERT OR IGNORE INTO taken VALUES (?, 1)", (key,)).rowcount:
                return name
            key = _key(stem + suffix)
            self._db.execute("UPDATE taken SET uses = uses + 1 WHERE key = ?", (key,))
            [(uses,)] = self._db.execute("SELECT uses FROM taken WHERE key = ?", (key,))
            name = f"{stem}~{uses}{suffix}"

    def history(self, name: str) -> list[Entry]:
        """The earlier versions of a file that this run is to write."""
        if not self.has_history:
            return []
        self._db.execute("UPDATE entries SET is_asked_for = 1 WHERE key = ?", (_key(name),))
        rows = self._db.execute("SELECT entry FROM entries WHERE key = ?", (_key(name),))
        return [Entry.from_json(json.loads(entry)) for (entry,) in rows]

    def other_files(self) -> Iterator[list[Entry]]:
        """The history of each file that this run does not write."""
        rows = self._db.execute(
            "SELECT key, entry FROM entries WHERE NOT is_asked_for ORDER BY key"
        )
        for _, group in itertools.groupby(rows, lambda row: row[0]):
            yield [Entry.from_json(json.loads(entry)) for _, entry in group]

    def meet(self, documents: Iterable[Held], is_done: bool) -> None:
        if self.has_history:
            rows = ((_bytes(d.url), _bytes(d.name), d.checksum, is_done) for d in documents)
            self._db.executemany("INSERT INTO met VALUES (?, ?, ?, ?)", rows)

    def has_done(self, document: Held) -> bool:
        url, name = _bytes(document.url), _bytes(document.name)
        return self._has_met("url = ? AND name = ? AND is_done", url, name)

    def has_read(self, url: str) -> bool:
        return self._has_met("url = ?", _bytes(url))

    def has_failed(self, url: str) -> bool:
        return self._has_met("url = ? AND is_done = 0", _bytes(url))

    def has_done_content(self, checksum: str) -> bool:
        return self._has_met("checksum = ? AND is_done", checksum)

    def _has_met(self, condition: str, *values: object) -> bool:
        query = f"SELECT 1 FROM met WHERE {condition} LIMIT 1"
        return self._db.execute(query, values).fetchone() is not None

    def close(self) -> None:
        self._db.close()
