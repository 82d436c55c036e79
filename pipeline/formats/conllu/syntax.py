"""The columns, comments and white space rules that the CoNLL-U reader and writer share."""

import re
import unicodedata

from ...arrays.characters import NOT_XML

FORM, HEAD, DEPS, MISC = 1, 6, 8, 9
TOKEN_COLUMNS = {"lemma": 2, "upos": 3, "pos": 4, "morph": 5, "deprel": 7, "deps": 8, "misc": 9}
OTHER_COLUMNS = {"value": FORM, **TOKEN_COLUMNS, "head_id": HEAD}
"""The column of each feature of multiword tokens and empty nodes."""
EDGE_LAYERS = ("enhanced", "empty_edge")
"""DKPro's enhanced dependencies join tokens, so those of an empty node are a layer of ours."""
HELD = {
    *("token", "sentence", "paragraph", "multiword", "inner_word", "empty_node", *EDGE_LAYERS),
    *(*TOKEN_COLUMNS, "head", "form", "sentence:id", "paragraph:id", "comments", "token:order"),
    *("name", "name:value", "chunk", "chunk:value"),
}
NO_SPACE = "SpaceAfter=No"
NEW_PARAGRAPH, SENTENCE_ID, TEXT = "# newpar", "# sent_id", "# text"
"""In a sentence's `comments`, these stand for the lines whose values the layers hold."""
_BREAKS = re.compile(r"\s{2,}|[\t-\r\x1c-\x1f\x85\u2028\u2029]")


def on_one_line(text: str) -> str:
    """Returns the text in NFC, with line breaks and runs of white space as single spaces.

    The official validator demands both. A single no-break space stays.
    """
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip(" ")
    return unicodedata.normalize("NFC", _BREAKS.sub(" ", NOT_XML.sub(" ", text)).strip())


def without_spaces(label: str) -> str:
    """Returns a tag or an id with `_` for its white space, which the validator refuses."""
    return "_".join(on_one_line(label).split())


def usual_comments(starts_paragraph: bool) -> list[str]:
    """Returns the placeholders for the comment lines that a sentence gets by default."""
    return [NEW_PARAGRAPH, SENTENCE_ID, TEXT] if starts_paragraph else [SENTENCE_ID, TEXT]


def id_order(id: str) -> tuple[int, int]:
    """Returns the sort key of a word's or an empty node's ID: `(3, 1)` for `3.1`."""
    word, _, empty = id.partition(".")
    return int(word), int(empty or 0)
