"""Reads dependency trees in ParlaMint's TEI: `<link ana="ud-syn:obj" target="#HEAD #TOKEN"/>`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...data.document import Document
from ...data.heads import NO_HEAD, ROOT_RELATION
from .tree import Node

XML_ID = "xml:id"
LINK_GROUP = {"type": "UD-SYN", "targFunc": "head argument"}
"""The attributes of a `linkGrp` that holds a dependency tree."""


class Arc(NamedTuple):
    """A dependency between two tokens, by their indexes. A root is its own head."""

    dependent: int
    head: int
    relation: str
    """As a link spells it; empty if it has none."""


def relation_in_link(relation: str | None) -> str:
    """Returns a relation as a link spells it, which is `nmod_poss` for `nmod:poss`."""
    return re.sub(r"[^\w.-]", "_", relation or "")


def link_groups(root: Node, indexes: Mapping[str | None, int]) -> Iterator[tuple[Node, list[Arc]]]:
    """Yields each `linkGrp` of dependencies with its arcs. `indexes` gives the token of each id."""
    for group in root.elements():
        if group.key == "linkgrp" and LINK_GROUP.items() <= group.attributes.items():
            sentence_id = group.parent.attributes.get(XML_ID) if group.parent else None
            arcs = (_arc(link, indexes, sentence_id) for link in group.elements())
            yield group, [arc for arc in arcs if arc]


def _arc(link: Node, indexes: Mapping[str | None, int], sentence_id: str | None) -> Arc | None:
    """Returns the arc that a `link` stands for, or None if its ends are not tokens."""
    ends = [target.removeprefix("#") for target in link.attributes.get("target", "").split()]
    if len(ends) != 2 or ends[1] not in indexes:
        return None
    relation = link.attributes.get("ana", "").rpartition(":")[2].removeprefix("#")
    is_root = ends[0] == sentence_id or relation == ROOT_RELATION
    head = indexes.get(ends[1] if is_root else ends[0])
    return None if head is None else Arc(indexes[ends[1]], head, relation)


def add_trees(document: Document, root: Node) -> None:
    """Sets the heads and relations of the document's tokens from the tree's link groups."""
    tokens = document.tokens
    if "id" not in tokens.features:
        return
    indexes = {id: index for index, id in enumerate(tokens.column("id").texts())}
    arcs = {arc.dependent: arc for _, linked in link_groups(root, indexes) for arc in linked}
    if arcs:
        ordered = [arcs.get(token, Arc(token, NO_HEAD, "")) for token in range(len(tokens))]
        tokens.put("head", tokens.references([arc.head for arc in ordered]))
        tokens.put("deprel", [arc.relation.replace("_", ":") or None for arc in ordered])
