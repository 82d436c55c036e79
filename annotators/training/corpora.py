"""What users give to learn from, as documents."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...pipeline import Document
from ...pipeline.config.languages import language_of, languages
from ...pipeline.data.column import combinations
from ...pipeline.formats.base import ReadOptions
from ...pipeline.inputs.annotated import read_corpus
from ...pipeline.inputs.reading import paths_of, read_documents
from ...pipeline.loading.identify import likeliest_language
from ..learning.examples import UNKNOWN_FEATURES, from_frame, from_sentences, fused_tokens
from ..lemma.learn import Entry

MAX_FINE_TAGS = 3_000
_TREEBANK_NAME = re.compile(r"([a-z]{2})(?:_\w+-ud-|\.conllu)")


def as_documents(data: Any, layer: str) -> list[Document]:
    """Paths, documents, a data frame, or lists of `(word, tag)`."""
    return _documents(data, lambda paths: read_corpus(paths, layer=layer))


def as_texts(data: Any) -> list[Document]:
    return _documents(data, lambda paths: read_documents(paths_of(paths), ReadOptions()))


def _documents(data: Any, read: Callable[[list[Any]], list[Document]]) -> list[Document]:
    if hasattr(data, "columns"):
        return [from_frame(data)]
    items: list[Any] = [data] if isinstance(data, str | os.PathLike | Document) else list(data)
    if all(isinstance(item, Document) for item in items):
        return items
    if all(isinstance(item, str | os.PathLike) for item in items):
        return read(items)
    return [from_sentences(items)]


def within_tag_limit(documents: list[Document]) -> list[Document]:
    """A corpus with too many fine tags still teaches its universal ones."""
    tags = {tag for document in documents for tag in document.tokens.column("pos").distinct()}
    if len(tags) <= MAX_FINE_TAGS or not all("upos" in d.tokens.features for d in documents):
        return documents
    logging.getLogger("casline").warning(
        f"the corpus has {len(tags):,} fine tags, over the limit of {MAX_FINE_TAGS:,}, "
        "so the model learns its universal tags"
    )
    copies = [document.copy(document.layers) for document in documents]
    for copy in copies:
        copy.remove("pos")
    return copies


def lemma_entries(documents: Sequence[Document], with_features: bool) -> Counter[Entry]:
    entries: Counter[Entry] = Counter()
    for document in documents:
        columns = [document.words, *map(document.tokens.column, ("pos", "upos", "morph", "lemma"))]
        numbers, firsts = combinations(*columns)
        distinct = list(zip(*(column.take(firsts).texts() for column in columns)))
        counted = list(zip(distinct, np.bincount(numbers).tolist()))
        fused = fused_tokens(document).items()
        counted += [((word, *distinct[numbers[row]][1:]), 1) for row, word in fused if word]
        for (word, pos, upos, morph, lemma), count in counted:
            features = morph if with_features and morph not in (None, UNKNOWN_FEATURES) else ""
            # Treebanks give the first piece of a word that was typed apart the whole word's lemma.
            is_piece = "Typo=Yes" in (morph or "") and len(lemma or "") > len(word) + 2
            if (pos or upos) and not is_piece:
                entries[Entry(word, (pos or upos, upos or ""), features, lemma)] += count
    return entries


def corpus_language(documents: Sequence[Document]) -> str | None:
    """What the documents declare; or the start of a treebank's name; or what their words show."""
    declared = Counter(language_of(document.language) for document in documents)
    if language := next((code for code, _ in declared.most_common() if code), None):
        return language
    matches = (_TREEBANK_NAME.match(d.name.rpartition("/")[2]) for d in documents)
    names = {
        match[1] for match in matches if match and ("-ud-" in match[0] or match[1] in languages())
    }
    if len(names) == 1:
        return names.pop()
    return likeliest_language(" ".join(document.text[:2000] for document in documents[:50]))
