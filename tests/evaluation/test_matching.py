"""The comparison of annotations, against brute force and seqeval."""

import itertools
import json
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from casline import Annotator, Document, Pipeline
from casline.evaluation.tagging import collect
from tests.support.running import casline, write

TEXT = "ab cd ef gh"
spans = st.tuples(st.integers(0, 8), st.integers(1, 3)).map(lambda pair: (pair[0], sum(pair)))
rows = st.tuples(spans, spans, st.sampled_from("AB"), st.sampled_from([True, False, None]))
sides = st.lists(rows, min_size=1, max_size=5)


def add_rows(document, annotations, is_relation):
    """Adds each (source, target, value, negated) row as a span at its source, or as a relation."""
    sources, targets, values, negated = map(list, zip(*annotations))
    ends = {}
    if is_relation:
        ends["Governor"] = list(document.add("entity", sources))
        ends["Dependent"] = list(document.add("entity", targets))
    document.add("thing", sources, value=values, negated=negated, **ends)


def replaying(add):
    """Returns a pipeline that calls `add` on each document."""

    class Replay(Annotator):
        provides = ("thing", "entity")

        def process(self, document):
            add(document)

    return Pipeline.of(Replay())


def most_overlaps(gold, predicted):
    """Returns the size of the largest one-to-one pairing, by trying them all."""
    if not gold:
        return 0
    (ends, *label), *rest = gold
    sizes = [most_overlaps(rest, predicted)]
    for other in predicted:
        touch = [set(range(*a)) & set(range(*b)) for a, b in zip(ends, other[0])]
        if all(touch) and list(other[1:]) == label:
            sizes.append(1 + most_overlaps(rest, predicted - {other}))
    return max(sizes)


@settings(max_examples=120)
@example(  # the largest pairing must undo the exact match
    [(span, span, "A", True) for span in [(0, 3), (2, 5)]],
    [(span, span, "A", True) for span in [(2, 5), (4, 7)]],
    False,
)
@given(sides, sides, st.booleans())
def test_scores_equal_brute_force(gold_rows, predicted_rows, is_relation):
    gold_rows = [*gold_rows, (*gold_rows[0][:3], True)]  # so that some annotation has the feature
    document = Document.from_words(TEXT.split())
    add_rows(document, gold_rows, is_relation)
    pipeline = replaying(lambda copy: add_rows(copy, predicted_rows, is_relation))
    scores = collect(pipeline, [document], "thing:value,negated").tally().scores()
    gold, predicted = (
        {(row[: 1 + is_relation], row[2], bool(row[3])) for row in side}
        for side in (gold_rows, predicted_rows)
    )
    for ours, count in ((scores, lambda a, b: len(a & b)), (scores["overlap"], most_overlaps)):
        correct, f1s = count(gold, predicted), []
        assert (ours["correct"], ours["gold"], ours["predicted"]) == (
            correct,
            len(gold),
            len(predicted),
        )
        for label in {row[1:] for row in gold | predicted}:
            a, b = ({row for row in side if row[1:] == label} for side in (gold, predicted))
            f1s.append(200 * count(a, b) / (len(a) + len(b)))
        micro = 200 * correct / (len(gold) + len(predicted))
        assert (ours["f1"], ours["macro"]["f1"]) == pytest.approx(
            (micro, sum(f1s) / len(f1s)), abs=0.006
        )


def test_span_scores_equal_seqevals(here):
    metrics = pytest.importorskip("seqeval.metrics", reason="seqeval is not installed")
    chance, labels = random.Random(0), ["O", "B-A", "I-A", "B-B", "I-B", "O", "B-B"]
    gold, predicted = ([chance.choices(labels, k=6) for _ in range(60)] for _ in range(2))
    for name, side in (("gold.tsv", gold), ("predicted.tsv", predicted)):
        write({name: "\n".join("".join(f"w\t{tag}\n" for tag in tags) for tags in side)})
    names = Document.read("predicted.tsv").select("name")
    pipeline = replaying(lambda copy: copy.add("thing", list(names), value=names.values("value")))
    summary = collect(pipeline, [Document.read("gold.tsv")], "thing", "name").summary()
    agreement = json.loads(casline("agree", "gold.tsv", "predicted.tsv", "--json").out)
    report = metrics.classification_report(gold, predicted, output_dict=True)
    ours = {"micro avg": summary["thing"], "macro avg": summary["thing"]["macro"]} | summary["tags"]
    for row, key in itertools.product(ours, ("precision", "recall", "f1")):
        expected = 100 * report[row][key.replace("f1", "f1-score")]
        assert ours[row][key] == pytest.approx(expected, abs=0.006)
    assert agreement["pairwise_f1"]["gold.tsv / predicted.tsv"]["f1"] == ours["micro avg"]["f1"]
