"""What rules and dictionaries share: their names, provenance, and a way to watch their hits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...pipeline import Annotator, Context, Document, Layer
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ...pipeline.data.roles import RULE_FEATURE
from .cql.syntax import Query


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule:
    """A rule, a dictionary or a list of headings, as `explain` and `--provenance` name it."""

    name: str
    """The name that its author gave it; else its file, and for a rule its line."""
    place: str
    """Where it is written, for messages."""
    layers: Sequence[str]
    """The layers that it writes to."""
    query: Query | None = None
    """The CQL that it uses, if any."""


class RuleHits(NamedTuple):
    """What one rule matched in one document."""

    rule: Rule
    document: Document
    spans: Array
    """The begin and end of each match."""
    rivals: Mapping[Rule, Array] = {}
    """The matches of the rules that it competed with: those of its phase, or of its `group`."""


class RuleBasedAnnotator(Annotator):
    """An annotator whose every annotation comes from one of a list of rules."""

    def load(self, context: Context) -> None:
        self._records_provenance = context.provenance
        self._observer: Callable[[RuleHits], None] | None = None

    def listed_rules(self) -> Sequence[Rule]:
        """Returns the loaded rules, in the order in which they run."""
        raise NotImplementedError

    def watch(self, observer: Callable[[RuleHits], None]) -> None:
        """Has each rule's hits reported, while the document is still as the rule saw it."""
        self._observer = observer

    def _record_rule(self, rule: Rule, added: Layer) -> None:
        """Under `--provenance`, names the rule on its annotations, unless it sets that itself."""
        if self._records_provenance:
            unset = added.take(~added.any_column(RULE_FEATURE).is_set())
            put_provenance(unset, RULE_FEATURE, [rule.name] * len(unset))


def put_provenance(annotations: Layer, feature: str, values: Sequence[str | None]) -> None:
    """Sets a feature that says where annotations come from, even if their type lacks it."""
    column = Column.of_text(values)
    for table, rows, places in annotations.parts() if len(annotations) else ():
        table.put(feature, rows, column.take(places))
