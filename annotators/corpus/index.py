"""A corpus index on disk: a manifest, a vocabulary, segments, and the user's metadata table.

Only the manifest is ever replaced. The other files are named after their content, and the manifest
says which of them make up the index.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.document import PathLike
from ...pipeline.files.folder import STATE_FOLDER, OutputFolder
from ...pipeline.files.journal import checksum
from ..extract.cql.lexicon import Lexicon
from .column_files import FILE_NAME, ColumnFile, DamagedIndexError, FileRecord, write_column_file
from .postings import Postings
from .segment import Feature, LayerColumns, Segment, Vocabulary, narrowed, new_vocabulary
from .text import Text

FORMAT_VERSION = 1
MANIFEST = "index.manifest"
CHECKPOINT = f"{STATE_FOLDER}/unfinished.manifest"
"""The manifest of what a build has done so far. It exists until that build is finished."""
_KINDS = {kind.__name__: kind for kind in (str, int, float, bool)}


class NewerIndexError(CaslineError):
    """An index has a format that this version cannot read, and so must not repair either."""


@dataclass
class Manifest:
    """The files of an index, and what a query must know without reading them."""

    vocabulary: FileRecord | None = None
    segments: list[FileRecord] = field(default_factory=list)
    metadata: FileRecord | None = None
    documents: list[int] = field(default_factory=list)
    """The number of documents in each segment."""
    tokens: int = 0
    names: dict[str, int] = field(default_factory=dict)
    """How many documents have each layer and feature, such as `lemma` or `text.year`."""
    failures: list[dict[str, str]] = field(default_factory=list)
    """The inputs that are missing from the index, as in a `RunRecord`."""
    annotates_all: bool = False
    """Whether the user named a pipeline, so that an update without one would lose annotations."""

    @property
    def files(self) -> list[FileRecord]:
        return [record for record in (self.vocabulary, self.metadata, *self.segments) if record]

    def write(self, folder: OutputFolder, name: str) -> None:
        """Replaces a manifest file atomically."""
        content = asdict(self)
        stored = {"format": FORMAT_VERSION, "checksum": _checksum_of(content), "index": content}
        folder.publish(folder.stage(name, json.dumps(stored).encode()), name)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Returns the manifest in a file. Raises an error if it is damaged or too new."""
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT_VERSION:
                raise NewerIndexError(f"{path.parent} was made by a newer casline. Upgrade.")
            content = stored["index"]
            if stored["format"] != FORMAT_VERSION or stored["checksum"] != _checksum_of(content):
                raise DamagedIndexError(path, "has a wrong checksum")
        except FileNotFoundError:
            raise DamagedIndexError(path, "is missing") from None
        except (ValueError, KeyError, TypeError):
            raise DamagedIndexError(path, "is cut off or changed") from None
        records = {
            key: content[key] and FileRecord(*content[key]) for key in ("vocabulary", "metadata")
        }
        records["segments"] = [FileRecord(*record) for record in content["segments"]]
        manifest = cls(**content | records)
        if not all(FILE_NAME.fullmatch(record.name) for record in manifest.files):
            raise DamagedIndexError(path, "names a file that is not the index's")
        return manifest


def _checksum_of(content: Any) -> str:
    """Returns the checksum of JSON data."""
    return checksum([json.dumps(content).encode()])


def is_index(path: PathLike) -> bool:
    """Returns whether a path is the folder of an index, even an unfinished or damaged one."""
    folder = Path(path)
    try:
        if (folder / MANIFEST).is_file() or (folder / CHECKPOINT).is_file():
            return True
        return any(FILE_NAME.fullmatch(file.name) for file in folder.glob("*.columns"))
    except OSError:  # such as a name that is too long, which reading it as an input will report
        return False


def _lexicon_arrays(name: str, lexicon: Lexicon) -> dict[str, Array]:
    """Returns a lexicon's arrays under the names that `_read_lexicon` expects."""
    return {
        f"{name}/{part}": narrowed(array) if part == "starts" else array
        for part, array in lexicon.as_arrays().items()
    }


def _read_lexicon(file: ColumnFile, name: str, kind: str) -> Lexicon:
    """Returns a stored lexicon, whose values are of the Python type named `kind`."""
    data, starts, keys = (file.array(f"{name}/{part}") for part in ("data", "starts", "keys"))
    return Lexicon(data, starts, keys, _KINDS[kind])


def write_vocabulary(folder: OutputFolder, vocabulary: Vocabulary) -> FileRecord:
    """Stores the lexicons of the token features."""
    arrays: dict[str, Array] = {}
    for name, lexicon in vocabulary.items():
        arrays |= _lexicon_arrays(name, lexicon)
    kinds = {name: lexicon.kind.__name__ for name, lexicon in vocabulary.items()}
    return write_column_file(folder, "vocabulary", arrays, kinds)


