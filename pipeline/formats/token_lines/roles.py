"""Decides each column's role (word, POS, lemma) from --columns, a header or its values."""

import itertools
import re
from collections import Counter

from ...errors import CaslineError, suggest
from ..tokens import UNIVERSAL_TAGS, is_bio_label, is_plainly_tagged
from .rows import TokenRow

FEATURES = ("pos", "upos", "lemma", "morph", "deprel")
SPANS = ("chunk", "name")
SKIPPED, UNKNOWN = "_", "?"
_HEADINGS = {
    "word": "word words token tokens tok form forms wordform",
    "pos": "pos xpos postag postags",
    "upos": "upos upostag",
    "lemma": "lemma lemmas",
    "morph": "morph feats",
    "dephead": "dephead",
    "deprel": "deprel",
    "chunk": "chunk chunks chunktag chunktags",
    "name": "name ner ne nertag nertags nerlabel entity entities namedentity necoarselit",
    "sentence": "sentence sentenceid sentid sent",
    SKIPPED: "id ref index idx tokenid start begin end",
    UNKNOWN: "tag tags label labels bio iob class",
}
_ROLE_OF_HEADING = {name: role for role, names in _HEADINGS.items() for name in names.split()}
_HEADER_ROWS, _SAMPLE_ROWS = 10, 2_000
_INFLECTED = 0.12
_COARSE_TAGS = UNIVERSAL_TAGS | {"CONJ", "PRT", "."}
_MORPH = re.compile(r"[\w\[\]]+=[^|]+(\|[\w\[\]]+=[^|]+)*")
_NO_VALUE = ("_", "-", "", "<unknown>")
_ENTITY_LABEL = re.compile(r"(?i)per(s|son)?|loc(ation)?|org(ani[sz]ation)?|gpe|misc|place|date")
_SPELLED_OUT = re.compile(r"[^\W\d_]?[a-zà-ÿ]{2}.*")
"""A word in lower case or with a capital, which a tag in capitals is not."""


class AmbiguousError(Exception):
    """The columns' roles cannot be inferred. The message completes "cannot tell ..."."""


def heading_role(heading: str) -> str | None:
    """Returns the role that a column heading such as `ner_tags` stands for, or None."""
    return _ROLE_OF_HEADING.get(re.sub(r"[\W_]", "", heading.lower()))


def find_header(rows: list[TokenRow], width: int) -> int | None:
    """Returns the index of the row that names the columns, or None. Rows above it are a title."""
    for index, row in enumerate(rows[:_HEADER_ROWS]):
        if row.width >= width:
            roles = [heading_role(field) for field in row.fields[: row.width]]
            if width > 1 and _is_header_row(row, roles, rows[index + 1 :]):
                return index
            if any(above.fields for above in rows[:index]) and rows[index - 1].width >= width:
                break
    return None


def _is_header_row(row: TokenRow, roles: list[str | None], below: list[TokenRow]) -> bool:
    """Whether a row's fields are headings, by their names or by the columns under them."""
    if "word" in roles and None not in roles:
        return len(set(row.fields)) > 1
    columns = [
        [other.fields[number] for other in below[:200] if other.width > number]
        for number in range(len(roles))
    ]
    for field, role, values in zip(row.fields, roles, columns) if "word" in roles else ():
        if role != "word" and values and not is_bio_label(field) and _is_bio(values):
            return True
    if any(map(_is_heading_of_labels, row.fields[1:], columns[1:])):
        return True
    # The token `name` may have the lemma `name`, and `'s` has the tag `POS`.
    return len(set(roles) - {None}) > (2 if "POS" in row.fields or "word" in roles else 1)


def _is_heading_of_labels(field: str, values: list[str]) -> bool:
    """Whether a field is spelled as a heading, above labels that are all spelled otherwise."""
    if not values or field in values or is_bio_label(field) or field == "POS":
        return False
    if _is_bio(values) and heading_role(field):
        return True
    if not _SPELLED_OUT.fullmatch(field) or _ENTITY_LABEL.fullmatch(field):
        return False
    if "O" in values:  # among bare labels, the field may be one more
        return any(len(value) > 2 and is_bio_label(value) for value in values)
    if heading_role(field) in (*FEATURES, UNKNOWN):
        return not any(map(_SPELLED_OUT.fullmatch, values)) and any(map(str.isupper, values))
    return is_plainly_tagged(values, values) and not any(map(_SPELLED_OUT.fullmatch, values))


