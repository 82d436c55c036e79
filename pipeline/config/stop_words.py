"""The stop words of the bundled languages, from `descriptors/stop_words/`.

Each list holds closed-class words only: determiners, pronouns, adpositions, conjunctions, the forms
of auxiliary and modal verbs, and grammatical adverbs.
"""

from functools import lru_cache

from ..errors import CaslineError
from .languages import default_language, described, language_of
from .resources import BUILT_IN


@lru_cache(64)
def stop_words(language: str | None) -> frozenset[str]:
    """Returns a language's stop words in lower case, and raises an error if it has no list.

    A word with an apostrophe is there with the straight one and with the typographic one.
    """
    code = language_of(language) or default_language()
    files = {path.stem: path for path in (BUILT_IN / "stop_words").glob("*.txt")}
    if code not in files:
        raise CaslineError(
            f"is_stop: there are stop words for {', '.join(sorted(files))}, but none for "
            f"{described(code)}. Use a list of your own, or filter by token.upos."
        )
    text = files[code].read_text("utf-8")
    return frozenset(text.split() + text.replace("'", "’").split())