def read_vocabulary(file: ColumnFile) -> Vocabulary:
    """Returns the lexicons that `write_vocabulary` stored."""
    vocabulary = new_vocabulary()
    vocabulary |= {name: _read_lexicon(file, name, kind) for name, kind in file.description.items()}
    return vocabulary


def write_segment(folder: OutputFolder, segment: Segment) -> FileRecord:
    """Stores a segment with the postings of its token features, but without their vocabulary."""
    text = segment.text
    arrays = {"%text": text.data[:], "%checkpoints": narrowed(text.checkpoints[:])}
    layers = {}
    for name, layer in segment.layers.items():
        arrays |= {f"{name}/{key}": values[:] for key, values in layer.numbers.items()}
        for key, (codes, lexicon) in layer.features.items():
            arrays[f"{name}:{key}"] = codes[:]
            if name == "token":
                postings = Postings.of(codes[:])._asdict().items()
                arrays |= {f"{name}:{key}/{part}": narrowed(array) for part, array in postings}
            else:
                arrays |= _lexicon_arrays(f"{name}:{key}", lexicon)
        kinds = {key: feature.lexicon.kind.__name__ for key, feature in layer.features.items()}
        layers[name] = {"numbers": list(layer.numbers), "features": kinds}
    return write_column_file(
        folder, "segment", arrays, {"characters": text.length, "layers": layers}
    )


def read_segment(file: ColumnFile, vocabulary: Vocabulary) -> Segment:
    """Returns the segment that `write_segment` stored, without reading its columns."""
    layers, postings = {}, {}
    for name, stored in file.description["layers"].items():
        layer = layers[name] = LayerColumns(
            {key: file.array(f"{name}/{key}") for key in stored["numbers"]}
        )
        for key, kind in stored["features"].items():
            path = f"{name}:{key}"
            lexicon = vocabulary[key] if name == "token" else _read_lexicon(file, path, kind)
            layer.features[key] = Feature(file.array(path), lexicon)
            if name == "token":
                postings[key] = Postings(
                    *(file.array(f"{path}/{part}") for part in Postings._fields)
                )
    text = Text(file.array("%text"), file.description["characters"], file.array("%checkpoints"))
    return Segment(text, layers, vocabulary, postings)


def write_metadata(folder: OutputFolder, fields: Mapping[str, Feature], table: Array) -> FileRecord:
    """Stores the fields that a table gave all documents, and its own bytes, to be joined again."""
    arrays = {"%table": table}
    for name, (codes, lexicon) in fields.items():
        arrays |= {name: narrowed(codes[:]), **_lexicon_arrays(name, lexicon)}
    return write_column_file(folder, "metadata", arrays, list(fields))


class CorpusIndex:
    """An open index as a `SegmentedCorpus`. A later update of its folder does not affect it."""

    def __init__(self, path: PathLike) -> None:
        self.folder, self.title = Path(path), Path(path).resolve().name
        if not is_index(path):
            problem = "is no index" if self.folder.exists() else "does not exist"
            raise CaslineError(f"{path} {problem}. Make one with: casline index INPUT -o {path}")
        if not (self.folder / MANIFEST).exists() and (self.folder / CHECKPOINT).exists():
            raise CaslineError(f"{path} is not finished. Run its `casline index` command again.")
        self._manifest, self._files = self._open_files()
        self.documents, self.tokens = sum(self._manifest.documents), self._manifest.tokens
        self.names, self.failures = Counter(self._manifest.names), self._manifest.failures

    def _open_files(self) -> tuple[Manifest, dict[FileRecord, ColumnFile]]:
        """Returns the manifest and its files, and starts over if an update replaces them now."""
        while True:
            manifest = Manifest.read(self.folder / MANIFEST)
            try:
                return manifest, {
                    record: ColumnFile(self.folder, record) for record in manifest.files
                }
            except DamagedIndexError:
                if Manifest.read(self.folder / MANIFEST) == manifest:
                    raise

    @cached_property
    def table_fields(self) -> list[str]:
        """The fields of the user's metadata table."""
        record = self._manifest.metadata
        return self._files[record].description if record else []

    @cached_property
    def _segments(self) -> list[Segment]:
        manifest = self._manifest
        assert manifest.vocabulary
        vocabulary = read_vocabulary(self._files[manifest.vocabulary])
        segments = [read_segment(self._files[record], vocabulary) for record in manifest.segments]
        for name in self.table_fields:
            assert manifest.metadata
            file, start = self._files[manifest.metadata], 0
            codes, lexicon = file.array(name), _read_lexicon(file, name, "str")
            for segment, count in zip(segments, manifest.documents):
                segment.table_features[name] = Feature(codes[start : start + count], lexicon)
                start += count
        return segments

    def segments(self) -> Iterator[Segment]:
        """Yields the segments in the order of the inputs."""
        for file in self._files.values():
            file.check_size()
        return iter(self._segments)
