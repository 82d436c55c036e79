"""What each column holds: as the user or a header says, or where its values leave no doubt."""

import itertools
import os
import re
from collections import Counter

from ...errors import CaslineError, suggest
from ..tokens import UNIVERSAL_TAGS, is_bio_label
from .rows import Row

FEATURES = ("pos", "upos", "lemma", "morph")
SPANS = ("chunk", "name")
SKIPPED, UNKNOWN = "_", "?"
_HEADINGS = {
    "word": "word words token tokens form forms wordform",
    "pos": "pos xpos postag postags",
    "upos": "upos upostag",
    "lemma": "lemma lemmas",
    "morph": "morph feats",
    "chunk": "chunk chunks chunktag chunktags",
    "name": "name ner ne nertag nertags nerlabel entity entities namedentity",
    "sentence": "sentence sentenceid sentid sent",
    SKIPPED: "id index idx tokenid start begin end",
    UNKNOWN: "tag tags label labels bio iob class",
}
_ROLE_OF_HEADING = {name: role for role, names in _HEADINGS.items() for name in names.split()}
_HEADER_ROWS, _SAMPLE_ROWS = 10, 2_000
_INFLECTED = 0.12
_COARSE_TAGS = UNIVERSAL_TAGS | {"CONJ", "PRT", "."}
_MORPH = re.compile(r"[\w\[\]]+=[^|]+(\|[\w\[\]]+=[^|]+)*")
_NO_VALUE = ("_", "-", "", "<unknown>")


class AmbiguousError(Exception):
    """Says what is in doubt."""


def heading_role(heading: str) -> str | None:
    return _ROLE_OF_HEADING.get(re.sub(r"[\W_]", "", heading.lower()))


def find_header(rows: list[Row], width: int) -> int | None:
    """The place of the row that names the columns. Any rows above it are a title."""
    for at, row in enumerate(rows[:_HEADER_ROWS]):
        if row.width >= width:
            roles = [heading_role(field) for field in row.fields[: row.width]]
            if "word" in roles and width > 1 and _is_unlike_the_data(row, roles, rows[at + 1 :]):
                return at
            if any(each.fields for each in rows[:at]) and rows[at - 1].width >= width:
                break
    return None


def _is_unlike_the_data(row: Row, roles: list[str | None], below: list[Row]) -> bool:
    if None not in roles:
        return len(set(row.fields)) > 1
    for number, (field, role) in enumerate(zip(row.fields, roles)):
        values = [each.fields[number] for each in below[:200] if each.width > number]
        if role != "word" and values and not is_bio_label(field) and _is_bio(values):
            return True
    return sum(role is not None for role in roles) > 2


def named_roles(names: list[str], width: int) -> list[str]:
    """From --columns."""
    known = ("word", *FEATURES, *SPANS, "sentence", SKIPPED)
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
    if headings:
        roles = [heading_role(heading) or UNKNOWN for heading in headings]
    else:
        roles = [UNKNOWN] * len(columns)
        is_counted = len(columns) > 1 and _is_counter(columns[0])
        roles[: 1 + is_counted] = [SKIPPED, "word"] if is_counted else ["word"]
    if "word" not in roles or roles.count("word") > 1:
        raise AmbiguousError("which column holds the words")
    words = columns[roles.index("word")]
    for at, (first, second) in enumerate(itertools.pairwise(columns)):
        if roles[at : at + 2] == [UNKNOWN, UNKNOWN] and _are_offsets(words, first, second):
            roles[at : at + 2] = [SKIPPED, SKIPPED]
    headed = set(roles)
    for at, column in enumerate(columns):
        if roles[at] == UNKNOWN:
            role = _role_by_values(words, column, at)
            is_extra = headings and not heading_role(headings[at]) and role in headed
            roles[at] = SKIPPED if is_extra else role
    return _settled(roles, columns)


