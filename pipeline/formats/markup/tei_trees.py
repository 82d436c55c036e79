"""Writes dependency trees into TEI that has its tokens, as ParlaMint does: a `linkGrp` in `s`."""

import itertools
from collections.abc import Iterator

import numpy as np

from ...arrays.characters import NOT_XML
from ...arrays.kernels import Array, code_points, starts_of
from ...data.document import Document
from ...data.heads import head_indexes
from ...files.xml import escape
from ..tokens import sentence_rows
from .annotating import extract_text, join_parts, trim_leading_space, words_of_multiword
from .links import LINK_GROUP, XML_ID, Arc, link_groups, relation_in_link
from .profile import Profile
from .tei_changes import Replacement
from .tree import MarkupParser, Node

_SPACE = ord(" ")


def _letters(text: str) -> tuple[str, Array]:
    """Returns a text without its white space, and for each offset the letters before it."""
    spaced = NOT_XML.sub(" ", text)
    for space in {character for character in set(spaced) if character.isspace()}:
        spaced = spaced.replace(space, " ")
    return spaced.replace(" ", ""), starts_of(code_points(spaced) != _SPACE)


def _token_nodes(document: Document, root: Node, profile: Profile) -> dict[int, Node]:
    """Returns the element of each token that has one, by the token's index.

    The file's white space may differ from the document's, so places are counted in letters.
    """
    extracted = extract_text(root, profile)
    (file_letters, file_places), (letters, places) = map(_letters, (extracted.text, document.text))
    if file_letters != letters:
        return {}
    begins, nodes = places[document.tokens.begin], dict[int, Node]()
    for span in join_parts(trim_leading_space(extracted.tokens, extracted.text)):
        first = int(np.searchsorted(begins, file_places[span.begin]))
        if first < len(begins) and begins[first] == file_places[span.begin]:
            words = words_of_multiword(span.node)
            nodes.update(enumerate(words if words[1:] else [span.node], first))
    return nodes


def _sentence_around(node: Node | None) -> Node | None:
    """Returns the nearest `s` element that holds this one, or None."""
    while node and node.key != "s":
        node = node.parent
    return node


class TreeWriter:
    """Computes the changes that make a TEI file's links say what a document's heads say."""

    def __init__(self, document: Document, source: str, profile: Profile) -> None:
        self.document, self.source = document, source
        self.root = MarkupParser(source, is_xml=True).root
        self.nodes = _token_nodes(document, self.root, profile)
        self.lost = 0
        """The arcs that have no place, since an end or their sentence has no element."""
        self._used_ids = {node.attributes.get(XML_ID) for node in self.root.elements()}
        self._new_ids: dict[Node, str] = {}

    def replacements(self) -> Iterator[Replacement]:
        """Yields the removal of outdated link groups, the new groups, and the ids they need."""
        heads = head_indexes(self.document).tolist()
        relations = map(relation_in_link, self.document.tokens.column("deprel").texts())
        arcs = {
            token: Arc(token, head, relation)
            for token, (head, relation) in enumerate(zip(heads, relations))
            if head >= 0
        }
        indexes = {node.attributes.get(XML_ID): index for index, node in self.nodes.items()}
        for group, linked in link_groups(self.root, indexes):
            is_current = all(arcs.get(arc.dependent) == arc for arc in linked)
            if is_current and not self._has_lost_a_target(group):
                for arc in linked:
                    arcs.pop(arc.dependent, None)
            else:
                yield group.begin, group.end, ""
        for number, rows in enumerate(sentence_rows(self.document), 1):
            if sentence_arcs := [arcs[token] for token in rows if token in arcs]:
                yield from self._link_group(sentence_arcs, f"s{number}", rows.start)
        for node, id in self._new_ids.items():
            after_name = node.begin + 1 + len(node.name)
            yield after_name, after_name, f' {XML_ID}="{id}"'

    def _has_lost_a_target(self, group: Node) -> bool:
        """Returns whether a link of the group names an element that is no longer in the file."""
        targets = " ".join(link.attributes.get("target", "") for link in group.elements()).split()
        return any(target[0] == "#" and target[1:] not in self._used_ids for target in targets)

    def _link_group(self, arcs: list[Arc], sentence_id: str, first: int) -> Iterator[Replacement]:
        """Yields the `linkGrp` of the sentence whose first token is `first`, if it has a place."""
        placed = [arc for arc in arcs if arc.dependent in self.nodes and arc.head in self.nodes]
        sentence = _sentence_around(self.nodes[placed[-1].dependent]) if placed else None
        self.lost += len(arcs) - (len(placed) if sentence else 0)
        if not sentence:
            return

        def token_id(token: int) -> str:
            return self._id_of(self.nodes[token], f"{sentence_id}.{abs(token - first) + 1}")

        prefix, links = sentence.name.removesuffix(sentence.name.rpartition(":")[2]), []
        for dependent, head, relation in placed:
            head_id = self._id_of(sentence, sentence_id) if head == dependent else token_id(head)
            label = f' ana="ud-syn:{escape(relation)}"' if relation else ""
            target = escape(f"#{head_id} #{token_id(dependent)}")
            links.append(f'<{prefix}link{label} target="{target}"/>')
        attributes = "".join(f' {name}="{value}"' for name, value in LINK_GROUP.items())
        end_tag = self.source.rindex("<", 0, sentence.end)
        yield end_tag, end_tag, f"<{prefix}linkGrp{attributes}>{''.join(links)}</{prefix}linkGrp>"

    def _id_of(self, node: Node, wanted: str) -> str:
        """Returns an element's id. A new one is `wanted`, with a suffix if that is taken."""
        id = node.attributes.get(XML_ID) or self._new_ids.get(node)
        if not id:
            candidates = itertools.chain([wanted], (f"{wanted}-{n}" for n in itertools.count(2)))
            id = self._new_ids[node] = next(id for id in candidates if id not in self._used_ids)
            self._used_ids.add(id)
        return id
