"""A slow model labels plain text, so that a fast one can learn from more than the gold corpus."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...pipeline import CaslineError, Document, Model, Pipeline
from ...pipeline.batch import batches
from ...pipeline.data.roles import SEGMENTS
from ...pipeline.files.journal import checksum
from ...pipeline.formats.base import ReadOptions
from ...pipeline.formats.tokens import add_spans, bio_labels, sentence_rows
from ...pipeline.inputs.reading import paths_of, read_documents
from ..learning.examples import Label, tag_labels

Teacher = str | os.PathLike[str] | Model | Pipeline
Labelled = list[tuple[str, Label | None]]
"""A sentence's words with their labels."""
GOLD_WEIGHT = 2
"""How many of the teacher's tokens one of the corpus's counts for."""
_TOKENS_AT_ONCE = 8_000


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
        name = checksum([f"{identity} {layer} {feature}".encode()])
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
        sentences = self.label(sentences_of(texts, segmenter), tick)
        if not sentences:
            raise CaslineError("--untagged holds no words. Name files or folders of text.")
        taught = Document.from_words([[word for word, _ in own] for own in sentences])
        labels = [label for own in sentences for _, label in own]
        if self.layer == "pos":
            tags = _as_in(gold, labels)
            taught.tokens.put("pos", [tag and tag[0] for tag in tags])
            taught.tokens.put("upos", [tag and (tag[1] or None) for tag in tags])
            return taught
        add_spans(
            taught, self.layer, [label[0] if label else None for label in labels], self.feature
        )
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
        labels = tag_labels(document)
        if self.layer != "pos":
            labels = [(label,) for label in bio_labels(document, self.layer, self.feature)]
        return [labels[rows.start : rows.stop] for rows in sentence_rows(document)]


def _as_in(gold: Sequence[Document], labels: list[Label | None]) -> list[Label | None]:
    """A teacher adds no tag to the corpus's. A token with another is left without."""
    known = {label for document in gold for label in tag_labels(document)}
    fitting: dict[Label | None, Label | None] = {None: None}
    for label in filter(None, set(labels)):
        fine, universal = label
        spellings = (label, (fine, ""), (universal, universal), (universal, ""))
        fitting[label] = next((each for each in spellings if each in known), None)
    found = [fitting[label] for label in labels]
    if 2 * found.count(None) > len(found):
        raise CaslineError(
            "--teacher: most of its tags are not the corpus's. Name one with the same tagset."
        )
    return found


def as_texts(data: Any) -> list[Document]:
    items: list[Any] = [data] if isinstance(data, str | os.PathLike | Document) else list(data)
    if all(isinstance(item, Document) for item in items):
        return items
    return read_documents(paths_of(items), ReadOptions())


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
