"""ConText (Harkema et al., 2009): negation, uncertainty and other modifiers of annotations."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, CaslineError, Context, Document, Layer
from ...pipeline.arrays.kernels import Array
from ...pipeline.config.languages import default_language, language_of, name_of
from ...pipeline.config.resources import BUILT_IN
from ...pipeline.errors import suggest
from ..segment.gaps import LINE, gaps_after, layer_offsets, overlapping
from ..segment.tokenizer import WhitespaceTokenizer
from .dictionary import shared_annotator, tokenized
from .rule_based import put_provenance
from .rules import declare, declared, requirement_for
from .spelling import HYPHEN, WordNormalizer, apostrophe_pieces, folded
from .term_files import read_entries
from .terms import PhraseIndex

FEATURES = ("negated", "uncertain", "hypothetical", "historical", "other_person")
ALL = "all"
ACTIONS = (
    "forward",
    "backward",
    "both",
    "next",
    "previous",
    "answer",
    "pseudo",
    "stop",
    "predicate",
    "conjunction",
)
_FIXED_SCOPES = {"next": 3, "previous": 1}
"""The scope, in tokens, of the actions that have a fixed one."""

_SIGN = re.compile(rf"(?<![^\s,;:(])(?:\+|{HYPHEN})(?=[^\W\d_])|\( ?(?:\+|{HYPHEN}) ?\)")
_TEXT_LINE = re.compile(r"[^\r\n]+")
_LINE_STARTS_WITH_PLUS = re.compile(r"(?<![^\r\n])[ \t]*\+[^\W\d_]")
_PARAGRAPH = re.compile(r"(?:[ \t]*+[^\r\n]++(?:\r\n?|\n)?)++|[ \t]+")


class _Trigger(NamedTuple):
    """A trigger phrase in the text: its token range, the feature that it sets, and its scope."""

    first: int
    stop: int
    feature: str
    action: str


class _Scope(NamedTuple):
    """The range of tokens that a trigger holds for, after it or before it."""

    first: int
    stop: int
    trigger: _Trigger


class ContextFinder(Annotator):
    """Detects negation, uncertainty, hypothesis, history and experiencer with ConText."""

    layer: str = Field(description="The layer or type whose annotations get the features.")
    triggers: str | None = Field(
        default=None,
        description="A file of trigger phrases, which override the same built-in ones.",
    )
    built_in: bool = Field(default=True, description="Whether to use the built-in triggers too.")
    reach: int = Field(default=0, ge=0, description="The most tokens in a scope. 0 is no limit.")
    sections: dict[str, str] = Field(
        default={}, description="Labels of sections, and the feature that holds throughout each."
    )

    requires = ("token", "sentence")

    def load(self, context: Context) -> None:
        self._records_provenance = context.provenance
        rules: dict[str, list[tuple[str, str]]] = {}
        for name in self._files(context):
            rules |= _read_triggers(context, name)
        self._rules = [rule for phrase_rules in rules.values() for rule in phrase_rules]
        phrases = [phrase for phrase, phrase_rules in rules.items() for _ in phrase_rules]
        self._normalizer, self._terms = WordNormalizer(folded, apostrophe_pieces), PhraseIndex()
        for document, starts in tokenized(
            phrases, [shared_annotator(context, WhitespaceTokenizer)]
        ):
            self._terms.add(self._normalizer.token_pieces(document.words, document.tokens), starts)
        self._terms.close(np.arange(len(phrases)))
        trigger_features = [feature for feature, _ in self._rules if feature != ALL]
        self._features = list(
            dict.fromkeys([*FEATURES, *trigger_features, *self.sections.values()])
        )
        requires = ["token", "sentence", requirement_for(context, self.layer, "")]
        if self.sections:
            requires.append("section")
        self.set_capabilities(requires=filter(None, requires))
        if declared(context, self.layer) is not None:
            declare(context, self.layer, self._features)

    def feature_types(self) -> dict[str, dict[str, type]]:
        return {self.layer: dict.fromkeys(self._features, bool)}

    def _files(self, context: Context) -> list[str]:
        """Returns the trigger files to read: the built-in one for the language, then the user's."""
        language = name_of(language_of(context.language) or default_language())
        path = BUILT_IN / "triggers" / f"{language.lower()}.tsv"
        files = [str(path)] if self.built_in and path.exists() else []
        if not files and not self.triggers:
            raise CaslineError(
                f"no triggers are built in for {language}. Name yours in 'triggers'."
            )
        return files + ([self.triggers] if self.triggers else [])

    def process(self, document: Document) -> None:
        targets, tokens = document.select(self.layer), document.tokens
        if not len(targets) or not len(tokens):
            return
        first = np.searchsorted(tokens.end, targets.begin, "right").clip(max=len(tokens) - 1)
        last = (np.searchsorted(tokens.begin, targets.end) - 1).clip(first)
        # For each token, the farthest stop of the targets that start there or before.
        covered = np.zeros(len(tokens), np.int64)
        np.maximum.at(covered, first, last + 1)
        covered = np.maximum.accumulate(covered)
        starts = document.sentence_starts()
        # No sentence ends inside a target such as `Hep. B`.
        is_inside = (starts > 0) & (covered[starts - 1] > starts)
        is_inside[is_inside] = [
            document.words[start - 1] == "." for start in starts[is_inside].tolist()
        ]
        starts = starts[~is_inside]
        gaps = gaps_after(
            document.points, tokens.begin, tokens.end, layer_offsets(document, "sentence")
        )
        is_comma = np.array([word == "," for word in document.words.texts()])
        clauses = np.union1d(starts, np.flatnonzero(is_comma | (gaps >= LINE)) + 1)
        triggers = self._triggers(document, starts, gaps, covered)
        for feature in self._features:
            relevant = [trigger for trigger in triggers if trigger.feature in (feature, ALL)]
            relevant += _stops_before_predicates(relevant, clauses)
            after, before = self._scopes(relevant, starts, clauses)
            in_section = self._in_sections(targets, feature)
            holds = _in_any(after, len(tokens))[first] | _in_any(before, len(tokens))[last]
            if self._records_provenance:
                phrases = zip(_phrases(after, tokens)[first], _phrases(before[::-1], tokens)[last])
                causes = [
                    forward or backward or ("(section)" if is_inside else None)
                    for (forward, backward), is_inside in zip(phrases, in_section)
                ]
                is_unset = ~targets.any_column(feature).is_set()
                causes = list(itertools.compress(causes, is_unset))
                put_provenance(targets.take(is_unset), f"{feature}_trigger", causes)
            targets.fill(feature, (holds | in_section).tolist())

    def _triggers(
        self, document: Document, starts: Array, gaps: Array, covered: Array
    ) -> list[_Trigger]:
        """Returns the document's triggers: the longest at each position, which hides the others.

        One inside a target annotation, such as `no known allergies`, is left out. `covered` gives
        for each token the farthest stop of the targets that start at or before it.
        """
        words = document.words
        matches = self._terms.find([self._normalizer.token_pieces(words, document.tokens)], starts)
        signs = _sign_triggers(document) if self.built_in else {}
        candidates = [
            _Trigger(begin, stop, *self._rules[rule])
            for begin, stop, rule in matches.tolist()
            if (begin, stop) not in signs
        ]
        triggers: list[_Trigger] = []
        overlapped: list[_Trigger] = []
        for trigger in sorted(
            [*candidates, *signs.values()], key=lambda candidate: (candidate.first, -candidate.stop)
        ):
            begin, stop, _, action = trigger
            is_clause_end = gaps[stop - 1] >= LINE or words[stop] in (".", ",", ";", ")")
            overlapped = [earlier for earlier in overlapped if earlier.stop > begin]
            is_hidden = any(_hides(earlier, trigger) for earlier in overlapped)
            if not is_hidden and covered[begin] < stop and (action != "answer" or is_clause_end):
                triggers.append(trigger)
                overlapped.append(trigger)
        return triggers

    def _scopes(
        self, triggers: list[_Trigger], starts: Array, clauses: Array
    ) -> tuple[list[_Scope], list[_Scope]]:
        """Returns the scopes that follow their triggers, and those that precede them."""
        stops = [trigger for trigger in triggers if trigger.action == "stop"]
        right_edges = np.union1d(starts, [trigger.first for trigger in stops]).astype(np.int64)
        left_edges = np.union1d(starts, [trigger.stop for trigger in stops]).astype(np.int64)
        after, before = [], []
        for trigger in triggers:
            first, stop, _, action = trigger
            reach = _FIXED_SCOPES.get(action) or self.reach or starts[-1]
            begin = max(left_edges[np.searchsorted(left_edges, first, "right") - 1], first - reach)
            end = min(right_edges[np.searchsorted(right_edges, stop)], stop + reach)
            if action in ("next", "answer"):
                begin = max(begin, clauses[np.searchsorted(clauses, first, "right") - 1])
                end = min(end, clauses[np.searchsorted(clauses, stop)])
            if action in ("forward", "both", "next"):
                after.append(_Scope(stop, end, trigger))
            if action in ("backward", "both", "previous", "answer"):
                before.append(_Scope(begin, first, trigger))
        return after, before

    def _in_sections(self, targets: Layer, feature: str) -> Array:
        """Marks the targets that lie in a section for which `sections` sets this feature."""
        sections = targets.document.select("section")
        labels = sections.column("value").texts()
        implies_feature = [self.sections.get(label) == feature for label in labels]
        spans = np.stack([targets.begin, targets.end], axis=1)
        return overlapping(sections.take(np.array(implies_feature, np.bool_)), spans)


