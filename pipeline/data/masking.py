"""Carrying an edit of the text over to the values that repeat its words, such as lemmas.

Someone who masks a name expects it nowhere in the output, so this errs towards replacing.
"""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays.kernels import Array, code_points
from .column import Column
from .references import ReferenceArrays, References
from .table import Table

if TYPE_CHECKING:
    from .document import Document

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which a name touches its neighbours or its particles."""
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_WORD = re.compile(rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_SHORTEST_WORD, _SHORTEST_NUMBER, _SHORTEST_UNSPACED = 3, 4, 2
"""Away from the edit, a shorter match is more likely chance than a mention."""

_SPELLINGS = ("form", "lemma", "stem")
_LABELS = {
    *("pos", "upos", "morph", "deprel", "deps", "alternatives", "candidates"),
    *("PosValue", "coarseValue", "DependencyType", "flavor", "language", "key"),
    *("name:value", "chunk:value", "enhanced:value", "empty_edge:value", "element:name"),
}
"""Features, or `layer:feature`, whose values come from a tagset and never from the text."""
_CONLLU_SYNTAX = re.compile(
    r"(^# ?(?:text|sent_id|newpar|newdoc)$|^#[\w ]+=|\bSpaces?[A-Z]\w+=[^|]*|\w+=)", re.M
)
_RESPELLING = re.compile(r"(L?Translit|Gloss|CorrectForm|MSeg|MGloss|Orig\w*)=")
"""The items of CoNLL-U's MISC that give a word in another spelling."""


class Replacements:
    """Words with their replacements, matched exactly or in any letter case."""

    def __init__(self) -> None:
        self.exact: dict[str, str] = {}
        self.any_case: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self.exact or self.any_case)

    def apply(self, text: str) -> str:
        """Returns the text with the words replaced. Its length stays the same."""
        if self._pattern is None:
            unspaced = sorted(filter(_UNSPACED_RUN.match, self.any_case), key=len, reverse=True)
            self._pattern = re.compile("|".join([*unspaced, _WORD.pattern]))
        return self._pattern.sub(self._replacement, text) if self else text

    def _replacement(self, match: re.Match[str]) -> str:
        """Returns a matched word's replacement, padded or cut to the word's length, or the word
        itself.
        """
        word = match[0]
        new = self.exact.get(word) or self.any_case.get(word.lower(), word)
        return new.ljust(len(word), new[-1])[: len(word)]

    def extend(self, later: "Replacements", text: str) -> None:
        """Adds a later edit's words, and forgets those that are back in its text."""
        words = set(_WORD.findall(text))
        lowered = set(map(str.lower, words))
        self.exact = {k: later.apply(v) for k, v in self.exact.items() if k not in words}
        self.any_case = {
            old: later.apply(new)
            for old, new in self.any_case.items()
            if old not in (text if _UNSPACED_RUN.match(old) else lowered)
        }
        self.exact |= later.exact
        self.any_case |= later.any_case
        self._pattern = None


class TextEdit:
    """The words in which two texts of equal length differ, other than by letter case."""

    def __init__(self, old: str, new: str) -> None:
        self.old, self.new = old, new
        spans = sorted(self._changed_words())
        self._begin, self._end = np.array(spans, np.int64).reshape(-1, 2).T
        self.changed = Replacements()
        """All the changed words, for the annotations that overlap one."""
        self.with_stems = Replacements()
        """The changed words and their prefixes, for the annotations of a single word."""
        self.vanished = Replacements()
        """The changed words that the new text has nowhere, for everything else."""
        remaining = set(_WORD.findall(new))
        lowered = set(map(str.lower, remaining))
        for word, replacement in {old[begin:end]: new[begin:end] for begin, end in spans}.items():
            key = word.lower()
            self.changed.any_case[key] = replacement
            for length in range(_SHORTEST_WORD, min(len(key), 40)):
                self.with_stems.any_case[key[:length]] = replacement
            if _UNSPACED_RUN.match(word):
                if len(word) >= _SHORTEST_UNSPACED and word not in new:
                    self.vanished.any_case[word] = replacement
            elif len(word) >= (_SHORTEST_NUMBER if word.isdigit() else _SHORTEST_WORD):
                if key not in lowered:
                    self.vanished.any_case[key] = replacement
                elif word not in remaining:
                    self.vanished.exact[word] = replacement
        self.with_stems.any_case |= self.changed.any_case

    def _changed_words(self) -> Iterator[tuple[int, int]]:
        """Yields the span of each changed word, or changed run in a script without spaces."""
        old, new = self.old, self.new
        for word in _WORD.finditer(old):
            if word[0].lower() != new[word.start() : word.end()].lower():
                yield word.span()
        if _UNSPACED_RUN.search(old):
            differs = code_points(old) != code_points(new)
            edges = np.flatnonzero(np.diff(differs, prepend=False, append=False))
            for begin, end in edges.reshape(-1, 2).tolist():
                yield from (run.span() for run in _UNSPACED_RUN.finditer(old, begin, end))

    def overlaps(self, table: Table) -> Array:
        """Returns for each row whether it covers part of a changed word."""
        first = np.searchsorted(self._end, table.begin, "right")
        return np.asarray(first < np.searchsorted(self._begin, table.end))


