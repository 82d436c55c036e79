"""Suggestions for a feature of tokens: POS tags, lemmas, morphological features or stems."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ...pipeline import Document, Model
from ...pipeline.data.column import Column
from ..learning.words import Sequences
from ..tag.constraints import allowed_labels
from ..tag.pos import PosTagger
from ..tag.tagger import Tagger
from .corrections import train_token_tagger
from .project_model import ProjectModel
from .served import ServedPipeline
from .target import AllowedLabels, Suggestion, WorkingCopy

Ranking = list[tuple[str, float]]
"""The possible labels of one token with their probabilities, the preferred one first."""


def learn_token_labels(served: ServedPipeline, copies: Sequence[WorkingCopy], role: str) -> Model:
    """Returns counts of the given lemmas, or a tagger for any other feature of tokens."""
    documents = [copy.document for copy in copies]
    if role == "lemma":
        return Model(parts={"corrections": {"lemmas": _count_lemmas(served, documents)}})
    is_supported = all(map(served.supports_language, documents))
    base = served.pos_tagger.tagger if served.pos_tagger and is_supported else None
    return train_token_tagger(documents, role, base)


def _count_lemmas(served: ServedPipeline, documents: Sequence[Document]) -> dict[str, Counter[str]]:
    """Counts each word's given lemmas under the keys `TAG word` and `* word`."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        if pos_tagger := _pos_tagger(served, document):
            pos_tagger.process(document)
        tokens = document.tokens
        tags, lemmas = tokens.column("pos").texts(), tokens.column("lemma").texts()
        for word, tag, lemma in zip(document.words.texts(), tags, lemmas):
            if lemma:
                counts[f"{tag or ''} {word}"][lemma] += 1
                counts[f"* {word}"][lemma] += 1
    return counts


def suggest_token_labels(
    served: ServedPipeline, copy: WorkingCopy, model: ProjectModel, allowed: AllowedLabels
) -> list[Suggestion]:
    """Returns the best allowed label of each token that has none."""
    tokens, role = copy.document.tokens, copy.target.role or ""
    if role == "lemma":
        rankings = _rank_lemmas(served, copy, model.lemmas)
    else:
        rankings = _rank_tags(served, copy, allowed)
        if model.tagger:
            rankings = _with_learned_tags(rankings, model.tagger, served, copy)
    suggestions = []
    rows = zip(tokens.begin.tolist(), tokens.end.tolist(), tokens.column(role).texts(), rankings)
    for begin, end, given, ranking in rows:
        for label, confidence in () if given else ranking:
            if tag := allowed.fit(label):
                suggestions.append(Suggestion(begin, end, tag, confidence))
                break
    return suggestions


def _pos_tagger(served: ServedPipeline, document: Document) -> PosTagger | None:
    """Returns the pipeline's POS tagger, if it has one for the document's language."""
    return served.pos_tagger if served.supports_language(document) else None


def _served_labels(served: ServedPipeline, copy: WorkingCopy) -> list[Ranking]:
    """Returns the one label that the pipeline's steps give each token, if they give any."""
    return [[(label, 1.0)] if label else [] for label in served.token_labels(copy)]


def _rank_tags(served: ServedPipeline, copy: WorkingCopy, allowed: AllowedLabels) -> list[Ranking]:
    """Returns the pipeline's labels. Universal tags replace fine ones if the tagset has those."""
    role, pos_tagger = copy.target.role, _pos_tagger(served, copy.document)
    if role not in ("pos", "upos") or not pos_tagger:
        return _served_labels(served, copy)

    def count_allowed(rankings: list[Ranking]) -> int:
        return sum(bool(ranking and allowed.fit(ranking[0][0])) for ranking in rankings)

    rankings = pos_tagger.lattice(copy.document, role)
    if role == "pos" and count_allowed(rankings) < len(rankings):
        return max(rankings, pos_tagger.lattice(copy.document, "upos"), key=count_allowed)
    return rankings


def _with_learned_tags(
    rankings: list[Ranking], tagger: Tagger, served: ServedPipeline, copy: WorkingCopy
) -> list[Ranking]:
    """Returns the rankings with the annotator's tagger's choice first, where that knows better.

    It does on its own words, and on all if it adapted the served one or has another POS tagset.
    """
    role, sequences = copy.target.role or "", Sequences.of(copy.document)
    label_field, known = int(role == "upos"), tagger.known_words
    constraints = allowed_labels(tagger.labels, {role: copy.document.tokens.column(role)})
    tag_names = Column.of_text([label[label_field] or None for label in tagger.labels])
    chosen = tagger.tag(sequences, constraints)
    confidences = tagger.candidates(sequences, constraints).share(tag_names.codes, chosen)
    # After few examples, a new word may well have a tag that none of them had (Witten and Bell).
    is_known = np.array([word in known for word in sequences.strings()], np.bool_)
    confidences[~is_known] *= len(known) / (len(known) + len(tagger.labels))
    if role in ("pos", "upos"):
        is_adapted = served.pos_tagger and len(known) >= len(served.pos_tagger.known_words)
        served_tags = {tag for ranking in rankings for tag, _ in ranking}
        learned_tags = set(tag_names.distinct())
        # Two tagsets often share a few tags, such as those of punctuation.
        is_other_tagset = len(learned_tags) > 1 and 3 * len(served_tags & learned_tags) < min(
            len(served_tags), len(learned_tags)
        )
        is_known |= bool(is_adapted) or is_other_tagset
    rows = zip(rankings, tag_names.take(chosen).texts(), confidences.tolist(), is_known.tolist())
    return [
        [(tag, confidence), *ranking] if tag and (knows_better or not ranking) else ranking
        for ranking, tag, confidence, knows_better in rows
    ]


def _rank_lemmas(
    served: ServedPipeline, copy: WorkingCopy, corrected: dict[str, dict[str, int]]
) -> list[Ranking]:
    """Returns each token's lemmas, with the probability of the tags that give them.

    The annotator's lemmas of a word, which are counted in `corrected`, replace the pipeline's.
    """
    words, pos_tagger = copy.document.words.texts(), _pos_tagger(served, copy.document)
    lattice = pos_tagger.lattice(copy.document) if pos_tagger else [[] for _ in words]
    lemmatizer = served.lemmatizer if pos_tagger else None
    other_lemmas = [[] for _ in words] if lemmatizer else _served_labels(served, copy)
    rankings = []
    for word, tags, others in zip(words, lattice, other_lemmas):
        votes: dict[str, float] = defaultdict(float)
        best_tag = tags[0][0] if tags else ""
        if counts := corrected.get(f"{best_tag} {word}") or corrected.get(f"* {word}"):
            smoothed_total = sum(counts.values()) + 0.25
            votes.update({lemma: count / smoothed_total for lemma, count in counts.items()})
        elif lemmatizer:
            for tag, probability in tags:
                votes[lemmatizer.lemma_of(word, tag)] += probability
        rankings.append(sorted(votes.items(), key=lambda vote: -vote[1]) or others)
    return rankings
