"""A user's own lemmas, from a table of words, their lemmas and optionally their tags."""

from collections.abc import Collection

from ...pipeline import CaslineError, Context
from ...pipeline.errors import located, suggest
from ...pipeline.files.rows import (
    Row,
    filled_lines,
    filled_rows,
    find_separator,
    sheet_rows,
    text_rows,
)
from ...pipeline.files.workbooks import is_workbook
from ..learning.words import normalize_word

_HEADINGS = {
    "word": "word form wordform token term wort wortform mot forme palabra forma palavra woord",
    "lemma": "lemma lemme lema lemmata baseform headword grundform",
    "tag": "tag pos upos xpos postag partofspeech wordclass wortart",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_MAX_TITLE_ROWS = 10
_ONE_SHEET = "Hide all but the one with the lemmas."
_LAYOUT = "Write a word, its lemma and perhaps its tag in each row, or head them word, lemma, tag."


class UserLexicon:
    """The lemmas that a user has listed. One with a tag wins over one without."""

    def __init__(self, context: Context, name: str, tags: Collection[str]) -> None:
        """Reads the file `name`. `tags` are those of the model, which the file may use."""
        self._exact: dict[tuple[str, str], str] = {}
        self._tags = {tag.casefold(): tag for tag in tags}
        path = context.path(name)
        data = context.resources.read(path)
        text = None if is_workbook(data) else context.text(name)
        with located(path):
            table = sheet_rows(data, None, _ONE_SHEET) if text is None else _split(text)
            self._add_rows(filled_rows(table))
        self._any_case = {
            (word.casefold(), tag): lemma
            for (word, tag), lemma in sorted(
                self._exact.items(), key=lambda item: item[0][0].islower()
            )
        }

    def lemma(self, written: str, pos: str | None, upos: str | None) -> str | None:
        """Returns the listed lemma of a word, in its own letter case or else in any."""
        word, tags = normalize_word(written), (pos or "", upos or "", "")
        for entries, key in ((self._exact, word), (self._any_case, word.casefold())):
            for tag in tags:
                if lemma := entries.get((key, tag)):
                    return lemma
        return None

    def _add_rows(self, rows: list[Row]) -> None:
        first, columns = self._find_columns(rows)
        if not rows[first:]:
            raise CaslineError(f"holds no lemmas. {_LAYOUT}")
        for row in rows[first:]:
            word, lemma, tag = (row[n] if n is not None and n < len(row) else "" for n in columns)
            shown = f"the row '{', '.join(row)[:80]}'"
            if not word or not lemma:
                raise CaslineError(f"{shown} has no {'lemma' if word else 'word'}. {_LAYOUT}")
            if tag and tag.casefold() not in self._tags:
                advice = suggest(tag, sorted(self._tags.values()))
                raise CaslineError(f"{shown} has the tag '{tag}', which the model lacks. {advice}")
            key = normalize_word(word), self._tags.get(tag.casefold(), "")
            if (earlier := self._exact.setdefault(key, lemma)) != lemma:
                raise CaslineError(
                    f"'{word}' has the lemmas '{earlier}' and '{lemma}'. Remove one, or give each "
                    "a tag. If the lemmas are in the first column, head the columns lemma, word."
                )

    def _find_columns(self, rows: list[Row]) -> tuple[int, tuple[int, int, int | None]]:
        """Returns the first entry's index, and the columns of the word, the lemma and the tag."""
        for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
            roles = [_role(cell) for cell in row]
            others = [n for n, role in enumerate(roles) if role not in ("lemma", "tag") and row[n]]
            # The entry "lemmas, lemma" is no header.
            if roles.count("lemma") == 1 and others:
                word = roles.index("word") if "word" in roles else others[0]
                tag = roles.index("tag") if "tag" in roles else None
                return index + 1, (word, roles.index("lemma"), tag)
            if len(row) > 1:
                break
        # TreeTagger's lexicons have the tag in the middle.
        is_tag_second = all(len(row) > 2 and row[1].casefold() in self._tags for row in rows)
        return 0, (0, 2, 1) if is_tag_second else (0, 1, 2)


def _role(heading: str) -> str | None:
    """Returns whether a cell heads the column of the `word`, the `lemma` or the `tag`, or None."""
    letters = "".join(filter(str.isalpha, heading.casefold()))
    return _ROLES.get(letters) or _ROLES.get(letters.removesuffix("s"))


def _split(text: str) -> list[Row]:
    """Returns the cells of each line, separated by what most lines have, or else by spaces."""
    filled = filled_lines(text)
    if separator := find_separator(filled):
        return list(text_rows(text, separator))
    return [line.split() for line in filled]
