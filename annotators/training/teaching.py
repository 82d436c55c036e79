"""A slow model labels plain text, so that a fast one can learn from more than the gold corpus."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...pipeline import CaslineError, Document, Model, Pipeline
from ...pipeline.batch import batches
from ...pipeline.data.column import Column
from ...pipeline.data.roles import SEGMENTS
from ...pipeline.errors import located
from ...pipeline.files.journal import checksum
from ...pipeline.formats.tokens import add_spans, bio_labels, sentence_rows
from ..learning.examples import UNKNOWN_FEATURES, Label, tag_labels
from ..lemma.edits import apply, edit_between
from ..tag.hmm.counts import numbered

Teacher = str | os.PathLike[str] | Model | Pipeline
Labelled = list[tuple[str, Label | None]]
"""A sentence's words with their labels."""
GOLD_WEIGHT = 2
"""How many of the teacher's tokens one of the corpus's counts for."""
_TOKENS_AT_ONCE = 8_000
_CACHE_FORMAT = 2
_USUAL_CORPUS = 200_000


class Sources(NamedTuple):
    gold: list[Document]
    taught: list[Document]

    def weighted(self) -> list[Document]:
        """The gold documents are repeated, so that they outweigh the teacher's for any tagger."""
        return self.gold * (GOLD_WEIGHT if self.taught else 1) + self.taught

    def having(self, role: str) -> "Sources":
        """A teacher adds no layer that the corpus lacks."""
        gold, taught = ([d for d in own if d.tokens.column(role).is_set().any()] for own in self)
        return Sources(gold, taught if gold or not self.gold else [])

    def emphasis(self) -> float:
        """How many times the teacher multiplies the corpus."""
        gold, whole = (sum(len(d.tokens) for d in own) for own in (self.gold, self.weighted()))
        return max(round(whole / (gold or _USUAL_CORPUS), 1), 1)


@dataclass
class Lesson:
    """One layer of one teacher. Its answers are kept on disk, without the words."""

    pipeline: Pipeline
    layer: str
    feature: str
    cache: Path

    @staticmethod
    def of(teacher: Teacher, layer: str, feature: str, folder: Path | None = None) -> "Lesson":
        pipeline, identity = _loaded(teacher)
        if layer not in pipeline.gives():
            raise CaslineError(
                f"--teacher: it gives no '{layer}'. Name a model or a pipeline that does."
            )
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        name = checksum([f"{identity} {layer} {feature} {_CACHE_FORMAT}".encode()])
        folder = folder or home / "casline" / "teachers"
        return Lesson(pipeline, layer, feature, folder / f"{name}.jsonl")

    def teach(
        self,
        texts: Sequence[Document],
        student: Model,
        gold: Sequence[Document],
        tick: Callable[[float], None],
    ) -> Document:
        """The texts, cut as the student cuts them and labelled by the teacher, as one document."""
        segmenter = Pipeline.of("whitespace_tokenizer", "sentence_splitter", model=student)
        with located("--untagged"):
            words = sentences_of(texts, segmenter)
        sentences = self.label(words, tick)
        if not sentences:
            raise CaslineError("--untagged holds no words. Name files or folders of text.")
        taught = Document.from_words([[word for word, _ in own] for own in sentences])
        labels = [label for own in sentences for _, label in own]
        if self.layer == "pos":
            _add_analyses(taught, labels, gold)
            return taught
        bio = [label[0] if label else None for label in labels]
        add_spans(taught, self.layer, bio, self.feature)
        return Pipeline.load(model=student)(taught)  # for the tags that it learns spans from

    def label(
        self, sentences: Sequence[list[str]], tick: Callable[[float], None]
    ) -> list[Labelled]:
        """Each distinct sentence once. An interrupted call goes on where it stopped."""
        distinct = {_key(words): words for words in sentences}
        known = {key: labels for key, labels in self._kept() if key in distinct}
        waiting = [(key, len(words)) for key, words in distinct.items() if key not in known]
        total, done = sum(length for _, length in waiting), 0
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        for keys in batches(waiting, _TOKENS_AT_ONCE):
            answers = dict(zip(keys, self._ask([distinct[key] for key in keys])))
            with self.cache.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps(answers)}")
            known |= answers
            done += sum(map(len, answers.values()))
            tick(done / total)
        return [list(zip(words, known[key])) for key, words in distinct.items()]

    def _kept(self) -> Iterator[tuple[str, list[Label | None]]]:
        if not self.cache.exists():
            return
        shared: dict[Label, Label] = {}
        with self.cache.open(encoding="utf-8") as file:
            for line in file:
                try:
                    answers = json.loads(line)
                except ValueError:  # a write that was interrupted
                    continue
                for key, labels in answers.items():
                    own = [label and tuple(label) for label in labels]
                    yield key, [label and shared.setdefault(label, label) for label in own]

    def _ask(self, sentences: list[list[str]]) -> list[list[Label | None]]:
        document = self.pipeline(Document.from_words(sentences))
        labels: list[Label | None]
        if self.layer == "pos":
            labels = _analyses(document)
        else:
            labels = [(label,) for label in bio_labels(document, self.layer, self.feature)]
        return [labels[rows.start : rows.stop] for rows in sentence_rows(document)]


