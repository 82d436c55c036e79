"""Parsing CQL into a syntax tree."""

import re
from collections.abc import Mapping
from typing import NoReturn

import regex

from ....pipeline import CaslineError
from ....pipeline.errors import suggest
from .syntax import (
    ANYTHING,
    LAYER_ALIASES,
    SAME_AS,
    STRATEGIES,
    TARGET,
    WHOLE_MATCH,
    Alternation,
    BooleanCondition,
    Comparison,
    Concatenation,
    Condition,
    Containing,
    Labelled,
    Lookaround,
    Pattern,
    Query,
    RegionPattern,
    Repeat,
    SpanPattern,
    TokenPattern,
    parts_of,
)

MAX_REPEATS, MAX_NESTING = 1000, 50
_NAME = r"[^\W\d]\w*(?:\.\w+)*"
_STRING = re.compile(
    r""""((?:[^"\\]|\\.)*)"(?:\s*%([cdl]+))?|'((?:[^'\\]|\\.)*)'(?:\s*%([cdl]+))?""", re.S
)
_NUMBER = r"-?\d+(?:\.\d+)?"
_UNSUPPORTED = r"!\s*within\b|(meet|union)\b"
_CONTAINING = r"(!\s*)?containing\b"
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


def parse(text: str, definitions: Mapping[str, Pattern] | None = None) -> Query:
    """Parses a CQL query, which may use the named patterns in `definitions`."""
    return _CqlParser(text, definitions or {}).query()


def parse_condition(text: str) -> Condition:
    """Parses a condition without its brackets, such as `author="Fontane" & year>1890`."""
    return _CqlParser(text, {}).whole_condition()


