"""Writes edits of a document's metadata and language into its TEI file's header."""

from ...data.document import Document
from .profile import Profile
from .tei_changes import MarkupChanges, escape_text
from .tree import Node, TextNode


def compare_metadata(
    document: Document, unedited: Document, root: Node, profile: Profile, changes: MarkupChanges
) -> None:
    """Records the changes for each metadata value that was edited, the language included."""
    old = unedited.metadata
    new = {key: str(value) for key, value in document.metadata.items()}
    if document.declared_language != unedited.declared_language:
        new["language"] = document.declared_language or ""
    for key in [key for key in old | new if old.get(key, "") != new.get(key, "")]:
        if key == "id" and new.get(key) == document.replaced_words.apply(old.get(key, "")):
            continue  # `mask_outside_text` keeps ids valid
        _set_metadata(root, profile, changes, key, new.get(key), old.get(key, ""))


def _set_metadata(
    root: Node,
    profile: Profile,
    changes: MarkupChanges,
    key: str,
    value: str | None,
    old_value: str,
) -> None:
    """Changes or removes a metadata value where it was read and where it is repeated."""
    nodes, places = list(root.elements()), []
    for selector in profile.metadata_selectors.get(key, ()):
        attribute = selector.attribute
        for node in filter(selector.matches, nodes):
            if node.attributes.get(attribute) if attribute else node.children:
                places.append((node, attribute))
    old_values = {"".join(part.split()) for part in (old_value, *old_value.split("; "))} - {""}
    for node in nodes:
        if node.key == "teiheader":
            places += [
                (inner, "") for inner in node.elements() if _has_only_text(inner, old_values)
            ]
    if value and not old_value:
        places = []
        _add_metadata(changes, key, value, nodes)
    for number, (node, attribute) in enumerate(dict.fromkeys(places)):
        current = node.attributes.get(attribute, "") if attribute else _text_of(node)
        if value and number and "".join(current.split()) not in old_values:
            continue  # another title or date. With no value it goes, or it would be read next
        is_coauthor = number and "; " in old_value
        new_value = None if is_coauthor else value or None
        if attribute:
            changes.attributes[node][attribute] = new_value
        if not attribute or (attribute == "when" and node.children):
            changes.contents.setdefault(node, new_value or "")


def _add_metadata(changes: MarkupChanges, key: str, value: str, nodes: list[Node]) -> None:
    """Adds a new language, title or author to the file. Any other key is listed in `lost`."""
    statement = next((node for node in nodes if node.key == "titlestmt" and node.children), None)
    titles = [node for node in statement.elements() if node.key == "title"] if statement else []
    if key == "language":
        is_p4 = any(node.key.endswith(".2") for node in nodes[:2])
        for node in (node for node in nodes if node.key == "text"):
            changes.attributes[node]["lang" if is_p4 else "xml:lang"] = value
    elif key in ("title", "author") and titles:
        name = titles[-1].name.removesuffix("title") + key
        element = f"<{name}>{escape_text(value)}</{name}>"
        changes.insert_after(titles[-1], element)
    else:
        changes.lost.append(f"the metadata '{key}'")


def _text_of(node: Node) -> str:
    return "".join(
        child.text if isinstance(child, TextNode) else _text_of(child) for child in node.children
    )


def _has_only_text(node: Node, values: set[str]) -> bool:
    """Returns whether an element has no child elements and its text, unspaced, is in `values`."""
    is_innermost = all(isinstance(child, TextNode) for child in node.children)
    return is_innermost and "".join(_text_of(node).split()) in values
