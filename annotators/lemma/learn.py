"""Learning a dictionary of lemmas, and rules for the words that it lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...pipeline.arrays.index import hash_strings
from ...pipeline.model import Part
from ..learning.spelling import Hints
from ..learning.words import plain
from .compounds import as_spelled, learn_compounds, mark_in
from .edits import Votes
from .lemmas import Lemmas, Tag, group_name, word_class

_MANY_TAGS, _FEW_WORDS = 9, 100
_MOSTLY = 0.85
"""The share of a tag's words that must be their own lemmas, for new words to be taken as such."""


class Entry(NamedTuple):
    word: str
    tag: Tag
    features: str
    lemma: str | None


def learn_lemmas(
    gold: Counter[Entry],
    taught: Counter[Entry],
    hints: Hints,
    outside: Mapping[str, Mapping[str, str]] | None = None,
) -> Part | None:
    """A teacher's entries, with or without lemmas, speak only for words that the corpus lacks.

    `outside` maps, for each universal tag, words from beyond the corpus to their lemmas.
    """
    gold = _as_spelled(gold)
    trusted = _plain(entry for entry, _ in gold.most_common() if entry.lemma)
    corpus_words = {(entry.word.lower(), word_class(entry.tag)) for entry in trusted}
    others = _plain(entry for entry, _ in taught.most_common())
    others = [e for e in others if (e.word.lower(), word_class(e.tag)) not in corpus_words]
    others = _without_inventions(others, {entry.word for entry in (*gold, *taught)}, hints)
    others = _without_stray_capitals(others, trusted)
    entries = trusted + [entry for entry in others if entry.lemma]
    if not entries:
        return None
    frequency: Counter[Tag] = Counter()
    for entry, count in (gold or taught).items():
        frequency[entry.tag] += count
    with_lemmas = dict.fromkeys(entry.tag for entry in entries)
    tags = sorted(with_lemmas, key=lambda tag: -frequency[tag])
    numbers = {tag: number for number, tag in enumerate(tags)}
    known = _known_lemmas(entries, others)
    irregular = {}
    for upos, forms in (outside or {}).items():
        known[upos].update(forms.values())
        irregular[upos] = {word: lemma for word, lemma in forms.items() if word != lemma}
    edits, rules = _votes(entries, numbers).rules()
    part: Part = {
        "tags": tags,
        "edits": edits,
        "rules": rules,
        "known": {kind: "\n".join(sorted(words)) for kind, words in known.items()},
        "irregular": irregular,
        "keeps_marks": _keeps_marks(gold),
        "compounds": learn_compounds((word_class(e.tag), e.word, e.lemma or "") for e in trusted),
        **_dictionaries(trusted, _most_frequent(gold), numbers),
    }
    _add_exceptions(part, entries[len(trusted) :], numbers)
    _share_within_classes(part)
    return part


def _as_spelled(entries: Counter[Entry]) -> Counter[Entry]:
    found: Counter[Entry] = Counter()
    for entry, count in entries.items():
        found[entry._replace(lemma=entry.lemma and as_spelled(entry.word, entry.lemma))] += count
    return found


def _plain(entries: Iterable[Entry]) -> list[Entry]:
    return [e._replace(word=plain(e.word), lemma=e.lemma and plain(e.lemma)) for e in entries]


def _without_inventions(entries: list[Entry], words: set[str], hints: Hints) -> list[Entry]:
    """A teacher's lemma counts only if the texts or the hints know it for a word."""
    lemmas = [entry.lemma or "" for entry in entries]
    is_hinted = (hints.index.find(hash_strings(lemmas)) >= 0).tolist()
    return [
        entry if hinted or entry.lemma in words else entry._replace(lemma=None)
        for entry, hinted in zip(entries, is_hinted)
    ]


def _without_stray_capitals(entries: list[Entry], trusted: list[Entry]) -> list[Entry]:
    """A teacher may keep the capital that starts a sentence, as the corpus does not for verbs."""
    is_lower: dict[str, list[bool]] = defaultdict(list)
    for entry in trusted:
        is_lower[word_class(entry.tag)].append(not (entry.lemma or "").istitle())
    lowered = {kind for kind, own in is_lower.items() if sum(own) > _MOSTLY * len(own)}
    return [
        entry._replace(lemma=None)
        if word_class(entry.tag) in lowered and (entry.lemma or "").istitle()
        else entry
        for entry in entries
    ]


