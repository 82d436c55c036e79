"""`Corpus`: an index in Python, whose queries give data frames."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ...pipeline import CaslineError, Pipeline
from ...pipeline.data.document import PathLike
from ...pipeline.errors import require
from .collocations import CollocationCounter
from .concordance import Concordance, concordance_table
from .corpora import as_pipeline, open_corpus
from .frequencies import FrequencyCounter, check_frequency_options
from .index import CorpusIndex
from .keywords import KeywordCounter
from .query import CorpusQuery
from .search import Names, as_names

if TYPE_CHECKING:
    from pandas import DataFrame  # type: ignore[import-untyped, unused-ignore]


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise CaslineError(f"limit={limit} is negative. For all rows, give None.")


class Corpus:
    """A corpus index. Its methods do what the commands of the same names do."""

    def __init__(self, path: PathLike) -> None:
        self._index = index = CorpusIndex(path)
        self._folder = str(index.folder.resolve())
        self.documents: int = index.documents
        self.tokens: int = index.tokens
        self.failures: list[dict[str, str]] = index.failures
        """The inputs that are missing from the index, each with its `input` and `error`."""

    @staticmethod
    def open(path: PathLike) -> "Corpus":
        """Opens an index that `casline index` or `Corpus.build` made."""
        return Corpus(path)

    @staticmethod
    def build(
        inputs: PathLike | Iterable[PathLike],
        path: PathLike,
        pipeline: Pipeline | PathLike | None = None,
        metadata: "PathLike | DataFrame | None" = None,
        **options: Any,
    ) -> "Corpus":
        """Makes or updates an index of files, and opens it. The options are `Pipeline.run`'s.

        `pipeline` may be a name, as after `-p`, and `metadata` a pandas data frame.
        """
        from .building import build_index

        loaded = as_pipeline(pipeline)
        result = build_index(inputs, path, loaded, metadata, pipeline is not None, **options)
        for failure in result.record.failures:
            logging.getLogger("casline").warning("failed: {input}: {error}".format_map(failure))
        if not result.documents:
            raise CaslineError("no document could be indexed. Check the inputs and their format.")
        return Corpus.open(path)

    def __fspath__(self) -> str:
        """Returns the index's folder, so that `casline.search` takes a corpus."""
        return self._folder

    def __repr__(self) -> str:
        return (
            f"<Corpus {self._index.title!r}: {self.documents:,} documents, {self.tokens:,} tokens>"
        )

    def search(
        self,
        query: str,
        *,
        count: Names = None,
        by: Names = None,
        context: int = 40,
        sort: str | None = None,
        sample: int | None = None,
        seed: int = 0,
        fields: Names = None,
        limit: int | None = None,
    ) -> "DataFrame":
        """Returns a KWIC concordance or, with `count` or `by`, a frequency list."""
        _check_limit(limit)
        parsed = CorpusQuery(query)
        if count or by:
            check_frequency_options(sort, sample, as_names(fields))
            counter = FrequencyCounter(parsed, as_names(count), as_names(by))
            return counter.count(self._index, limit).to_dataframe()
        names = self._index.table_fields if fields is None else as_names(fields)
        concordance = Concordance(parsed, context, sort, sample, seed, names)
        header, rows = concordance_table(
            concordance.lines(self._index, limit, counts_all=True), names
        )
        frame = require("pandas", "pandas").DataFrame(list(rows), columns=header)
        frame.attrs["hits"] = concordance.hits
        return frame

    def collocations(
        self,
        query: str,
        *,
        window: int | None = None,
        deprel: str | None = None,
        by: str | None = None,
        count: str = "lemma",
        min_frequency: int = 1,
        limit: int | None = None,
    ) -> "DataFrame":
        """Returns the collocates in a window (of 5), in one relation, or `by="deprel"` in each."""
        _check_limit(limit)
        counter = CollocationCounter(CorpusQuery(query), count, window, deprel, by)
        return counter.count(self._index, min_frequency, limit).to_dataframe()

    def keywords(
        self,
        focus: str | None = None,
        *,
        reference: PathLike | None = None,
        count: str = "lemma",
        min_frequency: int = 1,
        limit: int | None = None,
    ) -> "DataFrame":
        """Returns the keywords of a part such as `author="Fontane"`, or else of the whole corpus.

        It is compared with the `reference`, a `Corpus` or a path, or else with this one's rest.
        """
        _check_limit(limit)
        counter = KeywordCounter(focus, count)
        other = None if reference is None else open_corpus(reference, counter.reference_needs)
        return counter.count(self._index, other, min_frequency, limit).to_dataframe()
