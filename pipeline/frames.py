"""From a column of texts to a pandas data frame of annotations that joins back onto it."""

import itertools
import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .data.document import Document
from .data.roles import LAYERS, STEP_FOR_ROLE, missing_step_error
from .data.tabular import as_lists, columns_of
from .errors import CaslineError, require, suggest
from .streams import (
    Engine,
    MissingTextError,
    annotate_batch,
    as_items,
    describe_failure,
    is_data_frame,
    map_batches,
)


@dataclass
class _FrameRows:
    """The annotations of consecutive texts, as columns."""

    columns: dict[str, list[Any]] = field(default_factory=dict)
    size: int = 0
    counts: list[int] = field(default_factory=list)
    """The number of rows that each text gave."""
    errors: dict[int, CaslineError] = field(default_factory=dict)
    """The error of each text that is missing or failed, by its position."""

    def extend(self, columns: dict[str, list[Any]], size: int) -> None:
        """Appends `size` rows. A column that either side lacks is filled with None."""
        for name in columns:
            if name not in self.columns:
                self.columns[name] = [None] * self.size
        for name, values in self.columns.items():
            values += columns.get(name) or itertools.repeat(None, size)
        self.size += size


def annotations_frame(
    engine: Engine, texts: Any, layer: str, workers: int, text_field: str | None
) -> Any:
    """Returns the data frame that `Pipeline.to_dataframe` describes."""
    pandas = require("pandas", "pandas")
    texts = _text_column(texts, text_field)
    items = list(as_items(texts))
    if not any(isinstance(item, Document) for item in items):
        _check_layer(engine, layer)
    rows = _FrameRows()
    for batch in map_batches(partial(_rows_of_batch, engine, layer), items, workers):
        rows.errors |= {len(rows.counts) + at: error for at, error in batch.errors.items()}
        rows.counts += batch.counts
        rows.extend(batch.columns, batch.size)
    labels = texts.index if isinstance(texts, pandas.Series) else pandas.RangeIndex(len(items))
    if rows.errors:
        warnings.warn(_count_failures(rows.errors, labels), stacklevel=3)
    index = labels.take(np.repeat(np.arange(len(items)), rows.counts))
    if not rows.size:  # so that a program finds its columns in a result without rows
        token_features = sorted(engine.provides - set(LAYERS))
        features = {"token": token_features, "name": ["value"], "chunk": ["value"]}.get(layer, [])
        return pandas.DataFrame(columns=["begin", "end", "text", *features], index=index)
    frame = pandas.DataFrame(rows.columns, index=index)
    # Or the missing head of a root would turn these offsets into floats.
    return frame.astype({name: "Int64" for name in ("head_begin", "head_end") if name in frame})


def _text_column(texts: Any, text_field: str | None) -> Any:
    """Returns the named column of a data frame, and any other collection of texts as it is."""
    if not is_data_frame(texts):
        if text_field is not None:
            raise CaslineError("text_field= names a column of a data frame. Leave it out.")
        return texts
    names = list(texts.columns)
    if names.count(text_field) != 1:
        problem = "is missing" if text_field is None else f"'{text_field}' is not one column"
        raise CaslineError(
            f"text_field {problem}. Name the data frame's column of texts with it, or pass that "
            f"column, as in frame['text']. {suggest(text_field or 'text', map(str, names))}"
        )
    return texts[text_field]


def _check_layer(engine: Engine, layer: str) -> None:
    """Raises an error for a layer that plain texts cannot get from this pipeline."""
    provided = engine.provides
    empty = Document("")
    empty.types, empty.pipeline_layers = engine.types, frozenset(provided & set(LAYERS))
    empty.select(layer)  # which explains a feature's name, and a near miss
    if layer in provided or "." in layer or not engine.is_built_in:
        return
    if layer in STEP_FOR_ROLE:
        raise missing_step_error(layer)
    layers = ", ".join(sorted(empty.pipeline_layers))
    raise CaslineError(
        f"no step of this pipeline adds the layer '{layer}'. Its built-in layers are: {layers}. "
        "Entities are the layer 'name', and noun chunks 'chunk'."
    )


def _rows_of_batch(engine: Engine, layer: str, items: list[object]) -> _FrameRows:
    """Annotates a batch, and returns its rows, which leave a worker faster than documents."""
    rows = _FrameRows()
    for at, (document, error) in enumerate(annotate_batch(engine, items)):
        size = 0 if error else document.count(layer)
        rows.counts.append(size)
        if error:
            rows.errors[at] = error
        elif size:
            columns = as_lists(columns_of(document, layer))
            if document is not items[at]:
                del columns["document"]  # a plain text has no name
            rows.extend(columns, size)
        if document is not items[at]:
            document.close()
    return rows


def _count_failures(errors: dict[int, CaslineError], labels: Any) -> str:
    """Returns the warning that counts the texts without rows, and explains the first failure."""
    failed = [at for at, error in errors.items() if not isinstance(error, MissingTextError)]
    message = (
        f"{len(errors):,} of {len(labels):,} texts gave no rows: "
        f"{len(errors) - len(failed):,} missing, {len(failed):,} failed."
    )
    if not failed:
        return message
    [label] = labels.take(failed[:1]).tolist()
    reason = describe_failure(errors[failed[0]])
    return f"{message} The first to fail has the index {label!r}: {reason}"
