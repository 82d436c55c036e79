"""Language codes and names, from `descriptors/languages.tsv`."""

import re
from functools import cache
from typing import NamedTuple

from .resources import BUILT_IN


class Language(NamedTuple):
    code: str
    name: str
    aliases: list[str]
    common_words: frozenset[str]


@cache
def languages() -> dict[str, Language]:
    rows = (BUILT_IN / "languages.tsv").read_text("utf-8").splitlines()[1:]
    fields = ([*row.split("\t"), ""] for row in rows)
    return {
        code: Language(code, name, aliases.split(), frozenset(words.split()))
        for code, name, aliases, words, *_ in fields
    }


@cache
def _codes() -> dict[str, str]:
    known = languages().values()
    return {alias: each.code for each in known for alias in (each.name.lower(), *each.aliases)}


def language_of(tag: str | None) -> str | None:
    """The two-letter code for `de-AT`, `deu` or `German`; None where no language is declared."""
    code = re.split("[-_]", (tag or "").strip().lower())[0]
    return None if code in ("", "x", "und", "mul", "zxx") else _codes().get(code, code)


def default_language() -> str:
    return next(iter(languages()))


def name_of(code: str) -> str:
    return languages()[code].name if code in languages() else code


def described(code: str) -> str:
    return f"{name_of(code)} ('{code}')" if code in languages() else f"'{code}'"