def _hides(earlier: _Trigger, trigger: _Trigger) -> bool:
    """Returns whether a trigger is void because an earlier or longer one overlaps it.

    Only its own feature's triggers hide a stop. So `presents` still ends a history inside
    `presents with`, which ends a negation.
    """
    if (earlier.first, earlier.stop) == (trigger.first, trigger.stop):
        return False
    is_same_feature = earlier.feature == trigger.feature or ALL in (
        earlier.feature,
        trigger.feature,
    )
    return trigger.action != "stop" or is_same_feature


def _in_any(scopes: list[_Scope], size: int) -> Array:
    """Marks which of `size` tokens lie in any of the scopes."""
    changes = np.zeros(size + 1, np.int64)
    for first, stop, _ in scopes:
        changes[first] += 1
        changes[stop] -= 1
    return np.asarray(changes.cumsum() > 0)


def _phrases(scopes: list[_Scope], tokens: Layer) -> Array:
    """Returns for each token the text of the trigger of the last scope that it lies in, or None."""
    phrases = np.full(len(tokens), None)
    for first, stop, trigger in scopes:
        text = tokens.document.text[tokens.begin[trigger.first] : tokens.end[trigger.stop - 1]]
        phrases[first:stop] = " ".join(text.split())
    return phrases


def _sign_triggers(document: Document) -> dict[tuple[int, int], _Trigger]:
    """Returns a trigger for each sign in `-fever, +cough`, keyed by its token range."""
    tokens, triggers = document.tokens, {}
    for begin, end, is_minus in _prefix_signs(document.text):
        first, stop = np.searchsorted(tokens.begin, [begin, end]).tolist()
        if first < stop:
            triggers[first, stop] = _Trigger(first, stop, "negated", "next" if is_minus else "stop")
    return triggers


