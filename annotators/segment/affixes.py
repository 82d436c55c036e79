"""The clitics that an unknown token may have, and the features that decide whether it has them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...pipeline.arrays.index import hash_strings
from ...pipeline.arrays.kernels import Array
from .enclitics import Suffixes, without_acutes
from .rules import fold_case

Expansion = Sequence[str]
"""The syntactic words that a token stands for, in lower case."""
_SHORTEST_HOST = 2


class Affixes(NamedTuple):
    """The clitics before and after a host word: their spelling, and the words that they
    stand for.
    """

    front: str
    front_words: Expansion
    back: str
    back_words: Expansion
    drops_accent: bool
    """Whether the host loses its accent, as `dámelo` gives `da`."""

    def host(self, token: str) -> str:
        """Returns the word that is left of the token without these clitics."""
        inner = token[len(self.front) : len(token) - len(self.back)]
        return without_acutes(inner) if self.drops_accent else inner

    def expansion(self, token: str) -> Expansion:
        """Returns the token's syntactic words: the leading clitics, the host and the
        trailing ones.
        """
        return [*self.front_words, self.host(token), *self.back_words]


class AffixIndex:
    """Finds the clitics that a token may have, by its first and last letters."""

    def __init__(self, affixes: Sequence[Affixes]) -> None:
        self._by_spelling: dict[tuple[str, str], list[Affixes]] = defaultdict(list)
        for clitics in affixes:
            self._by_spelling[clitics.front, clitics.back].append(clitics)
        backs: dict[str, list[str]] = defaultdict(list)
        for front, back in sorted(self._by_spelling, key=lambda pair: len(pair[0])):
            backs[front].append(back)
        self._backs = {front: Suffixes(spellings) for front, spellings in backs.items()}
        """For each spelling of leading clitics, the shortest first, those of the trailing ones."""
        self._fronts = tuple(front for front in self._backs if front)

    def fitting(self, token: str) -> list[Affixes]:
        """Returns the combinations of clitics that match the token's ends and leave a host."""
        fitting = []
        for front in self._backs if token.startswith(self._fronts) else ("",):
            if front not in self._backs or not token.startswith(front):
                continue
            for back in reversed(self._backs[front].of(token)):
                host = token[len(front) : len(token) - len(back)]
                if len(host) >= _SHORTEST_HOST:
                    fitting += [
                        clitics
                        for clitics in self._by_spelling[front, back]
                        if not clitics.drops_accent or without_acutes(host) != host
                    ]
        return fitting


def spelling_features(written: str, affixes: Affixes, host_tag: str) -> list[str]:
    """Returns the features for deciding whether an unknown token is a host with these clitics.

    Model files hold the hashes of these strings.
    """
    host = affixes.host(fold_case(written))
    clitics = " ".join([affixes.front, *affixes.front_words, affixes.back, *affixes.back_words])
    kind = f"{bool(affixes.front)} {bool(affixes.back)} {affixes.back[:1] == '-'}"
    is_accented = host != without_acutes(host)
    return [
        f"own {clitics}",
        f"own tag {clitics} {host_tag}",
        f"tag {kind} {host_tag}",
        f"case {kind} {written[0].isupper()} {bool(host_tag)}",
        f"accent {kind} {affixes.drops_accent} {is_accented}",
        f"length {kind} {min(len(host), 7)} {len(affixes.front)}",
        *[f"end {kind} {host[-size:]}" for size in (1, 2, 3, 4)],
        *[f"start {clitics} {host[:size]}" for size in (1, 2)],
    ]


def hash_features(rows: Sequence[list[str]]) -> Array:
    """Returns the hashes of equally long rows of feature strings, as a matrix."""
    return hash_strings([name for row in rows for name in row]).reshape(len(rows), -1)
