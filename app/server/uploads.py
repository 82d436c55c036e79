"""Files that came in a request, read as `casline run` reads an archive of them."""

import gzip
import io
import itertools
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...pipeline import CaslineError, Document
from ...pipeline.errors import located
from ...pipeline.files.archives import SUFFIX, Archive, safe_path
from ...pipeline.formats.base import ReadOptions
from ...pipeline.inputs.items import GZIP
from ...pipeline.inputs.scan import Scanner
from ...pipeline.inputs.type_systems import is_type_system
from .guard import MAX_BODY_BYTES, RefusalError

MAX_DOCUMENTS = 10_000
_ARCHIVE = "upload"


def read_upload(
    files: list[tuple[str, bytes]], options: ReadOptions, index: int
) -> tuple[Document, int]:
    """One of their documents, and how many they hold. In an archive, no import reaches our disk."""
    names = [name for name, _ in files]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{_ARCHIVE}.zip")
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in dict(_within_limit(_unpacked(files))).items():
                archive.writestr(name, data)
        chosen, count = None, 0
        for item in itertools.islice(Scanner([str(path)], options), MAX_DOCUMENTS):
            if count <= index:
                chosen = item
            count += 1
        if chosen is None:
            raise _no_document(names)
        chosen.name = chosen.name.removeprefix(f"{_ARCHIVE}/")
        with located(chosen.name):
            return chosen.read(options), count


def _no_document(names: list[str]) -> CaslineError:
    if names and all(map(is_type_system, names)):
        return CaslineError(f"{names[0]} is a type system, not a document. Add its XMI file.")
    return CaslineError(
        f"{', '.join(names[:3])}: no document in a known format. If it is one, name its 'format'."
    )


def _unpacked(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    """Here, since a run would allow far more than a request may take."""
    for name, data in files:
        name = safe_path(name) or "document"
        if not SUFFIX.search(name):
            yield _without_gzip(name, data)
            continue
        with located(name):
            archive = Archive(io.BytesIO(data), len(data))
        _check_size(sum(size for _, size, _ in archive.members))
        for member, size, handle in archive.members:
            if not SUFFIX.search(member):
                yield _without_gzip(member, archive.read(size, handle))


def _without_gzip(name: str, data: bytes) -> tuple[str, bytes]:
    if not data.startswith(GZIP):
        return name, data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise CaslineError(f"{name}: damaged gzip. Copy it again.") from None
    name = name.removesuffix(".gz")
    if data.startswith(GZIP) or SUFFIX.search(name):
        raise CaslineError(f"{name} is packed twice. Unpack it first.")
    return name, data


def _within_limit(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    total = 0
    for name, data in files:
        _check_size(total := total + len(data))
        yield name, data


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise RefusalError(413, f"the files unpack to over {MAX_BODY_BYTES >> 20} MB. Send less.")
