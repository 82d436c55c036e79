"""Writes brat standoff, with only the ids, labels and references that brat accepts."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...cas.output import Output
from ...data.annotation import Annotation
from ...data.column import as_text
from ...data.document import Document
from ...data.heads import ROOT_RELATION, head_indexes
from ...data.layer import Layer
from ...data.roles import SEGMENTS, ZONES, is_shown
from ..base import loss_notes
from ..tokens import relation_ends
from .syntax import FRAGMENTS, LAYERS, fragments_of, parse_offsets

_LETTERS = {layer: letter for letter, layer in reversed(LAYERS.items())}
_REFERENCES = {"event": "trigger", "equivalence": "members"}
_ENTRY_FEATURES = ("id", "value", "fragments", "roles")
_ID = re.compile(r"[A-Z#][A-Za-z]*[0-9][^\s:]*")
_DATABASE_KEY = re.compile(r"\S+:\S+")


class _OutputLayer(NamedTuple):
    """A layer, and how its annotations are written."""

    name: str
    layer: Layer
    letter: str
    """The start of its ids, which says what kind of entry each is."""
    ends: tuple[str, ...]
    """For relations, the features that lead from and to."""


def _on_one_line(text: object) -> str:
    return " ".join(as_text(text).split())


def _output_layer(name: str, layer: Layer) -> _OutputLayer:
    """Decides whether a layer is written as entities, relations or another kind of brat entry."""
    if _REFERENCES.get(name, "target") in layer.features and name in _LETTERS:
        return _OutputLayer(name, layer, _LETTERS[name], ())
    ends = relation_ends(layer) or ()
    return _OutputLayer(name, layer, "R" if ends else "T", ends)


def _targets(annotation: Annotation, source: _OutputLayer) -> list[Any]:
    """Returns what an annotation's entry refers to, with None for a reference that is not set."""
    if source.letter in "TR":
        return [annotation[end] for end in source.ends]
    if source.letter == "E":
        return [annotation["trigger"], *(annotation["arguments"] or ())]
    if source.letter == "*":
        return list(annotation["members"] or [None])
    return [annotation["target"]]


def _is_valid_id(id: str, annotation: Annotation, letter: str) -> bool:
    """Returns whether brat accepts this id for an entry of the kind that `letter` stands for."""
    is_old_attribute = id.startswith("M")  # brat takes no value after one of these
    if is_old_attribute and annotation["value"]:
        return False
    return bool(_ID.fullmatch(id)) and LAYERS.get(id[0]) == LAYERS[letter] and letter != "*"


def write_brat(document: Document) -> Output:
    """Serializes a document as an `.ann` file, with its text as the companion file."""
    writer = _Writer(document)
    text = "".join(f"{line}\n" for line in (*writer.lines(), *writer.tree_lines()))
    notes = [*loss_notes(document, "brat", writer.held), *sorted(writer.notes)]
    companion = document.text.encode(errors="replace")
    return Output([text.encode(errors="replace")], notes=notes, companion=companion)


