"""Reading and preparing training corpora."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ...pipeline import Document
from ...pipeline.config.languages import language_of, languages
from ...pipeline.config.tagmap import TagMap
from ...pipeline.formats.base import ReadOptions
from ...pipeline.formats.tokens import UNIVERSAL_TAGS, multiword_tokens
from ...pipeline.inputs.annotated import read_corpus
from ...pipeline.inputs.reading import as_path_list, read_documents
from ...pipeline.loading.language_detection import likeliest_language
from ..learning.examples import from_frame, from_sentences
from ..trainable import Recipe

_COMMON = 5
"""A short form that is used so often, as `u` is for `you`, is a word of that genre."""
_TREEBANK_NAME = re.compile(r"([a-z]{2})(?:_\w+-ud-|\.conllu)")


def as_documents(data: Any, layer: str) -> list[Document]:
    """Returns annotated documents from paths, documents, a data frame or `(word, tag)` lists."""
    return _documents(data, lambda paths: read_corpus(paths, layer=layer))


def as_texts(data: Any) -> list[Document]:
    """Returns the documents of untagged input, given as paths or documents."""
    return _documents(data, lambda paths: read_documents(as_path_list(paths), ReadOptions()))


def _documents(data: Any, read: Callable[[list[Any]], list[Document]]) -> list[Document]:
    if hasattr(data, "columns"):
        return [from_frame(data)]
    items: list[Any] = [data] if isinstance(data, str | os.PathLike | Document) else list(data)
    if all(isinstance(item, Document) for item in items):
        return items
    if all(isinstance(item, str | os.PathLike) for item in items):
        return read(items)
    return [from_sentences(items)]


def corpus_language(documents: Sequence[Document]) -> str | None:
    """Returns the declared language, else that in a treebank's name, else the detected one."""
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


def with_tags_mapped(documents: Sequence[Document], recipe: Recipe) -> list[Document]:
    """Returns copies of the documents with the recipe's tag maps applied."""
    maps = {"upos": recipe.upos_map, "pos": recipe.tag_map}  # both map the original tag
    loaded = {role: TagMap.load(name) for role, name in maps.items() if name}
    if not loaded:
        return list(documents)
    copies = [document.copy(document.layers, with_references=True) for document in documents]
    for tokens in [document.tokens for document in copies]:
        tags = tokens.column("pos").texts()
        for role, tag_map in loaded.items():
            mapped = {tag: tag and tag_map(tag) for tag in set(tags)}
            tokens.put(role, [mapped[tag] for tag in tags])
        if "upos" not in tokens.features and UNIVERSAL_TAGS.issuperset(
            tokens.column("pos").distinct()
        ):
            tokens.put("upos", tokens.column("pos"))
    return copies


def without_misleading_typos(
    documents: Sequence[Document], words: Collection[str]
) -> list[Document]:
    """Returns the documents without tags and lemmas on rare typos that spell a real word.

    Otherwise `form` for `from` would teach that `form` is a preposition. `words` are the real
    words.
    """
    typos = [_real_word_typos(document, words) for document in documents]
    counts = Counter(typo for by_row in typos for typo in by_row.values())
    cleaned = []
    for document, by_row in zip(documents, typos):
        if rows := [row for row, typo in by_row.items() if counts[typo] < _COMMON]:
            document = document.copy(document.layers, with_references=True)
            for role in ("pos", "upos", "lemma"):
                document.tokens.take(np.array(rows)).put(role, None)
        cleaned.append(document)
    return cleaned


def _real_word_typos(document: Document, words: Collection[str]) -> dict[int, tuple[str, str]]:
    """Returns, by token index, each real word that is marked as a typo or abbreviation, with its
    lemma.
    """
    morph, lemmas = (document.tokens.column(role).texts() for role in ("morph", "lemma"))
    pieces = {row for _, rows in multiword_tokens(document) for row in rows}
    return {
        row: (word.lower(), lemma)
        for row, (word, features, lemma) in enumerate(zip(document.words.texts(), morph, lemmas))
        if features and lemma and ("Typo=Yes" in features or "Abbr=Yes" in features)
        if word.lower() in words and word.lower() != lemma.lower() and row not in pieces
    }