def _stops_before_predicates(triggers: list[_Trigger], clauses: Array) -> list[_Trigger]:
    """Returns a stop where each clause with its own verb starts: `no fever, cough persists`.

    Another trigger in between, such as `or`, shows that the verb belongs to a longer list.
    """
    stops = []
    for previous, trigger in itertools.pairwise(triggers):
        if trigger.action == "predicate":
            start = int(clauses[np.searchsorted(clauses, trigger.first, "right") - 1])
            if previous.action == "conjunction":
                start = max(start, previous.stop)
            if previous.stop <= start:
                stops.append(_Trigger(start, start, trigger.feature, "stop"))
    return stops


def _read_triggers(context: Context, name: str) -> dict[str, list[tuple[str, str]]]:
    """Reads a trigger file, and returns the (feature, action) pairs of each phrase."""
    phrases, columns = read_entries(context, name, ["feature", "action"])
    rules: dict[str, list[tuple[str, str]]] = {}
    for phrase, feature, action in zip(phrases, columns["feature"], columns["action"]):
        action = (action or "forward").lower()
        if not feature or action not in ACTIONS:
            hint = suggest(action, ACTIONS) if feature else "Write: phrase, feature, action."
            raise CaslineError(f"{context.path(name)}: the line for '{phrase}' is faulty. {hint}")
        for variant in phrase.split("|"):
            rules.setdefault(folded(variant.strip()), []).append((feature.lower(), action))
    return rules


def _prefix_signs(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yields (begin, end, is_minus) for each sign before a finding, as in `-fever, (+) cough`.

    A hyphen may also be a bullet or a dash, and `(-)` may follow its finding. What comes before the
    first sign of a line decides for the whole line.
    """
    for paragraph in _PARAGRAPH.finditer(text) if _SIGN.search(text) else ():
        is_signed_list = bool(_LINE_STARTS_WITH_PLUS.search(text, *paragraph.span()))
        for line in _TEXT_LINE.finditer(text, *paragraph.span()):
            signs = list(_SIGN.finditer(text, *line.span()))
            if not signs:
                continue
            before = text[line.start() : signs[0].start()].strip()
            follows_mark = before.endswith((":", ",", ";"))
            if signs[0][0].startswith("("):
                is_prefix = not before or follows_mark or before.endswith(".")
                # In `fever: (-), cough: (+)` the sign ends its clause.
                is_prefix &= bool(re.match(r" ?\w", text[signs[0].end() : line.end()]))
            elif before:
                is_prefix = follows_mark or any("+" in sign[0] for sign in signs)
            else:
                is_prefix = len(signs) > 1 or is_signed_list
            for sign in signs if is_prefix else ():
                yield *sign.span(), "+" not in sign[0]