class _CqlParser:
    """A recursive descent parser for CQL."""

    def __init__(self, text: str, definitions: Mapping[str, Pattern]) -> None:
        self.text, self.definitions, self.at, self.depth = text, definitions, 0, 0
        self.labels: list[str] = []
        """While a constraint is parsed, the labels that it may use."""

    def _peek(self, expression: str | re.Pattern[str]) -> re.Match[str] | None:
        """Skips white space, and returns the expression's match there without consuming it."""
        while self.text[self.at : self.at + 1].isspace():
            self.at += 1
        return re.compile(expression).match(self.text, self.at)

    def _take(self, expression: str | re.Pattern[str]) -> re.Match[str] | None:
        """Consumes and returns the expression's match at the current position, or returns None."""
        match = self._peek(expression)
        self.at = match.end() if match else self.at
        return match

    def _expect(self, expression: str | re.Pattern[str], what: str) -> re.Match[str]:
        """Consumes the expression's match, or raises a syntax error that `what` was expected."""
        return self._take(expression) or self._fail(f"expected {what}")

    def _fail(self, problem: str, at: int | None = None) -> NoReturn:
        """Raises a syntax error with a caret at offset `at`, by default the current one."""
        at = self.at if at is None else at
        start = max(self.text.rfind("\n", 0, at) + 1, at - 60)
        line = self.text[start : at + 30].partition("\n")[0]
        raise CaslineError(f"column {at + 1}: {problem}.\n  {line}\n  {' ' * (at - start)}^")

    def _nest(self, change: int) -> None:
        """Changes the nesting depth, and raises a syntax error past the limit."""
        self.depth += change
        if self.depth > MAX_NESTING:
            self._fail(f"nested over {MAX_NESTING} deep; name a part under 'define'")

    def query(self) -> Query:
        """Parses the whole text: a matching strategy, a pattern, and clauses in any order."""
        modifier = self._take(r"\(\?\s*(\w+)\s*\)")
        strategy = modifier[1].lower() if modifier else "longest"
        if modifier and strategy not in STRATEGIES:
            hint = suggest(strategy, STRATEGIES).rstrip(".?")
            self._fail(f"'{modifier[1]}' is no matching strategy. {hint}", modifier.start())
        pattern, within, containing, constraint = self._alternation(), None, [], None
        while True:
            if within is None and self._take(r"within\b"):
                name = self._take(_NAME)
                within = SpanPattern(LAYER_ALIASES.get(name[0], name[0])) if name else self._span()
                within = SpanPattern(within.layer, within.condition)
            elif clause := self._take(_CONTAINING):
                containing.append(Containing(self._alternation(), bool(clause[1])))
            elif constraint is None and self._take("::"):
                labelled = (part for part in parts_of(pattern) if isinstance(part, Labelled))
                self.labels = [WHOLE_MATCH, *(part.label for part in labelled)]
                constraint, self.labels = self._disjunction(), []
            else:
                break
        self._take(";")
        self._expect(r"\Z", 'a token such as [pos="NN"], or the end')
        return Query(pattern, within, strategy, tuple(containing), constraint)

    def whole_condition(self) -> Condition:
        """Parses the whole text as a condition."""
        condition = self._disjunction()
        self._expect(r"\Z", "'&', '|' or the end")
        return condition

    def _alternation(self) -> Pattern:
        """Parses alternatives that `|` separates."""
        items = [self._concatenation()]
        while self._take(r"\|"):
            items.append(self._concatenation())
        return Alternation(tuple(items)) if len(items) > 1 else items[0]

    def _concatenation(self) -> Pattern:
        """Parses a sequence of items."""
        items = [self._item()]
        while not self._peek(rf"[|);]|::|within\b|{_CONTAINING}|\Z"):
            items.append(self._item())
            _pair_tags(items)
        return Concatenation(tuple(items)) if len(items) > 1 else items[0]

    def _item(self) -> Pattern:
        """Parses an atom with its label and its quantifier, if it has them."""
        if (other := self._peek(_UNSUPPORTED)) and other[0] not in self.definitions:
            self._fail(f"'{other[0]}' is not supported. Use 'within', or (?= ) and (?! )")
        label = self._take(r"([^\W\d]\w*):(?!:)|@")
        pattern, start = self._atom(), self.at
        if mark := self._take(r"[?*+]"):
            pattern = Repeat(pattern, *_REPEATS[mark[0]])
        elif self._take(r"\{"):
            counts = self._expect(
                r"(?=,?\s*\d)(\d{0,9})\s*(,\s*(\d{0,9}))?\s*\}", "a count, as in {1,3}"
            )
            least = int(counts[1] or 0)
            most: int | None = least
            if counts[2]:  # there is a comma
                most = int(counts[3]) if counts[3] else None
            if not least <= (least if most is None else most) <= MAX_REPEATS:
                self._fail(f"give the lower count first, and none over {MAX_REPEATS}", start)
            pattern = Repeat(pattern, least, most)
        return Labelled(label[1] or TARGET, pattern) if label else pattern

    def _atom(self) -> Pattern:
        """Parses a token, a quoted word, a tag, a group in parentheses, or a defined name."""
        if self._take(r"\["):
            condition = ANYTHING if self._peek(r"\]") else self._disjunction()
            self._expect(r"\]", "']', '&' or '|'")
            return TokenPattern(condition)
        if self._peek("[\"']"):
            return TokenPattern(self._value("word"))
        if self._peek("<"):
            return self._span()
        if group := self._take(r"\((?:\?(<?)([=!]))?"):
            self._nest(1)
            pattern = self._alternation()
            self._expect(r"\)", "')'")
            self._nest(-1)
            return Lookaround(pattern, bool(group[1]), group[2] == "!") if group[2] else pattern
        name = self._expect(r"\$?([^\W\d]\w*)", 'a token such as [pos="NN"] or "word"')
        if name[1] not in self.definitions:
            hint = suggest(name[1], self.definitions) if self.definitions else ""
            self._fail(
                f"'{name[1]}' is not defined above. {hint} A word needs quotes".replace("  ", " "),
                name.start(),
            )
        return self.definitions[name[1]]

    def _span(self) -> SpanPattern:
        """Parses a tag such as `<name/>`, `<name>` or `</name>`, with its conditions."""
        opening = self._expect(rf"<(/?)\s*({_NAME})", "a layer, as in <name/>")
        conditions = []
        while not self._peek("/?>") and not self._peek(r"\Z"):
            # As in INCEpTION, <name="PER"/> is short for its value.
            is_short = self._peek("!?=")
            conditions.append(self._comparison("value") if is_short else self._disjunction())
        closing = self._expect("/?>", "'/>'")[0]
        edge = "" if closing == "/>" else "start"
        if opening[1]:
            edge = "end"
        return SpanPattern(
            LAYER_ALIASES.get(opening[2], opening[2]),
            BooleanCondition("&", tuple(conditions)),
            edge,
        )

    def _disjunction(self) -> Condition:
        """Parses conditions that `|` joins."""
        operands = [self._conjunction()]
        while self._take(r"\|"):
            operands.append(self._conjunction())
        return BooleanCondition("|", tuple(operands)) if len(operands) > 1 else operands[0]

    def _conjunction(self) -> Condition:
        """Parses conditions that `&` joins."""
        operands = [self._condition()]
        while self._take("&"):
            operands.append(self._condition())
        return BooleanCondition("&", tuple(operands)) if len(operands) > 1 else operands[0]

    def _condition(self) -> Condition:
        """Parses one comparison, a negated condition, or a condition in parentheses."""
        opening = self._take(r"[!(]")
        if not opening:
            return self._comparison(self._feature())
        self._nest(1)
        condition = (
            BooleanCondition("!", (self._condition(),))
            if opening[0] == "!"
            else self._disjunction()
        )
        if opening[0] == "(":
            self._expect(r"\)", "')'")
        self._nest(-1)
        return condition

    def _feature(self) -> str:
        """Parses a feature's name, which in a constraint must start with a label."""
        example = "a.lemma=b.lemma" if self.labels else 'lemma="be"'
        name = self._expect(_NAME, f"a feature, as in {example}")
        label = name[0].partition(".")[0]
        if self.labels and label not in self.labels:
            hint = suggest(label, self.labels).rstrip(".?")
            self._fail(f"the pattern has no label '{label}'. {hint}", name.start())
        return name[0]

    def _comparison(self, feature: str) -> Condition:
        """Parses the operator and value that follow a feature's name, if there are any."""
        if order := self._take(rf'([<>]=?)\s*"?({_NUMBER})"?'):
            return Comparison(feature, order[1], order[2])
        operator = self._take("!?==?")
        if not operator:
            return Comparison(feature, "")
        if number := self._take(_NUMBER):
            compared = Comparison(feature, "==", number[0])
        elif self.labels and self._peek(_NAME):
            other, flags = self._feature(), self._take("%([cd]+)")
            compared = Comparison(feature, SAME_AS, other, flags[1] if flags else "")
        else:
            compared = self._value(feature)
        return BooleanCondition("!", (compared,)) if operator[0][0] == "!" else compared

    def _value(self, feature: str) -> Comparison:
        """Parses a quoted regular expression with its flags, as a comparison with `feature`."""
        quoted = self._expect(_STRING, 'a value in quotes, as in "NN.*"')
        value, flags = (quoted[1], quoted[2]) if quoted[3] is None else (quoted[3], quoted[4])
        if "l" in (flags or ""):
            value = regex.escape(re.sub(r"\\([\"'\\])", r"\1", value))
        try:
            regex.compile(value)
        except (regex.error, RecursionError) as error:
            self._fail(
                f"a faulty regular expression: {error}. Add %l to take it literally", quoted.start()
            )
        return Comparison(feature, "=", value, flags or "")


def _pair_tags(items: list[Pattern]) -> None:
    """If `items` ends in an end tag, replaces all from its start tag on by one region.

    This is what CQP's StrictRegions does.
    """
    end = items[-1]
    if not isinstance(end, SpanPattern) or end.edge != "end":
        return
    for index in reversed(range(len(items) - 1)):
        start = items[index]
        if isinstance(start, SpanPattern) and start.edge == "start" and start.layer == end.layer:
            span = SpanPattern(start.layer, BooleanCondition("&", (start.condition, end.condition)))
            items[index:] = [RegionPattern(span, Concatenation(tuple(items[index + 1 : -1])))]
            return