def carry_over(edit: TextEdit, document: "Document") -> None:
    """Replaces the edit's words in all the views of a document, and notes where."""
    places = []
    for view in map(document.view, document.views):
        if view.source:
            view.source.load("uima.cas.TOP")
        if view is not document and (text := edit.vanished.apply(view.text)) != view.text:
            places.append(f"the view '{view.source.name if view.source else ''}'")
            view_edit = TextEdit(view.text, text)
            view.load_text(text)
            places += _edit_layers(view_edit, view, is_edited=True)
        places += _edit_layers(edit, view, is_edited=view is document)
        for key, value in view.metadata.items():
            if (text := edit.vanished.apply(str(value))) != str(value):
                view.metadata[key] = text
                places.append(f"the metadata '{key}'")
        if (name := edit.vanished.apply(view.name)) != view.name:
            view.name = name
            places.append("the document's name")
        view.replaced_words.extend(edit.vanished, view.text)
    if places:
        listed = ", ".join(dict.fromkeys(places))
        document.notes.append(f"the words that were edited in the text also changed in: {listed}")


def _edit_layers(edit: TextEdit, view: "Document", is_edited: bool) -> Iterator[str]:
    """Applies a text edit to the string features of a view, and yields each changed one's name.

    `is_edited` says whether the edit's offsets are in this view.
    """
    for owner in list(view.tables.values()):
        overlaps = edit.overlaps(owner) & is_edited
        for table in (owner, *owner.attachments.values()):
            declared = view.schema.features(view.type_of(table))
            for name in table.feature_names():
                feature = f"{table.name.rpartition('.')[2]}:{name}"
                is_label = name in _LABELS or feature in _LABELS
                if name in declared and view.schema.describe(declared[name].range).allowed:
                    is_label = True
                if table.locate(name)[0] is not table or is_label or name == "head":
                    continue
                if _edit_feature(edit, table, name, overlaps):
                    yield feature


def _edit_feature(edit: TextEdit, table: Table, name: str, overlaps: Array) -> bool:
    """Applies a text edit to one feature's values, and returns whether any changed.

    `overlaps` marks the rows that cover a changed word.
    """
    column = table.column(name)
    if isinstance(column, References | ReferenceArrays):
        return False
    if isinstance(column, Column) and column.kind is not str:
        return False
    edited, elsewhere = {}, dict[str, Any]()
    for row, (value, is_near) in enumerate(zip(column.values(), overlaps.tolist())):
        if isinstance(value, list):
            words = edit.changed if is_near else edit.vanished
            new: Any = [words.apply(item) if isinstance(item, str) else item for item in value]
        elif not isinstance(value, str):
            continue
        elif is_near:
            new = _edited_value(edit, table, row, name, value)
        else:
            if value not in elsewhere:
                elsewhere[value] = _replaced(edit.vanished.apply, name, value)
            new = elsewhere[value]
        if new != value:
            edited[row] = new
    for row, new in edited.items():
        table.set(name, row, new)
    if edited:
        table.masked.setdefault(name, set()).update(edited)
    return bool(edited)


def _edited_value(edit: TextEdit, table: Table, row: int, name: str, value: str) -> str | None:
    """Returns the new value for an annotation that overlaps a changed word."""
    span = slice(table.begin[row], table.end[row])
    is_one_word = span.stop - span.start < 100 and len(edit.old[span].split()) == 1
    if is_one_word and value.lower() == edit.old[span].lower():
        return edit.new[span]
    if table.name in ("token", "inner_word") and name in _SPELLINGS:
        # `go` would give away `went`, and we cannot know the new word's lemma.
        return value if value.lower() == edit.new[span].lower() else None
    if name == "misc":
        value = "|".join(item for item in value.split("|") if not _RESPELLING.match(item))
    words = edit.with_stems if is_one_word else edit.changed
    return _replaced(lambda text: edit.vanished.apply(words.apply(text)), name, value) or None


def _replaced(replace: Callable[[str], str], feature: str, value: str) -> str:
    """Applies `replace` to a feature value, sparing the keys in CoNLL-U's comments and MISC."""
    if feature not in ("misc", "comments"):
        return replace(value)
    parts = _CONLLU_SYNTAX.split(value)
    parts[::2] = map(replace, parts[::2])
    return "".join(parts)
