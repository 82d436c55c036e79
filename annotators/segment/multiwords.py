"""Multiword tokens: tokens that stand for several syntactic words, as `zum` does for `zu dem`."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.index import hash_strings
from ...pipeline.arrays.kernels import Array, GrowingArray, kernel
from ...pipeline.arrays.strings import Strings, vocabulary
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import word_offsets
from ...pipeline.model import Part
from ..learning.known_words import KnownStrings
from ..learning.loglinear import LogLinear, combine_hashes
from ..learning.words import dehyphenate
from .affixes import Affixes, AffixIndex, Expansion, hash_features, spelling_features
from .enclitics import EncliticRules
from .gaps import layer_offsets
from .rules import fold_case, has_unusual_character
from .splits import Splits, intern_spans

MAX_EXPANSIONS = 4
INNER_FEATURES = ("value", "lemma", "upos", "pos", "morph")
_APOSTROPHES = tuple(map(ord, "'’´`"))
_IS_LETTER = np.char.isalpha(np.arange(0x10000, dtype=np.uint32).view("U1"))
_IS_LETTER[0x300:0x370] = True  # combining accents
_OFFSETS = np.arange(-2, 2)


def word_hashes(tags: dict[str, str], words: list[str]) -> Array:
    """Returns a row for each word: the hashes of its lower case, its suffix and its usual tag."""
    strings: list[str] = []
    for word in words:
        folded = fold_case(word if word.isascii() else dehyphenate(word))
        strings += folded, folded[-2:], tags.get(folded) or folded[-2:]
    return hash_strings(strings).reshape(-1, 3)


def neighbours(size: int, rows: Array, zone_starts: Sequence[int] | Array = ()) -> Array:
    """Returns, for each of `size` tokens at `rows`, the rows from two before it to one after it.

    They stop at the edges of the token's zone.
    """
    starts = np.concatenate([[0], zone_starts, [size]]).astype(np.int64)
    zones = starts.searchsorted(rows, "right")[:, None]
    return np.asarray(
        np.minimum(np.maximum(rows[:, None] + _OFFSETS, starts[zones - 1]), starts[zones] - 1)
    )


def context_features(hashes: Array) -> Array:
    """Returns the features for choosing among expansions, from the `word_hashes` of `neighbours`.

    French `des`, for one, is either an article or `de les`. Model files hold these hashes.
    """
    (second_word, _, second_tag), before, (token, _, _), after = hashes.transpose(1, 2, 0)
    word_before, ending_before, tag_before = before
    tag_pairs = combine_hashes(tag_before, np.array([second_tag, after[2]]))
    properties = np.array([token, *before, *after, *tag_pairs, second_word])
    of_token = combine_hashes(token, properties, np.arange(len(properties))[:, None])
    shared = combine_hashes(
        np.array([tag_before, word_before, ending_before]), np.arange(100, 103)[:, None]
    )
    return np.concatenate([of_token, shared]).T


class MultiwordSplitter:
    """Expands multiword tokens: known ones as in the corpus, others by rules or a classifier."""

    def __init__(
        self,
        part: Part,
        enclitics: EncliticRules,
        cache_key: str | None,
        known_words: Callable[[], list[str]],
    ) -> None:
        """The expansions of the `known_words` are kept in the user's cache, under `cache_key`."""
        self._enclitics = enclitics
        self._expansions: dict[str, list[Expansion]] = part["readings"]
        self._tags: dict[str, str] = part["tags"]
        self._inner: dict[str, list[list[str | None]]] = part["inner"]
        self._affixes = AffixIndex([Affixes(*fields) for fields in part["affixes"]])
        self._is_productive = bool(part["affixes"] or enclitics.suffixes)
        self._by_spelling = LogLinear.load(part, "spelling")
        self._by_context = LogLinear.load(part, "context")
        self._known = KnownStrings(
            "expansions",
            cache_key,
            lambda: (known_words(), np.zeros(len(known_words()), np.int64)),
            lambda tokens, _: self._as_lines(tokens),
        )

    def expansions(self, tokens: list[str]) -> dict[int, list[Expansion]]:
        """Returns the possible expansions of the tokens that have any, by their index."""
        stored, unknown = self._known.look_up(tokens, np.zeros(len(tokens), np.int64))
        computed = self._expand([tokens[number] for number in unknown])
        expansions = {unknown[number]: choices for number, choices in computed.items()}
        for number, lines in enumerate(stored):
            if lines:
                expansions[number] = [line.split("\t") for line in lines.split("\n")]
        return expansions

    def _as_lines(self, tokens: list[str]) -> list[str]:
        """Returns each token's expansions as lines of tab-separated words, to be stored."""
        expansions = self._expand(tokens)
        return ["\n".join(map("\t".join, expansions.get(n, ()))) for n in range(len(tokens))]

    def _expand(self, tokens: list[str]) -> dict[int, list[Expansion]]:
        """Computes the `expansions` of tokens, by the corpus, the rules and the classifier."""
        expansions: dict[int, list[Expansion]] = {}
        doubtful: list[tuple[int, str, Affixes]] = []
        listed, known, tags = self._enclitics.listed, self._expansions, self._tags
        for number, written in enumerate(tokens):
            if not written.isascii() and has_unusual_character(written):
                written = dehyphenate(written)
            token = fold_case(written)
            if token in listed and not written.isupper():
                expansions[number] = [listed[token]]
            elif token in known:
                expansions[number] = known[token]
            elif token[1:2] == "'" and token.replace("'", "") in known:
                expansions[number] = known[token.replace("'", "")]  # the older Portuguese `n'um`
            elif token in tags or not self._is_productive:
                continue
            elif by_rule := self._enclitics.expansion(written):
                expansions[number] = [by_rule]
            else:
                doubtful += [(number, written, affixes) for affixes in self._affixes.fitting(token)]
        return expansions | self._classify(doubtful) if doubtful else expansions

    def _classify(self, doubtful: list[tuple[int, str, Affixes]]) -> dict[int, list[Expansion]]:
        """Returns each numbered token's likeliest expansion, if the classifier accepts any."""
        features = [
            spelling_features(
                written, affixes, self._tags.get(affixes.host(fold_case(written)), "")
            )
            for _, written, affixes in doubtful
        ]
        scores = self._by_spelling.scores(hash_features(features))
        odds = scores[:, 1] - scores[:, 0]
        expansions: dict[int, list[Expansion]] = {}
        for row in np.argsort(-odds, kind="stable")[: np.count_nonzero(odds > 0)].tolist():
            number, written, affixes = doubtful[row]
            token = fold_case(written)
            if not self._enclitics.rules_out(token, affixes.host(token)):
                expansions.setdefault(number, [affixes.expansion(token)])
        return expansions

    def add_tokens(self, document: Document, spans: Array) -> None:
        """Adds the spans to the document as tokens, splitting each multiword token into
        its words.
        """
        strings = vocabulary("words")
        codes = intern_spans(strings, document, spans)
        word_spans = strings.memo(self, _WordSpans)
        counts, firsts = strings.arrays(
            word_spans, lambda new: word_spans.extend(new, self.expansions(new))
        )
        rows = counts[codes].nonzero()[0]
        if not len(rows):
            document.add("token", spans)
            return
        chosen, choices = firsts[codes[rows]], counts[codes[rows]]
        if len(ambiguous := (choices > 1).nonzero()[0]):
            zone_starts = spans[:, 0].searchsorted(layer_offsets(document))
            near = codes[neighbours(len(codes), rows[ambiguous], zone_starts)]
            distinct, numbers = np.unique(near, return_inverse=True)
            hashes = word_hashes(self._tags, [strings.values[code] for code in distinct.tolist()])
            features = context_features(hashes[numbers.reshape(near.shape)])
            chosen[ambiguous] += self._choose(features, choices[ambiguous])
        is_too_short = word_spans.is_too_short.array[chosen]
        if is_too_short.any():
            self._add_inner_words(document, spans[rows[is_too_short]])
            rows, chosen = rows[~is_too_short], chosen[~is_too_short]
        word_spans.add_words(document, spans, rows, chosen)

    def _choose(self, features: Array, choices: Array) -> Array:
        """Returns the index of each ambiguous token's best expansion; token n has `choices[n]`."""
        scores = self._by_context.scores(features)
        scores[np.arange(MAX_EXPANSIONS) >= choices[:, None]] = -np.inf
        return np.asarray(scores.argmax(axis=1))

    def _add_inner_words(self, document: Document, spans: Array) -> None:
        """Adds `inner_word` annotations for tokens that have more words than letters, such as `à`.

        Their words cannot be tokens, because INCEpTION refuses tokens that overlap.
        """
        inner_words = [
            ((begin, end), word)
            for begin, end in spans.tolist()
            for word in self._inner.get(fold_case(document.text[begin:end]), ())
        ]
        columns = zip(INNER_FEATURES, zip(*(word for _, word in inner_words)))
        features = {name: list(values) for name, values in columns if any(values)}
        document.add("inner_word", [span for span, _ in inner_words], **features)


