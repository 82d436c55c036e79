"""The syntax tree of a CQL query, and what can be read off it."""

from dataclasses import dataclass, replace

from ..scopes import WHOLE_TEXT

LAYER_ALIASES = {"s": "sentence", "p": "paragraph", "head": "heading", "doc": WHOLE_TEXT}
STRATEGIES = ("longest", "standard", "shortest", "traditional")
TARGET = "target"
"""The label that `@` stands for."""
WHOLE_MATCH = "match"
"""The label by which a constraint names the whole match."""
HEAD = "head"
"""In a token's condition, its dependency head. As a tag, it is short for `heading`."""
SAME_AS = "is"
"""The operator of `a.lemma=b.lemma` in a constraint, whose value names the other side."""


@dataclass(frozen=True)
class Comparison:
    """A test of one feature, as in `lemma="be"` or `amount>500`."""

    feature: str
    operator: str
    """`=` for an expression, `==`, `<` and so on for a number; empty if it need only be set."""
    value: str = ""
    flags: str = ""


@dataclass(frozen=True)
class BooleanCondition:
    """A boolean combination of conditions."""

    operator: str
    """`&`, `|`, or `!` with one operand."""
    operands: "tuple[Condition, ...]"


Condition = Comparison | BooleanCondition
ANYTHING = BooleanCondition("&", ())


@dataclass(frozen=True)
class TokenPattern:
    """One token that meets a condition, as in `[pos="NN"]`."""

    condition: Condition


@dataclass(frozen=True)
class SpanPattern:
    """A whole annotation, as in `<name/>`, or the position where one starts or ends."""

    layer: str
    condition: Condition = ANYTHING
    edge: str = ""
    """`start` or `end`; empty for the whole annotation."""


@dataclass(frozen=True)
class Lookaround:
    """A lookahead or lookbehind, which consumes no token."""

    pattern: "Pattern"
    is_behind: bool
    is_negative: bool


@dataclass(frozen=True)
class Concatenation:
    items: "tuple[Pattern, ...]"


@dataclass(frozen=True)
class Alternation:
    items: "tuple[Pattern, ...]"


@dataclass(frozen=True)
class Repeat:
    """A pattern that occurs from `least` to `most` times; None is no upper limit."""

    pattern: "Pattern"
    least: int
    most: int | None


@dataclass(frozen=True)
class Labelled:
    """A named group, as in `who:[upos="PROPN"]+`."""

    label: str
    pattern: "Pattern"


@dataclass(frozen=True)
class RegionPattern:
    """An annotation whose tokens match a pattern, as in `<name> []+ </name>`."""

    span: SpanPattern
    pattern: "Pattern"


Pattern = (
    TokenPattern
    | SpanPattern
    | RegionPattern
    | Lookaround
    | Concatenation
    | Alternation
    | Repeat
    | Labelled
)


@dataclass(frozen=True)
class Containing:
    """A pattern of which each match must contain a match, or none."""

    pattern: Pattern
    is_negative: bool


@dataclass(frozen=True)
class Query:
    """A pattern with its clauses and its matching strategy."""

    pattern: Pattern
    within: SpanPattern | None = None
    strategy: str = "longest"
    """One of CQP's matching strategies."""
    containing: tuple[Containing, ...] = ()
    constraint: Condition | None = None
    """The condition after `::`, in which each feature starts with a label."""


def parts_of(pattern: Pattern) -> list[Pattern]:
    """Returns the pattern and all its subpatterns, each once however often it is used."""
    parts, stack = dict[int, Pattern](), [pattern]
    while stack:
        part = stack.pop()
        if parts.setdefault(id(part), part) is part and isinstance(
            part, Concatenation | Alternation
        ):
            stack += [item for item in part.items if id(item) not in parts]
        elif isinstance(part, RegionPattern):
            stack += [inner for inner in (part.span, part.pattern) if id(inner) not in parts]
        elif isinstance(part, Lookaround | Repeat | Labelled) and id(part.pattern) not in parts:
            stack.append(part.pattern)
    return list(parts.values())


def features_in(condition: Condition) -> list[str]:
    """Returns the names of the features that a condition tests."""
    if isinstance(condition, Comparison):
        return [condition.feature, *([condition.value] if condition.operator == SAME_AS else [])]
    return [name for operand in condition.operands for name in features_in(operand)]


def metadata_conditions(query: Query) -> list[Condition]:
    """Returns the conditions such as `text.year>1990` that every match must meet."""
    conditions = _required_conditions(query.pattern)
    for condition in conjuncts(query.constraint or ANYTHING):
        if isinstance(condition, Comparison) and condition.operator != SAME_AS:
            conditions.append(replace(condition, feature=condition.feature.partition(".")[2]))
    return [condition for condition in conditions if _layers_in(condition) == {WHOLE_TEXT}]


def _layers_in(condition: Condition) -> set[str]:
    """Returns the layers whose features a token's condition tests; its own has no name."""
    layers = (name.rpartition(".")[0] for name in features_in(condition))
    return {LAYER_ALIASES.get(layer, layer) for layer in layers}


def conjuncts(condition: Condition) -> list[Condition]:
    """Returns the parts of a condition that `&` joins."""
    if isinstance(condition, BooleanCondition) and condition.operator == "&":
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [condition]


def _required_conditions(pattern: Pattern) -> list[Condition]:
    """Returns conditions that some token of every match meets."""
    if isinstance(pattern, Concatenation):
        return [condition for item in pattern.items for condition in _required_conditions(item)]
    if isinstance(pattern, Labelled | RegionPattern) or (
        isinstance(pattern, Repeat) and pattern.least
    ):
        return _required_conditions(pattern.pattern)
    return conjuncts(pattern.condition) if isinstance(pattern, TokenPattern) else []
