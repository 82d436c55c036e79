"""What a query's result says of itself: what was searched, and what is missing."""

from collections import Counter
from collections.abc import Sequence

from ...annotators.corpus.index import CorpusIndex
from ...annotators.corpus.needs import Needs
from ...annotators.corpus.segment import SegmentedCorpus
from ...pipeline import CaslineError
from ...pipeline.wording import counted, listed


def of_total(shown: int, total: int | None, noun: str) -> str:
    """Returns `7 hits`, `5 of 7 hits` or, if the total is not known, `stopped at 5 hits`."""
    if total is None:
        return f"stopped at {counted(shown, noun)}"
    return counted(total, noun) if shown == total else f"{shown:,} of {counted(total, noun)}"


class Summary:
    """The line that ends a query's output, with the notes and failures that go with it."""

    def __init__(
        self,
        corpus: SegmentedCorpus,
        needs: Needs,
        outcome: str,
        searched_tokens: int | None,
        notes: Sequence[str] = (),
        selector: str = "the query",
    ) -> None:
        """`outcome` says what was found, and `selector` what chose the `searched_tokens`."""
        if not corpus.documents and not corpus.failures:
            raise CaslineError(
                "found no documents. Check the path, or name their format with --from."
            )
        self.title, self.failures = corpus.title, list(corpus.failures)
        self.is_of_index = isinstance(corpus, CorpusIndex)
        lacking = needs.lacking(corpus).items()
        self.notes = [f"{counted(count, 'document')} had no '{name}'" for name, count in lacking]
        self.notes += notes
        size = f"{counted(corpus.documents, 'document')} of {counted(corpus.tokens, 'token')}"
        self.sentence = f"{outcome} in {size}"
        if searched_tokens is not None and searched_tokens < corpus.tokens:
            self.sentence += f"; {selector} selects {counted(searched_tokens, 'token')} of them"

    def failure_lines(self) -> list[str]:
        """Returns each distinct error with the first input that had it."""
        counts = Counter(failure["error"] for failure in self.failures)
        places = {failure["error"]: failure["input"] for failure in reversed(self.failures)}
        return [f"{listed([places[error]], count)}: {error}" for error, count in counts.items()]