def named_roles(names: list[str], width: int) -> list[str]:
    """Checks the names from --columns, and returns one role for each of `width` columns."""
    known = ("word", *FEATURES, "dephead", *SPANS, "sentence", SKIPPED)
    roles = [name.lower() if name.lower() in known else name for name in names]
    if "word" not in roles[:width]:
        raise CaslineError("no column holds the words. Name them, as in --columns word,pos,lemma.")
    for role, count in Counter(roles).items():
        if count > 1 and role in ("word", *FEATURES):
            raise CaslineError(f"--columns names '{role}' twice. Use _ for a column to pass over.")
        if role.lower() in ("xpos", "tag", "token", "form"):
            raise CaslineError(f"--columns: there is no role '{role}'. {suggest(role, known)}")
    return [*roles, *[SKIPPED] * width][:width]


def infer_roles(columns: list[list[str]], headings: list[str] | None) -> list[str]:
    """Returns each column's role, from its heading or its values. May raise `AmbiguousError`."""
    if headings:
        roles = [heading_role(heading) or UNKNOWN for heading in headings]
        unnamed = [index for index, heading in enumerate(headings) if not heading_role(heading)]
        if "word" not in roles:
            for index in [index for index in unnamed if not _is_counter(columns[index])][:1]:
                roles[index] = "word"
    else:
        roles = [UNKNOWN] * len(columns)
        is_counted = len(columns) > 1 and _is_counter(columns[0])
        if is_counted:
            roles[:2] = [SKIPPED, "word"]
        else:
            roles[1 if _has_labels_first(columns) else 0] = "word"
    if "word" not in roles or roles.count("word") > 1:
        raise AmbiguousError("which column holds the words")
    words = columns[roles.index("word")]
    for index, (first, second) in enumerate(itertools.pairwise(columns)):
        if roles[index : index + 2] == [UNKNOWN, UNKNOWN] and _are_offsets(words, first, second):
            roles[index : index + 2] = [SKIPPED, SKIPPED]
    known_roles = set(roles)
    for index, column in enumerate(columns):
        if roles[index] == UNKNOWN:
            is_unnamed = headings is not None and not heading_role(headings[index])
            # Beside the names, a column that is mostly empty holds their links or remarks.
            if is_unnamed and "name" in known_roles and _is_sparse(column):
                roles[index] = SKIPPED
                continue
            role = _role_by_values(words, column, index)
            roles[index] = SKIPPED if is_unnamed and role in known_roles else role
    return _resolve_duplicates(roles, columns)


def likeliest_roles(columns: list[list[str]]) -> list[str]:
    """Guesses each column's role from its values, and names the others `column2` and so on.

    It never fails, so it suits vertical files, where a wrong guess loses no column.
    """
    words, sample = columns[0][:_SAMPLE_ROWS], [column[:_SAMPLE_ROWS] for column in columns]
    roles = ["word", *(f"column{number}" for number in range(2, len(columns) + 1))]
    changes_by_column: dict[int, int] = {}
    for index, column in enumerate(sample[1:], 1):
        values = [value for value in column if value not in _NO_VALUE]
        role = "pos"
        if values and UNIVERSAL_TAGS.issuperset(values):
            role = "upos"
        elif values and all(map(_MORPH.fullmatch, (v.replace(" ", "|") for v in values))):
            role = "morph"
        elif _is_lemma(words, column):
            changes_by_column[index] = sum(word != value for word, value in zip(words, column))
            continue
        if values and role not in roles and not all(map(str.isdecimal, values)):
            roles[index] = role
    # A column of normalized words is like the lemmas, but changes few words.
    changing = [
        index for index, changed in changes_by_column.items() if changed > _INFLECTED * len(words)
    ]
    for index in (changing or list(changes_by_column))[:1]:
        roles[index] = "lemma"
    return roles


def _is_counter(column: list[str]) -> bool:
    """Returns whether a column numbers the tokens: each value adds one, or starts again."""
    if len(column) < 2 or not all(value.isdecimal() and len(value) < 12 for value in column):
        return False
    numbers = list(map(int, column))
    return all(
        number == previous + 1 or number <= 1 for previous, number in itertools.pairwise(numbers)
    )


def _has_labels_first(columns: list[list[str]]) -> bool:
    """Returns whether BIO labels stand before the words, as in MIT's movie corpus."""
    if len(columns) < 2 or _is_bio(columns[1]):
        return False
    return all(map(is_bio_label, columns[0])) and any(len(label) > 2 for label in columns[0])


def _are_offsets(words: list[str], begins: list[str], ends: list[str]) -> bool:
    """Returns whether two columns hold the begin and end offsets of the words."""
    if not all(value.isdecimal() and len(value) < 12 for value in (*begins, *ends)):
        return False
    matching = sum(
        int(end) - int(begin) == len(word) for word, begin, end in zip(words, begins, ends)
    )
    return 2 * matching > len(words)