class _WordSpans:
    """A cache of the offsets and forms of the words in each expansion of a vocabulary's tokens."""

    def __init__(self) -> None:
        self.is_too_short = GrowingArray(np.zeros(0, np.bool_))
        self._words = Splits(width=3)
        """A begin, an end, and the code of the form if the letters there do not spell it."""
        self._forms = Strings()

    def extend(
        self, tokens: list[str], expansions: dict[int, list[Expansion]]
    ) -> tuple[Array, Array]:
        """Caches the tokens' expansions, and returns how many each has and the index of
        its first.
        """
        counts, firsts = np.zeros(len(tokens), np.int8), np.zeros(len(tokens), np.int64)
        splits: list[list[tuple[int, int, int]]] = []
        is_too_short = []
        for number, choices in expansions.items():
            token = tokens[number]
            counts[number], firsts[number] = len(choices), len(self._words) + len(splits)
            for expansion in choices:
                splits.append(list(self._divide(token, _cased_like(token, expansion))))
                is_too_short.append(len(expansion) > len(token))
        if splits:
            self._words.extend(splits)
            self.is_too_short.extend(np.array(is_too_short))
        return counts, firsts

    def _divide(self, token: str, forms: Expansion) -> Iterator[tuple[int, int, int]]:
        """Divides the token's characters among its words, and yields the row of each."""
        for form, (begin, end) in zip(forms, word_offsets(token, forms)):
            if token[begin:end] == form:
                yield begin, end, -1
            else:
                self._forms.values.append(form)
                yield begin, end, len(self._forms.values) - 1

    def add_words(self, document: Document, spans: Array, rows: Array, chosen: Array) -> None:
        """Adds the spans as tokens, with those at `rows` split into their `chosen` expansions."""
        words = self._words.apply(spans, rows, chosen)
        tokens, forms = words[:, :2], words[:, 2].copy()
        features = {"form": Column(forms, self._forms)} if (forms >= 0).any() else {}
        document.add("token", tokens, **features)
        add_multiwords(document, spans[rows[self._words.sizes(chosen) > 1]])