class _Writer:
    """Assigns brat ids to a document's annotations, and formats their lines."""

    def __init__(self, document: Document) -> None:
        self.document, self.text, self.notes = document, document.text, set[str]()
        self.sources = [
            _output_layer(name, layer)
            for name, layer in document.layers.items()
            if is_shown(name) and name not in (*SEGMENTS, *ZONES) and layer.tables[0].has_offsets
        ]
        self.held = {source.name for source in self.sources}
        self._existing_ids = {
            id for source in self.sources for id in source.layer.column("id").texts()
        }
        self._counters = {letter: itertools.count(1) for letter in LAYERS}
        self.ids: dict[Any, str] = {}
        self._assign_ids()
        self._drop_dangling()

    def _assign_ids(self) -> None:
        """Gives every annotation an id: the one that it has, if brat accepts that."""
        used: set[str] = set()
        for _, layer, letter, _ in self.sources:
            for annotation, id in zip(layer, layer.column("id").texts()):
                is_usable = id and id not in used and _is_valid_id(id, annotation, letter)
                self.ids[annotation] = id if id and is_usable else self._new_id(letter)
                used.add(self.ids[annotation])

    def _new_id(self, letter: str) -> str:
        """Returns the next unused id that starts with this letter, such as `T7`."""
        ids = (f"{letter}{number}" for number in self._counters[letter])
        return "*" if letter == "*" else next(id for id in ids if id not in self._existing_ids)

    def _drop_dangling(self) -> None:
        """Leaves out each annotation that refers, directly or not, to one that is not written."""
        referrers, dangling = defaultdict(list), []
        for source in self.sources:
            for annotation in source.layer:
                for target in _targets(annotation, source):
                    if isinstance(target, Annotation) and self.ids.get(target, "*") != "*":
                        referrers[target].append(annotation)
                    else:
                        dangling.append(annotation)
        count = len(self.ids)
        while dangling:
            if self.ids.pop(annotation := dangling.pop(), None):
                dangling += referrers[annotation]
        if dropped := count - len(self.ids):
            self.notes.add(f"{dropped} relation(s) lead to what brat cannot hold, and are left out")

    def _label(self, value: object) -> str:
        """Returns a value as a brat label, with `_` for spaces and colons, and notes any change."""
        word, changes = re.subn(r"[\s:]+", "_", as_text(value).strip())
        if changes:
            self.notes.add("brat cannot hold a space or a colon in a label, so they became '_'")
        return word or "_"

    def lines(self) -> Iterator[str]:
        """Yields the lines of the `.ann` file, and records in `held` which features are written."""
        for source in self.sources:
            takes_attributes, scalars = source.letter in "TR", source.layer.scalar_features
            written = (
                (*scalars, "roles", *source.ends) if takes_attributes else source.layer.features
            )
            self.held |= {f"{source.name}:{feature}" for feature in written}
            attribute_features = [
                name for name in scalars if takes_attributes and name not in _ENTRY_FEATURES
            ]
            for annotation in source.layer:
                if annotation in self.ids:
                    yield f"{self.ids[annotation]}\t{self._entry(annotation, source)}"
                    yield from self._attributes(annotation, attribute_features)

    def tree_lines(self) -> Iterator[str]:
        """Yields the dependency trees: an entity for each token, and a relation for each arc.

        A token's label is its POS tag, and a root has the attribute `root`.
        """
        heads = head_indexes(self.document).tolist()
        dependents = [token for token, head in enumerate(heads) if head >= 0]
        if not dependents:
            return
        self.held |= {"token", "head", "deprel", "upos", "form"}
        tokens, ids = self.document.tokens, {}
        upos, pos, relations = (tokens.column(name).texts() for name in ("upos", "pos", "deprel"))
        for token in sorted({*dependents, *(heads[token] for token in dependents)}):
            ids[token], label = self._new_id("T"), upos[token] or pos[token] or "Token"
            yield f"{ids[token]}\t{self._label(label)} {self._extent(tokens[token])}"
        for token in dependents:
            if heads[token] == token:
                yield f"{self._new_id('A')}\t{ROOT_RELATION} {ids[token]}"
            else:
                arguments = f"Arg1:{ids[heads[token]]} Arg2:{ids[token]}"
                yield f"{self._new_id('R')}\t{self._label(relations[token] or 'dep')} {arguments}"

    def _attributes(self, annotation: Annotation, features: list[str]) -> Iterator[str]:
        """Yields an attribute line for each of these features that is set on the annotation."""
        for feature in features:
            value = annotation[feature]
            if value is not None and value is not False and value != "":
                rest = "" if value is True else f" {self._label(value)}"
                yield f"{self._new_id('A')}\t{self._label(feature)} {self.ids[annotation]}{rest}"

    def _entry(self, annotation: Annotation, source: _OutputLayer) -> str:
        """Returns an annotation's line, after its id."""
        value, letter = annotation["value"], source.letter
        targets = [self.ids[target] for target in _targets(annotation, source)]
        if letter in "AN#":
            prefix = f"{self._label(annotation['name'])} {targets[0]}"
            text = "" if value is None else _on_one_line(value)
            if letter == "N":
                label = _on_one_line(annotation["label"] or "")
                return f"{prefix} {self._database_key(text)}\t{label}"
            return f"{prefix}\t{text}" if letter == "#" else f"{prefix} {text}".rstrip()
        kind = self._label(source.name.rpartition(".")[2] if value is None else value)
        if letter == "T":
            return f"{kind} {self._extent(annotation)}"
        if letter == "*":
            return " ".join([kind, *targets])
        prefix, arguments = (
            (kind, targets) if letter == "R" else (f"{kind}:{targets[0]}", targets[1:])
        )
        roles = self._roles(annotation, source, len(arguments))
        return " ".join([prefix, *map(":".join, zip(roles, arguments))])

    def _extent(self, entity: Annotation) -> str:
        """Returns an entity's offsets, and the text that brat checks against them."""
        spans, stored = [(entity.begin, entity.end)], entity["fragments"]
        if isinstance(stored, str) and FRAGMENTS.fullmatch(stored):
            pieces = sorted(parse_offsets(stored))
            edges = [entity.begin, *itertools.chain(*pieces), entity.end]
            spans = pieces if edges == sorted(edges) else spans  # brat refuses any that overlap
        fragments = fragments_of(self.text, spans)
        quoted = " ".join(self.text[begin:end] for begin, end in parse_offsets(fragments))
        return f"{fragments}\t{quoted}"

    def _roles(self, annotation: Annotation, source: _OutputLayer, count: int) -> list[str]:
        """Returns a role for each argument of a relation or an event."""
        is_named = source.ends and source.ends[0].lower() != "governor"
        given = annotation["roles"] or (source.ends if is_named else ())
        roles = [self._label(role) for role in given[:count]]
        roles += [f"Arg{number + 1}" for number in range(len(roles), count)]
        if source.letter == "R" and roles[0] == roles[1]:  # brat refuses that
            return [f"{roles[0]}1", f"{roles[1]}2"]
        return roles

    def _database_key(self, value: str) -> str:
        """Returns a normalization's value as `database:key`, the only form that brat reads."""
        if _DATABASE_KEY.fullmatch(value):
            return value
        self.notes.add("brat needs a normalization as 'database:key', so '_' is the database")
        return f"_:{self._label(value)}"