def _is_bio(values: list[str]) -> bool:
    """Returns whether values are BIO labels. A few typos may pass, so that errors can name them."""
    labels = [value for value in values if is_bio_label(value)]
    prefixed = sum(len(label) > 2 for label in labels)
    if len(labels) == len(values):
        return True
    if prefixed:
        return 2 * len(labels) >= len(values)
    return 2 * labels.count("O") > len(values) and set(values) <= {"O", "0", "o"}


def _role_by_values(words: list[str], column: list[str], index: int) -> str:
    """Infers one column's role from its values, or raises `AmbiguousError`."""
    values = [value for value in column if value not in _NO_VALUE]
    if not values or ends_sentences(column):
        return SKIPPED
    if _is_bio(values):
        return "chunk" if any(value[2:] in ("NP", "VP") for value in values) else "name"
    if _is_lemma(words, column):
        return "lemma"
    if all(map(_MORPH.fullmatch, values)):
        return "morph"
    if _may_be_entities(column, values):
        raise AmbiguousError(f"whether column {index + 1} holds POS tags or named entities")
    if 2 * sum(value.lstrip("-").replace(".", "").isdecimal() for value in values) > len(values):
        raise AmbiguousError(f"what the numbers in column {index + 1} are")
    if 3 * sum(" " in value for value in values) > len(values):
        raise AmbiguousError(
            f"what the phrases in column {index + 1} are (for a table of texts, use --text-field)"
        )
    return "pos"


def _may_be_entities(column: list[str], values: list[str]) -> bool:
    """Whether these may be entity labels without `B-` and `I-`. Some tagsets have a rare `O`."""
    labels = [value for value in values if value not in ("O", "o")]
    if 4 * len(labels) <= 3 * len(values):
        return True
    if 2 * sum(bool(_ENTITY_LABEL.fullmatch(label)) for label in labels) >= len(labels):
        return True
    return _is_sparse(column) and not is_plainly_tagged(labels, labels)


def _is_sparse(column: list[str]) -> bool:
    """Returns whether most of a column's values are empty or placeholders."""
    return 2 * sum(value in _NO_VALUE for value in column) > len(column)


def ends_sentences(column: list[str]) -> list[int]:
    """Returns the rows that have the flag `EndOfSentence`, as HIPE's column `MISC` does."""
    flagged = {value for value in set(column) if "EndOfSentence" in value.split("|")}
    return [index for index, value in enumerate(column) if value in flagged] if flagged else []


def _is_lemma(words: list[str], column: list[str]) -> bool:
    """Returns whether at least half of a column's values start like their words, as lemmas do."""
    pairs = [
        (word.lower(), value.lower())
        for word, value in zip(words, column)
        if word[:1].isalpha() and value not in _NO_VALUE
    ]
    similar = sum(value.startswith(word[:3]) for word, value in pairs)
    return bool(pairs) and 2 * similar >= len(pairs)


def _resolve_duplicates(roles: list[str], columns: list[list[str]]) -> list[str]:
    """Resolves roles that two columns share, or raises `AmbiguousError`.

    Two columns of tags are fine and universal ones, and two of entities are outer and inner.
    """
    tags = [index for index, role in enumerate(roles) if role == "pos"]
    coarse = [
        index for index in tags if _COARSE_TAGS.issuperset(set(columns[index]) - set(_NO_VALUE))
    ]
    if len(tags) == 2 and len(coarse) == 1 and "upos" not in roles:
        roles[coarse[0]] = "upos"
    names = [index for index, role in enumerate(roles) if role == "name"]
    if len(names) == 2 and _is_nested(*(columns[index] for index in names)):
        names.pop()
    for role, count in Counter(roles).items():
        if role != SKIPPED and (len(names) if role == "name" else count) > 1:
            numbers = " and ".join(
                str(index + 1) for index, other in enumerate(roles) if other == role
            )
            raise AmbiguousError(f"which of the columns {numbers} is '{role}'")
    return roles


def _is_nested(outer: list[str], inner: list[str]) -> bool:
    """Returns whether the inner column's entities lie inside the outer's, and mostly differ."""
    pairs = [(first, second) for first, second in zip(outer, inner) if second.upper() != "O"]
    is_inside = all(first.upper() != "O" for first, _ in pairs)
    repeated = sum(first == second for first, second in pairs)
    return is_inside and 2 * repeated < max(len(pairs), 1)