def _cased_like(token: str, expansion: Expansion) -> Expansion:
    """Returns the words of an expansion, capitalized as the token is."""
    if len(expansion) == 1:
        return [token]
    if token.isupper() and len(token) > 1:
        return [word.upper() for word in expansion]
    first, *others = expansion
    if fold_case(token).startswith(first):
        return [token[: len(first)], *others]
    return [first.capitalize() if token[0].isupper() else first, *others]


def add_multiwords(document: Document, spans: Array) -> None:
    """Adds a `multiword` annotation for each span, with its text as the value."""
    if not len(spans):
        return
    strings = vocabulary("words")
    texts = Column(intern_spans(strings, document, spans), strings)
    document.add("multiword", spans, value=texts)


def clitic_group_spans(document: Document, spans: Array) -> Array:
    """Returns the spans of the written words that the rules split into tokens, such as `don't`."""
    return _touching_words(document.points, spans, layer_offsets(document, "sentence"), _IS_LETTER)


@kernel
def _touching_words(points: Array, spans: Array, cuts: Array, is_letter: Array) -> Array:
    """Returns the spans of the runs of tokens that at most an apostrophe parts, and no cut."""
    groups, count, cut = np.empty((len(spans) // 2, 2), np.int32), 0, 0
    for row in range(len(spans) - 1):
        edge, end = spans[row, 1], spans[row + 1, 1]
        if spans[row + 1, 0] != edge:
            continue
        after = edge + 1 if points[edge] in _APOSTROPHES and end - edge > 1 else edge
        if is_letter[min(points[after], 0xFFFF)] and is_letter[min(points[edge - 1], 0xFFFF)]:
            while cut < len(cuts) and cuts[cut] < edge:
                cut += 1
            if cut < len(cuts) and cuts[cut] == edge:
                continue
            if not count or groups[count - 1, 1] != edge:
                groups[count, 0] = spans[row, 0]
                count += 1
            groups[count - 1, 1] = end
    return groups[:count].copy()
