"""The names that this run has given out and what earlier runs wrote, kept on disk."""

import sqlite3
import unicodedata
from collections.abc import Iterable

from .folder import Entry


def _key(name: str) -> bytes:
    # macOS and Windows would take names that differ only in case or composition for one.
    return unicodedata.normalize("NFC", name).casefold().encode(errors="surrogateescape")


class Ledger:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._db = sqlite3.connect("")  # a temporary file that needs no clearing up
        self._db.executescript(
            """
            PRAGMA journal_mode = OFF;
            CREATE TABLE taken (key BLOB PRIMARY KEY, uses INTEGER) WITHOUT ROWID;
            CREATE TABLE entries (key BLOB, checksum, fingerprint, content, origin, types);
            CREATE INDEX by_key ON entries (key);
            """
        )
        rows = ((_key(entry.name), *entry[1:]) for entry in entries)
        self._has_history = (
            self._db.executemany("INSERT INTO entries VALUES (?,?,?,?,?,?)", rows).rowcount > 0
        )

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
        if not self._has_history:
            return []
        rows = self._db.execute("SELECT * FROM entries WHERE key = ?", (_key(name),))
        return [Entry(name, *row[1:]) for row in rows]

    def types_of_other_runs(self) -> set[str]:
        """The type systems of files that earlier runs wrote, from inputs that this one lacks."""
        query = "SELECT DISTINCT types FROM entries WHERE key NOT IN (SELECT key FROM taken)"
        return {name for (types,) in self._db.execute(query) for name in types.split()}

    def close(self) -> None:
        self._db.close()
