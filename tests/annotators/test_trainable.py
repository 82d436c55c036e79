"""A plug-in brings its own training, distillation and scoring to the commands."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from casline import Model, Pipeline
from casline.annotators.tag.pos_training import train_supporting_tagger
from casline.annotators.trainable import TrainableAnnotator
from casline.pipeline import plugins
from casline.pipeline.config.settings import StrictSettings
from tests.support.running import casline, write


def arcs(document):
    """Returns the distance to each token's head, and its relation."""
    tokens = list(document.tokens)
    rows = {token.begin: row for row, token in enumerate(tokens)}
    heads, relations = document.tokens.values("head"), document.tokens.values("deprel")
    return [
        relation and (str(rows[head.begin] - row if head else 0), relation)
        for row, (head, relation) in enumerate(zip(heads, relations))
    ]


def set_arcs(document, labels):
    tokens, last = document.tokens, len(labels) - 1
    heads = [min(max(row + int(distance), 0), last) for row, (distance, _) in enumerate(labels)]
    tokens.put("head", [tokens[head] for head in heads])
    tokens.put("deprel", [relation for _, relation in labels])


class ToyParser(TrainableAnnotator):
    """Gives each word the arc that it had most often in training."""

    requires = ("token", "sentence", "pos")
    provides = learns = ("deprel", "head")

    class TrainingSettings(StrictSettings):
        fallback: str = "dep"

    @classmethod
    def train(cls, run):
        train_supporting_tagger(run)
        counts = defaultdict(Counter)
        for document in run.with_distilled().documents():
            for word, arc in zip(document.words.texts(), arcs(document)):
                counts[word][arc] += 1
        best = {word: counter.most_common(1)[0][0] for word, counter in counts.items()}
        run.model.parts["deprel"] = {"fallback": cls.training_settings(run.recipe).fallback}
        run.model.parts["arcs"] = {"supporting": True, "by_word": best}
        run.model.annotators.append("toy_parser")

    @classmethod
    def get_labels(cls, document, target):
        return arcs(document)

    @classmethod
    def set_labels(cls, document, labels, run):
        set_arcs(document, labels)

    @classmethod
    def scored_labels(cls, document, target):
        return {
            "las": [arc and " ".join(arc) for arc in arcs(document)],
            "uas": [arc and arc[0] for arc in arcs(document)],
        }

    @staticmethod
    def label_category(label):
        return label.split()[1]

    @classmethod
    def count_correct_words(cls, gold, predicted, alignment):
        expected, actual = arcs(gold), arcs(predicted)
        return {"las": sum(expected[left] == actual[right] for left, right in alignment)}

    def load(self, context):
        parts = context.model("deprel").parts
        self._arcs, self._fallback = parts["arcs"]["by_word"], ("1", parts["deprel"]["fallback"])

    def process(self, document):
        words = document.words.texts()
        set_arcs(document, [self._arcs.get(word, self._fallback) for word in words])


def treebank(*sentences):
    """Returns CoNLL-U for sentences of a determiner, a subject and a verb."""
    analyses = [("DET", 2, "det"), ("NOUN", 3, "nsubj"), ("VERB", 0, "root")]
    return "".join(
        f"# text = {sentence}\n"
        + "".join(
            f"{number}\t{word}\t_\t{tag}\t{tag}\t_\t{head}\t{relation}\t_\t_\n"
            for number, (word, (tag, head, relation)) in enumerate(
                zip(sentence.split(), analyses), 1
            )
        )
        + "\n"
        for sentence in sentences
    )


def forget_installed_plugins():
    for function in vars(plugins).values():
        getattr(function, "cache_clear", lambda: None)()


@pytest.fixture(autouse=True)
def installed_parser(here, monkeypatch):
    entry_point = f"[casline.annotators]\ntoy_parser = {__name__}:ToyParser\n"
    write(
        {
            "site/toy-1.dist-info/METADATA": "Name: toy\nVersion: 1\n",
            "site/toy-1.dist-info/entry_points.txt": entry_point,
            "train.conllu": treebank("The dog barks", "A cat sleeps"),
            "test.conllu": treebank("The cat barks", "A fox sleeps"),
        }
    )
    monkeypatch.syspath_prepend(here / "site")
    forget_installed_plugins()
    yield
    forget_installed_plugins()


def train(corpus, *options):
    done = casline("train", corpus, "--layer", "deprel", "--language", "en", *options)
    assert done.status == 0, done.err


def evaluate(*options):
    done = casline("evaluate", "test.conllu", "--json", *options)
    assert done.status == 0, done.err
    return json.loads(done.out)


def test_a_plug_in_is_trained_loaded_and_scored_by_its_own_metrics():
    train("train.conllu", "-o", "parser.model")
    parsed = Pipeline.load(model="parser.model")("A dog sleeps")
    assert parsed.tokens.values("deprel") == ["det", "nsubj", "root"]
    scores = evaluate("--model", "parser.model")
    # The unseen word `fox` gets the right head and the wrong relation.
    assert (scores["uas"]["accuracy"], scores["las"]["accuracy"]) == (100, 83.33)
    recall = {relation: row["recall"] for relation, row in scores["tags"].items()}
    assert recall == {"det": 100, "nsubj": 50, "root": 100, "dep": None}
    assert evaluate("--model", "parser.model", "--raw")["las"]["f1"] == 83.33


def test_a_plug_in_is_cross_validated_and_compared():
    assert evaluate("--layer", "deprel", "--folds", 2)["uas"]["accuracy"] == 100
    train("train.conllu", "-o", "parser.model")
    done = casline("compare", "test.conllu", "--model", "parser.model")
    assert "las accuracy" in done.out and "83.33" in done.out, done.err


def test_a_plug_in_learns_from_a_teacher():
    write({"more.conllu": treebank("The fox runs"), "untagged.txt": "The fox runs"})
    train("more.conllu", "-o", "teacher.model")
    teacher = ["--teacher", "teacher.model", "--teacher-cache", "cache"]
    train("train.conllu", *teacher, "--untagged", "untagged.txt", "-o", "student.model")
    assert evaluate("--model", "student.model")["las"]["accuracy"] == 100


def test_a_plug_in_has_its_own_settings_and_replaces_its_own_model():
    train("train.conllu", "-o", "parser.model")
    train("train.conllu", "-o", "parser.model", "--set", "fallback=nsubj")
    assert Model.load("parser.model").parts["deprel"] == {"fallback": "nsubj"}
    done = casline("train", "train.conllu", "--layer", "deprel", "--set", "order=2", "-o", "x")
    assert done.status != 0 and "order" in done.err and not Path("x").exists()