def likeliest_roles(columns: list[list[str]]) -> list[str]:
    """Where nothing is lost by a wrong guess, since every other column is kept under its number."""
    words, sample = columns[0][:_SAMPLE_ROWS], [column[:_SAMPLE_ROWS] for column in columns]
    roles = ["word", *(f"column{number}" for number in range(2, len(columns) + 1))]
    lemmas: dict[int, int] = {}
    for at, column in enumerate(sample[1:], 1):
        values = [value for value in column if value not in _NO_VALUE]
        role = "pos"
        if values and UNIVERSAL_TAGS.issuperset(values):
            role = "upos"
        elif values and all(map(_MORPH.fullmatch, (v.replace(" ", "|") for v in values))):
            role = "morph"
        elif _is_lemma(words, column):
            lemmas[at] = sum(word != value for word, value in zip(words, column))
            continue
        if values and role not in roles and not all(map(str.isdecimal, values)):
            roles[at] = role
    # A column of normalized words is like the lemmas, but changes few words.
    changing = [at for at, changed in lemmas.items() if changed > _INFLECTED * len(words)]
    for at in (changing or list(lemmas))[:1]:
        roles[at] = "lemma"
    return roles


def _is_counter(column: list[str]) -> bool:
    if len(column) < 2 or not all(value.isdecimal() and len(value) < 12 for value in column):
        return False
    numbers = list(map(int, column))
    return all(b == a + 1 or b <= 1 for a, b in itertools.pairwise(numbers))


def _are_offsets(words: list[str], begins: list[str], ends: list[str]) -> bool:
    if not all(value.isdecimal() and len(value) < 12 for value in (*begins, *ends)):
        return False
    fitting = sum(int(e) - int(b) == len(word) for word, b, e in zip(words, begins, ends))
    return 2 * fitting > len(words)


def _is_bio(values: list[str]) -> bool:
    """A few slips of the keyboard are allowed here, so that their lines are named later."""
    labels = [value for value in values if is_bio_label(value)]
    prefixed = sum(len(label) > 2 for label in labels)
    if len(labels) == len(values):
        return True
    if prefixed:
        return 2 * len(labels) >= len(values)
    return 2 * labels.count("O") > len(values) and set(values) <= {"O", "0", "o"}


def _role_by_values(words: list[str], column: list[str], at: int) -> str:
    values = [value for value in column if value not in _NO_VALUE]
    if not values:
        return SKIPPED
    if _is_bio(values):
        return "chunk" if any(value[2:] in ("NP", "VP") for value in values) else "name"
    if 2 * values.count("O") > len(values):
        raise AmbiguousError(f"whether column {at + 1} holds tags or names")
    if _is_lemma(words, column):
        return "lemma"
    if all(map(_MORPH.fullmatch, values)):
        return "morph"
    if 2 * sum(value.lstrip("-").replace(".", "").isdecimal() for value in values) > len(values):
        raise AmbiguousError(f"what the numbers in column {at + 1} are")
    if 3 * sum(" " in value for value in values) > len(values):
        raise AmbiguousError(
            f"what the phrases in column {at + 1} are (for a table of texts, use --text-field)"
        )
    return "pos"


def _is_lemma(words: list[str], column: list[str]) -> bool:
    pairs = [
        (word.lower(), value.lower())
        for word, value in zip(words, column)
        if word[:1].isalpha() and value not in _NO_VALUE
    ]
    alike = sum(len(os.path.commonprefix(pair)) >= min(len(pair[0]), 3) for pair in pairs)
    return bool(pairs) and 2 * alike >= len(pairs)


def _settled(roles: list[str], columns: list[list[str]]) -> list[str]:
    """Two columns of tags are fine and universal ones, and two of names are outer and inner."""
    tags = [at for at, role in enumerate(roles) if role == "pos"]
    coarse = [at for at in tags if _COARSE_TAGS.issuperset(set(columns[at]) - set(_NO_VALUE))]
    if len(tags) == 2 and len(coarse) == 1 and "upos" not in roles:
        roles[coarse[0]] = "upos"
    names = [at for at, role in enumerate(roles) if role == "name"]
    if len(names) == 2 and _is_nested(*(columns[at] for at in names)):
        names.pop()
    for role, count in Counter(roles).items():
        if role != SKIPPED and (len(names) if role == "name" else count) > 1:
            places = " and ".join(str(at + 1) for at, own in enumerate(roles) if own == role)
            raise AmbiguousError(f"which of the columns {places} is '{role}'")
    return roles


def _is_nested(outer: list[str], inner: list[str]) -> bool:
    pairs = [(first, second) for first, second in zip(outer, inner) if second.upper() != "O"]
    is_inside = all(first.upper() != "O" for first, _ in pairs)
    repeated = sum(first == second for first, second in pairs)
    return is_inside and 2 * repeated < max(len(pairs), 1)
