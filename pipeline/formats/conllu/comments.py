"""The comment lines that the CoNLL-U writer puts above each sentence."""

import numpy as np

from ...arrays.characters import SPACES, plane_table
from ...arrays.kernels import Array, run_of_each_item
from ...data.document import Document
from ..tokens import BLANK_LINE
from .syntax import NEW_PARAGRAPH, SENTENCE_ID, TEXT, on_one_line, usual_comments, without_spaces

Ranges = dict[int, tuple[int, str]]
"""The multiword tokens, by the row of their first word: the row after the last, and the form."""
_IS_SPACE = plane_table(SPACES)


class SentenceComments:
    """Generates the comment lines above each sentence, such as `# sent_id` and `# text`."""

    def __init__(self, document: Document, starts: Array) -> None:
        self.document, self.starts = document, starts
        self.begin = document.tokens.begin[starts[:-1]]
        self.ids, self.stored = self._sentence_values("id"), self._sentence_values("comments")

    def _sentence_values(self, feature: str) -> list[str | None]:
        """Returns this feature's value for each written sentence, or None where it is unset."""
        sentences = self.document.sentences
        if feature not in sentences.features:
            return [None] * len(self.begin)
        rows = np.searchsorted(sentences.begin, self.begin, "right") - 1
        is_within = np.append(sentences.end, 0)[rows] > self.begin
        values = [*sentences.column(feature).texts(), None]
        return [values[row] for row in np.where(is_within, rows, -1).tolist()]

    def paragraph_ids(self) -> dict[int, str | None]:
        """Returns the id of each paragraph, by the index of its first token."""
        if "paragraph" not in self.document.tables:
            return {}
        paragraphs = self.document.select("paragraph")
        first_tokens = np.searchsorted(self.document.tokens.begin, paragraphs.begin).tolist()
        return dict(zip(first_tokens, paragraphs.column("id").texts()))

    def comments(self, texts: list[str]) -> list[str]:
        """Returns the comment lines of each sentence, given the value of its `# text`."""
        text, name = self.document.text, on_one_line(self.document.name)
        prefix, paragraph_ids = without_spaces(name).replace("/", "_"), self.paragraph_ids()
        ends = self.document.tokens.end[self.starts[1:] - 1].tolist()
        rows = zip(self.starts.tolist(), self.begin.tolist(), ends, self.ids, self.stored)
        blocks, previous_end = [], 0
        for number, (first, begin, end, id, stored) in enumerate(rows, 1):
            id_line = f"{SENTENCE_ID} = {without_spaces(id) if id else f'{prefix}-{number}'}"
            text_line = f"{TEXT} = {on_one_line(texts[number - 1])}"
            opens_paragraph = first in paragraph_ids
            if id is None and not opens_paragraph:
                opens_paragraph = number == 1 or bool(BLANK_LINE.search(text, previous_end, begin))
            previous_end = end
            if stored is None and not opens_paragraph:
                blocks.append(f"{id_line}\n{text_line}\n")
                continue
            lines = usual_comments(opens_paragraph) if stored is None else stored.split("\n")
            if number == 1 and id is None and stored is None:
                lines.insert(0, f"# newdoc id = {name}")
            expansions = {SENTENCE_ID: id_line, TEXT: text_line}
            if paragraph_id := paragraph_ids.get(first):
                expansions[NEW_PARAGRAPH] = f"{NEW_PARAGRAPH} id = {on_one_line(paragraph_id)}"
            blocks.append("".join([f"{expansions.get(line, line)}\n" for line in lines if line]))
        return blocks


def sentence_texts(document: Document, starts: Array, ranges: Ranges) -> list[str]:
    """Returns each sentence's `# text`, rebuilt from the forms where the text differs from them.

    The validator compares it with the forms and their `SpaceAfter`.
    """
    tokens, text = document.tokens, document.text
    spans = zip(tokens.begin[starts[:-1]].tolist(), tokens.end[starts[1:] - 1].tolist())
    texts = [text[begin:end] for begin, end in spans]
    irregular = np.unique(run_of_each_item(starts)[_irregular_tokens(document, ranges)]).tolist()
    words = document.words.texts() if irregular else []
    for sentence in irregular:
        row, stop = starts[sentence : sentence + 2].tolist()
        pieces = []
        while row < stop:
            row, form = ranges.get(row, (row + 1, words[row] or ""))
            gap = text[tokens.end[row - 1] : tokens.begin[row]] if row < stop else ""
            pieces += [on_one_line(form) or "_", " " if gap.strip() else gap]
        texts[sentence] = "".join(pieces)
    return texts


def _irregular_tokens(document: Document, ranges: Ranges) -> Array:
    """Marks the tokens whose form, with the spaces that follow, is not the text at their place."""
    tokens, text = document.tokens, document.text
    begin, end, points = tokens.begin, tokens.end, np.append(document.points, ord(" "))
    is_irregular: Array = tokens.column("form").is_set() | (begin == end)
    for edge in (begin, end - 1):
        is_irregular |= _IS_SPACE[np.minimum(points[edge], 0xFFFF)]
    gaps = np.append(begin[1:], end[-1:]) - end
    is_irregular |= gaps < 0
    for first, (stop, form) in ranges.items():
        is_irregular[first:stop] = form != text[begin[first] : end[stop - 1]]
    # A gap may hold a zero-width space, or text that no token covers.
    for row in np.flatnonzero((gaps > 1) | ((gaps == 1) & (points[end] != ord(" ")))).tolist():
        is_irregular[row] |= not text[end[row] : begin[row + 1]].isspace()
    return is_irregular
