"""The contract that every tagger keeps."""

import functools
import json
import sys
import zipfile

import numpy as np
import pytest

from casline.annotators.learning.examples import tag_corpus
from casline.annotators.tag.tagger import load_tagger
from casline.annotators.training.recipes import train
from casline.evaluation.prediction import bare
from casline.pipeline import Document, Model, Pipeline
from casline.pipeline.cas.xmi_writer import write_xmi
from casline.pipeline.plugins import installed
from tests.support.bert import tiny_bert
from tests.support.running import EXAMPLES, TINY, casline, write
from tests.support.xmi import Xmi

EXTRAS = {"crf": "pycrfsuite", "lstm": "torch", "transformer": "transformers"}
NAMES = EXAMPLES / "corpus/names.tsv"
HELD_OUT = [
    "The/DT tram/NN leaves/VBZ near/IN the/DT door/NN ./.",
    "Omar/NNP reads/VBZ the/DT new/JJ maps/NNS ./.",
    "We/PRP can/MD paint/VB the/DT old/JJ boats/NNS ./.",
    "A/DT red/JJ ferry/NN waited/VBD at/IN Leith/NNP ./.",
    "They/PRP painted/VBD the/DT harbour/NN quickly/RB ./.",
    "The/DT leaves/NNS are/VBP cold/JJ ./.",
]
"""Sentences that the training corpus lacks, made of its words."""


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A tiny BERT with random weights, and room for few word pieces."""

    return functools.cache(lambda: tiny_bert(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(scope="module", params=list(installed("taggers")))
def recipe(request, encoder):
    name = request.param
    if name in EXTRAS:
        pytest.importorskip(EXTRAS[name], reason=f"the extra for {name} is not installed")
    settings = {"epochs": 40, "hidden": 32, "rate": 0.02} if name == "lstm" else {}
    if name == "transformer":
        settings = {"encoder": str(encoder()), "epochs": 200, "rate": 0.01}
    return {"tagger": name, "settings": settings, "language": "en"}


@pytest.fixture(scope="module")
def saved(recipe, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "tiny.model"
    settings = [
        part for pair in recipe["settings"].items() for part in ("--set", "{}={}".format(*pair))
    ]
    assert casline("train", TINY, "-o", path, "--tagger", recipe["tagger"], *settings).status == 0
    return path


@pytest.fixture(scope="module")
def pipeline(saved):
    return Pipeline.load(model=saved)


def test_it_tags_sentences_that_it_was_not_trained_on(pipeline, recipe):
    sentences = [[token.split("/") for token in line.split()] for line in HELD_OUT]
    document = pipeline(Document.from_words([[word for word, _ in pairs] for pairs in sentences]))
    gold = [tag for pairs in sentences for _, tag in pairs]
    accuracy = np.mean(np.array(document.tokens.values("pos")) == gold)
    # The encoder here is tiny and not pretrained.
    assert accuracy > (0.7 if recipe["tagger"] == "transformer" else 0.9)


def test_it_is_saved_as_data_and_training_repeats(saved, recipe):
    archive = zipfile.ZipFile(saved)
    arrays = json.loads(archive.read("model.json"))["arrays"]
    assert {"model.json", *(member for *_, member in arrays)} == set(archive.namelist())
    assert all(np.dtype(kind).kind in "biuf" for _, _, kind, *_ in arrays)
    if "epochs" in recipe["settings"]:  # A few epochs show this as well as hundreds.
        short = recipe | {"settings": recipe["settings"] | {"epochs": 3}}
        assert train(TINY, **short).to_bytes() == train(TINY, **short).to_bytes()
    else:
        assert train(TINY, **recipe).to_bytes() == saved.read_bytes()


def test_it_runs_from_yaml_on_any_text(saved, here):
    write(
        {
            "p.yaml": f"annotators: [whitespace_tokenizer, sentence_splitter, {{tagger: {{model: {saved}, confidence: true}}}}]"
        }
    )
    for document in Pipeline.load("p.yaml").pipe(
        ["", "😊 Ünseen", "x" * 5000, "the old ferry " * 400]
    ):
        assert all(token.pos and 0 < token.confidence <= 1 for token in document.tokens)


def test_it_keeps_given_tags_and_follows_them(pipeline):
    document = bare(Document.read(TINY))
    document.tokens[0].pos, document.tokens[1].pos = "VBZ", "unheard"
    tokens = pipeline(document).tokens
    assert (tokens[0].pos, tokens[0].upos, tokens[1].pos) == (
        "VBZ",
        "VERB",
        "unheard",
    ) and tokens.is_filled("pos")


def test_it_finds_names_in_sentences_that_it_was_not_trained_on(recipe):
    pipeline = Pipeline.load(model=train(NAMES, layer="name", **recipe))
    names = pipeline("Omar reads the maps. The tram stops at Leith. We waited.").select("name")
    assert [(name.text, name.value) for name in names] == [("Omar", "PER"), ("Leith", "LOC")]
    Xmi(
        write_xmi([pipeline("Ada walked to Leith. Omar Ada Leith")])[0].data
    ).check_inception_rules()


def test_a_missing_extra_gives_the_install_command(here, monkeypatch):
    monkeypatch.setitem(sys.modules, "pycrfsuite", None)
    assert 'pip install ".[crf]"' in casline("train", TINY, "-o", "m", "--tagger", "crf").err


def test_a_ready_classifier_needs_no_corpus(here, encoder):
    transformers = pytest.importorskip("transformers", reason="the extra 'neural' is not installed")
    network = transformers.AutoModelForTokenClassification.from_pretrained(
        encoder(), id2label={0: "O", 1: "B-PER"}
    )
    network.classifier.bias.data[1] = 50
    network.save_pretrained("ready")
    transformers.AutoTokenizer.from_pretrained(encoder()).save_pretrained("ready")
    assert (
        casline("train", "-o", "m", "--tagger", "transformer", "--set", "encoder=ready").status == 0
    )
    assert [name.value for name in Pipeline.load(model="m")("Ada reads").select("name")] == [
        "PER",
        "PER",
    ]
    assert (
        "Name a corpus"
        in casline(
            "train", "-o", "m", "--tagger", "transformer", "--set", f"encoder={encoder()}"
        ).err
    )


def test_brills_rules_act_as_nltk_applies_them_and_can_be_printed(here, ewt):
    from nltk.tag import brill
    from nltk.tbl import Rule

    document = Document.read(ewt("dev"))
    document = document.copy({"token": document.tokens.take(slice(3000))})
    train(document, tagger="brill", morph_tagger="none", settings={"rules": 30}).save("m")
    tagger, text = Model.load("m").build("pos", load_tagger), tag_corpus([document]).sequences
    first, expected = list(zip(text.strings(), tagger.guesser.tag(text).tolist())), []
    for sentence in text.sentences():
        pairs = first[sentence]
        for source, target, conditions in tagger.rules:
            features = [
                ((brill.Word if isinstance(v, str) else brill.Pos)(d), v) for d, v in conditions
            ]
            Rule("", source, target, features).apply(pairs)
        expected += [tag for _, tag in pairs]
    assert tagger.tag(text).tolist() == expected != [tag for _, tag in first]
    assert casline("list", "m").out.count(" -> ") == len(tagger.rules) == 30


def test_the_memm_is_normalized_locally():
    tagger, text = (
        train(TINY, tagger="memm").build("pos", load_tagger),
        tag_corpus([Document.read(TINY)]).sequences,
    )
    [(_, first), *_] = text.slices(1)
    belief, expected = np.eye(len(tagger.labels) + 1)[0], []
    for row in tagger.weights.scores(tagger.features(first)):
        local = np.exp(row + tagger.transitions[:, 1:])
        belief = np.append(0, belief @ (local / local.sum(axis=1, keepdims=True)))
        expected.append(belief.max())
    candidates = tagger.candidates(first)
    assert candidates.share(np.arange(len(tagger.labels)), candidates.best()) == pytest.approx(
        expected, abs=0.005
    )
