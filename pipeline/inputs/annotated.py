"""Reads annotated corpora, for training and for evaluation."""

import dataclasses
import logging
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .. import formats
from ..data.document import Document, PathLike
from ..data.lookup import find_layer
from ..data.roles import is_feature_of
from ..errors import CaslineError, NotADocumentError, located
from ..formats.base import ReadOptions
from .exports import CURATED, INITIAL, user_of
from .items import InputItem
from .notes import log_notes
from .reading import as_path_list
from .scan import InputScanner

log = logging.getLogger("casline")
_MAX_NAMED_FILES = 5


class DocumentVersion(NamedTuple):
    """One annotator's version of a document."""

    document: Document
    title: str
    """The name that all the versions of one document share."""
    user: str | None
    """The INCEpTION user who annotated it; None outside an export."""


def read_corpus(
    inputs: PathLike | Iterable[PathLike], options: ReadOptions | None = None, layer: str = "pos"
) -> list[Document]:
    """Returns the annotated documents among the inputs, in one version each."""
    return [
        version.document
        for version in one_version_per_document(read_versions(inputs, options), layer)
    ]


def one_version_per_document(versions: list[DocumentVersion], layer: str) -> list[DocumentVersion]:
    """Returns each document's curated version, or else the one with the most labels of `layer`."""
    by_title: dict[tuple[str, int], list[DocumentVersion]] = defaultdict(list)
    for number, version in enumerate(versions):
        by_title[version.title, 0 if version.user else number].append(version)

    def preference(version: DocumentVersion) -> tuple[bool, bool, int]:
        return (
            version.user == CURATED,
            version.user != INITIAL,
            count_labels(version.document, layer),
        )

    chosen = [
        max(group, key=preference) if len(group) > 1 else group[0] for group in by_title.values()
    ]
    users_by_title = [[version.user for version in group] for group in by_title.values()]
    uncurated = [users for users in users_by_title if CURATED not in users]
    if ambiguous := sum(len(users) - users.count(INITIAL) > 1 for users in uncurated):
        log.info(
            f"{ambiguous} document(s) have several annotators and no curation; of each, the "
            "version with the most labels is used. --user and --state choose others"
        )
    return chosen


def count_labels(document: Document, layer: str) -> int:
    """Returns the number of tokens with a value for `layer`, or else of the layer's spans."""
    roles = ("pos", "upos") if layer == "pos" else (layer,)
    labelled = max(int((document.tokens.column(role).codes >= 0).sum()) for role in roles)
    if is_feature_of("token", layer):
        return labelled
    return labelled or len(find_layer(document, layer))


def read_versions(
    inputs: PathLike | Iterable[PathLike], options: ReadOptions | None = None
) -> list[DocumentVersion]:
    """Returns every version of every annotated document. A folder's other files are skipped."""
    options = dataclasses.replace(options or ReadOptions(), tagged=True)
    skipped: list[str] = []
    documents: list[tuple[InputItem, Document]] = []
    for item in _tagged_items(InputScanner(as_path_list(inputs), options), options, skipped):
        with located(item.place):
            try:
                documents.append((item, item.read(options)))
            except NotADocumentError as error:
                if item.must_be_read:
                    raise
                skipped.append(f"{item.place} ({error})")
    log_notes((item.place, document) for item, document in documents)
    if skipped:
        names = ", ".join(skipped[:_MAX_NAMED_FILES]) + (
            ", ..." if skipped[_MAX_NAMED_FILES:] else ""
        )
        log.info(f"passed over {len(skipped)} file(s): {names}")
    # An export that was converted is known by its folders.
    folders = {
        posixpath.dirname(item.name)
        for item, _ in documents
        if user_of(item.name) in (CURATED, INITIAL)
    }
    versions = []
    for item, document in documents:
        folder = posixpath.dirname(item.name)
        if item.is_version or folder in folders:
            versions.append(DocumentVersion(document, folder, user_of(item.name)))
        else:
            versions.append(DocumentVersion(document, item.name, None))
    return versions


def _tagged_items(
    items: Iterable[InputItem], options: ReadOptions, skipped: list[str]
) -> list[InputItem]:
    """Returns the items that are in an annotated format, and adds the others to `skipped`."""
    recognized: list[tuple[InputItem, str]] = []
    for item in items:
        # Even with a format given, a folder's README is told from its corpus by content.
        detects_format = not item.is_named and options.format in ("columns", "slash", "conllu")
        with located(item.place):
            try:
                detection_options = (
                    dataclasses.replace(options, format=None) if detects_format else options
                )
                recognized.append((item, formats.format_of(item.as_input(detection_options)).name))
            except CaslineError as error:
                is_text = formats.suffix_of(item.name) and formats.format_of_name(item.name)
                is_untagged = isinstance(error, NotADocumentError)
                is_serialized = formats.suffix_of(item.name) == ".ser"
                if item.is_named or item.error or is_serialized or (is_text and not is_untagged):
                    raise
                skipped.append(f"{item.place} ({'untagged' if is_untagged else error})")
    # A corpus's list of its files can look like a tiny corpus in columns.
    counts = Counter(format for _, format in recognized)
    if counts["columns"] * 5 < counts["slash"]:
        strays = [item for item, format in recognized if format == "columns" and not item.is_named]
        skipped += [f"{item.place} (unlike the other files)" for item in strays]
        return [item for item, format in recognized if format != "columns" or item.is_named]
    return [item for item, _ in recognized]