def _analyses(document: Document) -> list[Label | None]:
    """Each token's two tags, its features, and the edit that gives its lemma."""
    morph, lemmas = (document.tokens.column(role).texts() for role in ("morph", "lemma"))
    rows = zip(document.words.texts(), tag_labels(document), morph, lemmas)
    return [
        tags and (*tags, features or "", json.dumps(edit_between(word, lemma)) if lemma else "")
        for word, tags, features, lemma in rows
    ]


def _add_analyses(taught: Document, analyses: list[Label | None], gold: Sequence[Document]) -> None:
    distinct: list[Label | None] = []
    numbers = numbered(distinct, analyses)
    tags = _as_in(gold, [each and each[:2] for each in distinct])
    if 2 * np.array([tag is None for tag in tags])[numbers].sum() > len(numbers):
        raise CaslineError(
            "--teacher: most of its tags are not the corpus's. Name one with the same tagset."
        )
    known = {bundle for each in gold for bundle in each.tokens.column("morph").distinct()}
    bundles = [each[2] if each else "" for each in distinct]
    if gold:
        bundles = [each if each in known or not each else UNKNOWN_FEATURES for each in bundles]
    values: dict[str, Sequence[str | None]] = {
        "pos": [tag[0] if tag else None for tag in tags],
        "upos": [tag[1] if tag else None for tag in tags],
        "morph": bundles,
    }
    for role, own in values.items():
        if any(own):
            taught.tokens.put(role, Column.of_text([each or None for each in own]).take(numbers))
    edits = [json.loads(each[3]) if each and each[3] else None for each in distinct]
    if any(edits):
        rows = zip(taught.words.texts(), numbers.tolist())
        taught.tokens.put("lemma", [edits[n] and apply(edits[n], word) for word, n in rows])


def _as_in(gold: Sequence[Document], labels: list[Label | None]) -> list[Label | None]:
    """A teacher adds no tag to the corpus's. A token with another is left without."""
    if not gold:
        return labels
    known = {label for document in gold for label in tag_labels(document)}
    fitting: dict[Label | None, Label | None] = {None: None}
    for label in filter(None, set(labels)):
        fine, universal = label
        spellings = (label, (fine, ""), (universal, universal), (universal, ""))
        fitting[label] = next((each for each in spellings if each in known), None)
    return [fitting[label] for label in labels]


def sentences_of(documents: Sequence[Document], segmenter: Pipeline) -> list[list[str]]:
    """Tokens and sentences that they have already are kept."""
    found = []
    copies = (each.copy({name: each.select(name) for name in SEGMENTS}) for each in documents)
    for document in segmenter.pipe(copies):
        words = document.words.texts()
        found += [words[rows.start : rows.stop] for rows in sentence_rows(document)]
    return found


def _key(words: list[str]) -> str:
    return checksum(["\n".join(words).encode(errors="replace")])


def _loaded(teacher: Teacher) -> tuple[Pipeline, str]:
    """With what tells it from any other teacher."""
    if isinstance(teacher, Model):
        return Pipeline.load(model=teacher), checksum([teacher.to_bytes()])
    if not isinstance(teacher, Pipeline):
        path = Path(teacher)
        if path.suffix.lower() == ".model" and path.is_file():
            return Pipeline.load(model=path), checksum([path.read_bytes()])
        teacher = Pipeline.load(teacher)
    return teacher, teacher.fingerprint()
