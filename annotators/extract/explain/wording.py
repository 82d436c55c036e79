"""Writes parsed CQL back as text, for messages."""

from ..cql.syntax import (
    ANYTHING,
    Alternation,
    Comparison,
    Concatenation,
    Condition,
    Labelled,
    Lookaround,
    Pattern,
    Repeat,
    SpanPattern,
    TokenPattern,
)

_QUANTIFIERS = {(0, 1): "?", (0, None): "*", (1, None): "+"}


def condition_text(condition: Condition) -> str:
    """Returns a condition as it is written between brackets."""
    if isinstance(condition, Comparison):
        flags = condition.flags.replace("l", "")  # its value is escaped by now
        if condition.operator == "=":
            return f'{condition.feature}="{condition.value}"' + (f"%{flags}" if flags else "")
        return f"{condition.feature}{condition.operator}{condition.value}"
    first = condition.operands[0] if condition.operands else None
    if condition.operator == "!" and isinstance(first, Comparison) and first.operator == "=":
        return condition_text(first).replace("=", "!=", 1)
    parts = [
        f"({text})" if " | " in text or (condition.operator == "!" and " & " in text) else text
        for text in filter(None, map(condition_text, condition.operands))
    ]
    return f"!{parts[0]}" if condition.operator == "!" else f" {condition.operator} ".join(parts)


def pattern_text(pattern: Pattern) -> str:
    """Returns a pattern as it is written in a rule, without its labels."""
    if isinstance(pattern, TokenPattern):
        text, condition = condition_text(pattern.condition), pattern.condition
        is_word = isinstance(condition, Comparison) and text.startswith('word="')
        return text.removeprefix("word=") if is_word else f"[{text}]"
    if isinstance(pattern, SpanPattern):
        inside = f"{pattern.layer} {condition_text(pattern.condition)}".strip()
        return {"": f"<{inside}/>", "start": f"<{inside}>", "end": f"</{inside}>"}[pattern.edge]
    if isinstance(pattern, Concatenation):
        return " ".join(map(pattern_text, pattern.items))
    if isinstance(pattern, Alternation):
        return f"({' | '.join(map(pattern_text, pattern.items))})"
    inner = pattern_text(pattern.pattern)
    if isinstance(pattern, Labelled):
        return inner
    if isinstance(pattern, Lookaround):
        return f"(?{'<' * pattern.is_behind}{'!' if pattern.is_negative else '='} {inner} )"
    if isinstance(pattern, Repeat):
        counts = f"{{{pattern.least},{'' if pattern.most is None else pattern.most}}}"
        inner = f"({inner})" if isinstance(pattern.pattern, Concatenation) else inner
        return inner + _QUANTIFIERS.get((pattern.least, pattern.most), counts)
    opening = SpanPattern(pattern.span.layer, pattern.span.condition, "start")
    closing = SpanPattern(pattern.span.layer, ANYTHING, "end")
    return f"{pattern_text(opening)} {inner} {pattern_text(closing)}"