def _keeps_marks(gold: Counter[Entry]) -> bool:
    """Whether a curly quote is its own lemma, or has the straight one for it."""
    marked = [(entry, count) for entry, count in gold.items() if plain(entry.word) != entry.word]
    kept = sum(count for entry, count in marked if entry.lemma == entry.word)
    return kept >= sum(count for entry, count in marked if entry.lemma == plain(entry.word))


def _most_frequent(gold: Counter[Entry]) -> list[Entry]:
    """Whatever their features."""
    merged: Counter[Entry] = Counter()
    for entry, count in gold.items():
        merged[entry._replace(features="")] += count
    return _plain(entry for entry, _ in merged.most_common() if entry.lemma)


def _dictionaries(entries: list[Entry], merged: list[Entry], numbers: dict[Tag, int]) -> Part:
    """Each tag's words, and the few whose lemma also depends on their features."""
    words: list[dict[str, str | None]] = [{} for _ in numbers]
    for entry in merged:
        words[numbers[entry.tag]].setdefault(entry.word, entry.lemma)
    closed = [own for own in words if len(own) < _FEW_WORDS]
    for own in closed:  # too few words to teach what a capital is
        for word in [word for word in own if word.islower()]:
            own.setdefault(word.capitalize(), own[word])
    by_features: dict[str, dict[str, str | None]] = defaultdict(dict)
    for entry in reversed(entries):
        own = by_features[group_name(numbers[entry.tag], entry.features)]
        own[entry.word] = entry.lemma
        if not entry.features or entry.lemma == words[numbers[entry.tag]][entry.word]:
            del own[entry.word]
    return {"words": words, "by_features": {name: own for name, own in by_features.items() if own}}


def _votes(entries: list[Entry], numbers: dict[Tag, int]) -> Votes:
    votes, voted = Votes(), set()
    for word, tag, features, lemma in entries:
        groups = {group_name(numbers[tag], own) for own in ("", features)}
        groups = {group for group in groups if (group, word) not in voted}
        voted |= {(group, word) for group in groups}
        if lemma and not mark_in(word, lemma):
            votes.add(sorted(groups), word, lemma)
    return votes


def _known_lemmas(entries: list[Entry], others: list[Entry]) -> dict[str, set[str]]:
    """With the words that have no lemma but look like one, as a singular noun does."""
    known: dict[str, set[str]] = defaultdict(set)
    is_own: dict[tuple[Tag, str], list[bool]] = defaultdict(list)
    for word, tag, features, lemma in entries:
        assert lemma
        mark = mark_in(word, lemma)
        known[word_class(tag)].add(lemma.rpartition(mark)[2] if mark else lemma)
        is_own[tag, features].append(word.lower() == lemma.lower())
    bare = {key for key, own in is_own.items() if sum(own) > _MOSTLY * len(own) + 1}
    for word, tag, features, lemma in others:
        if not lemma and (tag, features) in bare and word.isalpha():
            known[word_class(tag)].add(word)
    return known


def _add_exceptions(part: Part, entries: list[Entry], numbers: dict[Tag, int]) -> None:
    """Those of a teacher's lemmas that the rules do not find."""
    lemmas, first = Lemmas(part), dict[tuple[int, str], Entry]()
    for entry in entries:
        first.setdefault((numbers[entry.tag], entry.word), entry)
    exceptions = []
    for (number, word), entry in first.items():
        lemma = lemmas.marked(entry.lemma or word, word, number)
        if lemmas.lemma(word, lemmas.group_of(*entry.tag, entry.features)) != lemma:
            exceptions.append((number, word, lemma))
    for number, word, lemma in exceptions:
        part["words"][number][word] = lemma


def _share_within_classes(part: Part) -> None:
    """A tagger often finds a word's class, but not the fine tag that it was seen with."""
    shared = Counter(upos for _, upos in part["tags"])
    for (_, upos), words in zip(part["tags"], part["words"]):
        if shared[upos] > _MANY_TAGS:
            inflected = {w: lemma for w, lemma in words.items() if w != lemma and w.islower()}
            part["irregular"][upos] = inflected | part["irregular"].get(upos, {})
