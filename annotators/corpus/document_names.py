"""Pairing documents with their names as people spell them in a table."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...pipeline import formats
from ..extract.cql.lexicon import fold

_PACKING_SUFFIXES = ("gz", "zip", "tar", "tei")


class DocumentName(NamedTuple):
    """A document's name, or a table's spelling of one."""

    exact: tuple[str, ...]
    """The folders and the file."""
    stem: str
    """The file without the suffixes of known formats."""
    loose: tuple[str, ...]
    """The folders and the stem, without case, accents, punctuation and leading zeros."""

    @staticmethod
    def of(text: str) -> "DocumentName":
        parts = re.split(r"[/\\]", unicodedata.normalize("NFC", text))
        *folders, file = [part.strip() for part in parts if part.strip(". ")] or [text]
        stem = file
        while (suffix := stem.rpartition(".")[2].lower()) != stem.lower().lstrip(".") and (
            suffix in _PACKING_SUFFIXES or formats.format_of_name(f"a.{suffix}")
        ):
            stem = stem.rpartition(".")[0]
        return DocumentName((*folders, file), stem, tuple(map(_loose, (*folders, stem))))

    def fit(self, document: "DocumentName") -> tuple[int, ...] | None:
        """Returns how well this spelling names a document, higher being better, or else None."""
        depth = min(len(self.loose), len(document.loose))
        if self.loose[-depth:] != document.loose[-depth:]:
            return None
        file, document_file = self.exact[-1], document.exact[-1]
        # Converting a file adds a suffix to its name, as in a.txt.xmi.
        has_suffix = file != self.stem and f"{document_file}.".lower().startswith(
            f"{file}.".lower()
        )
        is_whole_path = len(self.loose) == len(document.loose)
        return depth, is_whole_path, file == document_file, has_suffix, self.stem == document.stem


def _loose(name: str) -> str:
    """Returns a name's letters and numbers, so that `Effi Briest 07` equals `effi_briest-7`."""
    words = re.findall(r"\d+|[^\W\d_]+", fold(name))
    return "".join(f" {word.lstrip('0')} " if word.isdigit() else word for word in words) or name


def match_names(keys: list[str], documents: Sequence[str]) -> tuple[list[str | None], set[str]]:
    """Returns the key that names each document, or None, and the keys that are ambiguous.

    The closest spellings are paired first, and a key that fits several equally is left out.
    """
    names = {document: DocumentName.of(document) for document in documents}
    by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
    by_path: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for document, name in names.items():
        by_path[name.loose].append(document)
        for start in range(len(name.loose)):
            by_ending[name.loose[start:]].append(document)
    pairs: dict[tuple[int, ...], list[tuple[str, str]]] = defaultdict(list)
    for key in keys:
        spelling = DocumentName.of(key)
        shorter = (spelling.loose[start:] for start in range(1, len(spelling.loose)))
        candidates = [
            *by_ending.get(spelling.loose, ()),
            *(d for path in shorter for d in by_path.get(path, ())),
        ]
        for document in candidates:
            if fit := spelling.fit(names[document]):
                pairs[fit].append((key, document))
    partners: dict[str, str] = {}
    settled, ambiguous = set[str](), set[str]()
    for fit in sorted(pairs, reverse=True):
        free = [pair for pair in pairs[fit] if pair[0] not in settled and pair[1] not in partners]
        key_counts, document_counts = Counter(k for k, _ in free), Counter(d for _, d in free)
        for key, document in free:
            if key_counts[key] == document_counts[document] == 1:
                partners[document] = key
            else:
                ambiguous.add(key)
            settled.add(key)
    return [partners.get(document) for document in documents], ambiguous
