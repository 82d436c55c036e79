"""The dependency parser: training, parsing under constraints, scoring and output."""

import json
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from udtools import Validator, udeval

from casline import Document, Model, Pipeline
from casline.annotators.neural.encoder import Encoder
from casline.annotators.neural.layers import ONE, Linear
from casline.annotators.neural.products import TILE_COLUMNS, multiply, pack_weights
from casline.annotators.neural.word_vectors import WordVectors
from casline.annotators.training import train
from casline.pipeline import CaslineError
from casline.pipeline.data.column import Column
from casline.pipeline.data.heads import head_indexes
from tests.support.bert import tiny_bert
from tests.support.running import EXAMPLES, TINY, casline, write
from tests.support.trees import is_tree
from tests.support.xmi import Xmi

TREES = EXAMPLES / "corpus/trees.conllu"
SENTENCE = "The old pilot steers the ferry."
HEADS, RELATIONS = [2, 2, 3, 3, 5, 3, 3], ["det", "amod", "nsubj", "root", "det", "obj", "punct"]
SMALL = {"hidden": 16, "epochs": 50, "rate": 0.02, "dropout": 0}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pytest.importorskip("torch", reason="the extra 'neural' is not installed")
    path = tmp_path_factory.mktemp("parser") / "parser.model"
    settings = [f"--set={name}={value}" for name, value in SMALL.items()]
    done = casline("train", TREES, "--layer", "deprel", "--language", "en", *settings, "-o", path)
    assert done.status == 0, done.err
    return path


@pytest.fixture(scope="module")
def pipeline(model):
    return Pipeline.load(model=model)


def tokenized():
    return Document.from_words([[*SENTENCE[:-1].split(), "."]])


def analysis(document):
    return head_indexes(document).tolist(), document.tokens.values("deprel")


def test_a_trained_model_parses_raw_text_without_pytorch(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for name in ("parse.training", "neural.encoder_training", "neural.fitting"):
        monkeypatch.setitem(sys.modules, f"casline.annotators.{name}", None)
    pipeline = Pipeline.load(model=model)
    document = pipeline(SENTENCE)
    assert analysis(document) == (HEADS, RELATIONS) and document.tokens[3].upos == "VERB"
    assert "deprel_confidence" not in document.tokens.features
    assert len(pipeline(" ").tokens) == 0 and analysis(pipeline("Ahoy")) == ([0], ["root"])


def encoded(encoder, document):
    return np.concatenate([vectors for _, vectors in encoder.encode_document(document)]) / ONE


def test_the_encoder_computes_what_pytorch_does(model):
    from casline.annotators.neural import encoder_training as training

    document, random = Document.read(TREES), np.random.default_rng(0)
    rows = {word: row % 5 for row, word in enumerate(document.words.distinct()[::2])}
    word_vectors = WordVectors.of(rows, random.normal(size=(5, 12)).astype(np.float32))
    corpus = training.TrainingTokens([document])
    table = training._TableInput(word_vectors, corpus)
    reference = training.TrainableEncoder(corpus, 16, 0, table)
    reference.network.to(training.DEVICE).eval()
    batch = training.PaddedBatch.of(corpus.starts, np.arange(len(corpus.starts) - 1))
    with mock.patch.object(training, "_FEATURE_DROPOUT", 0):
        expected = reference.encode(batch).detach().cpu().numpy()[batch.is_token]
    assert np.abs(encoded(Encoder(reference.save()["encoder"]), document) - expected).max() < 0.03


def test_a_word_finds_its_vector_in_another_case_or_as_the_end_of_a_compound():
    index = WordVectors.of({"Kiel": 0, "boat": 1, "Boat": 2}, np.eye(3)).word_index
    words = Column.of_text(["Kiel", "KIEL", "kiel", "Boat", "bOAT", "U-boat", "gull"])
    assert index.rows_of(words).tolist() == [1, 1, 0, 3, 2, 2, 0]


def test_a_linear_layer_makes_no_rounding_errors():
    random = np.random.default_rng(0)
    weights = random.normal(size=(50, 192))
    layer = Linear({"weights.x.weight": weights, "weights.x.bias": np.zeros(50)}, "x", 192)
    # Activations with the signs of the weights give the largest sums.
    activations = (np.sign(weights) * random.integers(1000, 1025, weights.shape)).astype(np.int16)
    assert (layer(activations)[7:8] == layer(activations[7:8])).all()
    assert np.abs(layer(activations) - activations / ONE @ weights.T).max() < 0.5


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 9), st.integers(1, 35), st.integers(1, 35))
def test_a_product_of_any_shape_is_numpys(rows, inputs, outputs):
    random = np.random.default_rng(0)
    weights = random.integers(-9000, 9000, (outputs, inputs), np.int16)
    packed = pack_weights(weights)
    padded = np.zeros((12, 2 * packed.shape[1]), np.int16)
    padded[:rows, :inputs] = random.integers(-1024, 1025, (rows, inputs))
    sums = np.zeros((12, len(packed) * TILE_COLUMNS), np.int32)
    multiply(padded, rows, packed, sums)
    assert (sums[:, :outputs] == padded[:, :inputs].astype(int) @ weights.T).all()


def test_vectors_are_the_same_to_the_bit_in_any_batch(model):
    encoder, document = Encoder(Model.load(model).parts["encoder"]), Document.read(TINY)
    sentences = [[token.text for token in sentence] for sentence in document.sentences]
    alone = [encoded(encoder, Document.from_words(words)) for words in sentences]
    assert (encoded(encoder, Document.from_words(sentences)) == np.concatenate(alone)).all()


def test_trees_and_confidences_do_not_depend_on_the_batch(pipeline):
    def results(documents):
        return [(analysis(d), d.tokens.values("deprel_confidence")) for d in documents]

    texts, confident = Document.read(TINY).sentences.texts(), pipeline.with_probabilities()
    assert results(confident.pipe(texts)) == results(map(confident, texts))


def test_a_sentence_that_spans_several_batches_gets_one_tree(pipeline):
    document = pipeline(Document.from_words([["Gulls", "follow"], SENTENCE[:-1].split() * 900]))
    heads, relations = analysis(document)
    assert is_tree(head - 2 for head in heads[2:]) and relations.count("root") == 2


@pytest.mark.parametrize(
    ("token", "head", "relation"),
    [(3, 5, None), (5, None, "root"), (3, None, "made:up"), (3, None, "obj"), (0, 4, "made:up")],
)
def test_existing_heads_and_relations_stay_and_constrain_the_rest(pipeline, token, head, relation):
    document = tokenized()
    tokens = document.tokens
    tokens[token].head, tokens[token].deprel = head and tokens[head], relation
    heads, relations = analysis(pipeline(document))
    assert is_tree(heads) and document.tokens.is_filled("head") and all(relations)
    assert head in (None, heads[token]) and relation in (None, relations[token])
    assert [name == "root" for name in relations] == [h == row for row, h in enumerate(heads)]


def test_a_head_in_another_sentence_stays_and_gets_a_relation(pipeline):
    document = Document.from_words([["The", "crew", "waits"], ["Gulls", "follow"]])
    document.tokens[0].head = document.tokens[3]
    heads, relations = analysis(pipeline(document))
    assert heads == [3, 2, 2, 4, 4] and relations[0] not in (None, "root")


def test_a_token_whose_head_was_removed_gets_another(pipeline):
    document = pipeline(SENTENCE)
    document.remove(document.tokens[5])
    assert is_tree(head_indexes(pipeline(document)))


def test_confidences_are_given_for_what_was_predicted(pipeline):
    document = tokenized()
    document.tokens[0].head, document.tokens[0].deprel = document.tokens[2], "det"
    confident = pipeline.with_probabilities()
    given, *predicted = confident(document).tokens.values("deprel_confidence")
    nonsense = confident("at at at . near the the").tokens.values("deprel_confidence")
    assert given is None and 0 <= min(nonsense) < 0.5 < min(predicted) <= max(predicted) <= 1


def test_trees_reach_xmi_conllu_and_the_page(model, here):
    write({"in.txt": f"{SENTENCE} Nobody knows, it seems, where the gulls go."})
    for name in ("xmi", "conllu", "html"):
        done = casline("run", "in.txt", "--model", model, "--confidence", "--to", name)
        assert done.status == 0, done.err
        write({f"out.{name}": done.out})
    xmi = Xmi(here / "out.xmi")
    xmi.check_inception_rules()
    assert len(xmi.all("ROOT")) == 2 and len(xmi.all(r"dependency\.\w+")) == len(xmi.all("Token"))
    assert analysis(Document.read("out.xmi")) == analysis(Document.read("out.conllu"))
    assert Validator(lang="ud", level=2).validate_files(["out.conllu"]).passed()
    assert "nsubj" in Path("out.html").read_text()


@pytest.mark.parametrize("is_raw", [False, True], ids=["gold tokens", "raw text"])
def test_attachment_scores_equal_the_official_scorers(model, pipeline, here, data, is_raw):
    treebank = (data / "corpora/ud-english-ewt/en_ewt-ud-dev.conllu").read_text()
    write({"gold.conllu": "\n\n".join(treebank.split("\n\n")[:60]) + "\n\n"})
    gold = Document.read("gold.conllu")
    segments = {name: gold.select(name) for name in ("token", "sentence", "multiword")}
    words = gold.copy(segments, ("form",))
    pipeline(gold.text if is_raw else words).write("system.conllu")
    files = (udeval.load_conllu_file(name, {}) for name in ("gold.conllu", "system.conllu"))
    official = udeval.evaluate(*files)
    done = casline("evaluate", "gold.conllu", "--model", model, "--json", *["--raw"] * is_raw)
    scores = json.loads(done.out)
    for metric in ("UAS", "LAS"):
        ours = scores[metric.lower()]["f1" if is_raw else "accuracy"]
        assert 0 < ours == round(100 * official[metric].f1, 2) < 100
    assert is_raw or ("nsubj" in scores["tags"] and "nsubj:pass" not in scores["tags"])


def test_a_parser_learns_from_a_teacher_alone_and_reports_progress(model, here):
    shares = []
    options = {"teacher": model, "teacher_cache": here, "settings": SMALL, "tick": shares.append}
    student = train([], layer="deprel", untagged=[Document(SENTENCE)], language="en", **options)
    assert analysis(Pipeline.load(model=student)(SENTENCE)) == (HEADS, RELATIONS)
    assert shares == sorted(shares) and 0.95 < shares[-1] <= 1


def test_a_teachers_text_is_added_to_the_corpus(model, here):
    write({"more.txt": "The zebra waits. A zebra stops."})
    teacher = ["--teacher", model, "--teacher-cache", "cache", "--untagged", "more.txt"]
    done = casline("train", TREES, "--layer=deprel", *teacher, "--set=epochs=1", "-o", "my.model")
    assert done.status == 0, done.err
    assert "w=zebra" in Model.load("my.model").parts["encoder"]["features"]


def test_a_parser_on_a_transformer_is_trained_by_the_same_command(model, here):
    pytest.importorskip("transformers", reason="the extra 'neural' is not installed")
    settings = SMALL | {"encoder": tiny_bert(here / "bert"), "int8": "true", "epochs": 80}
    options = [f"--set={name}={value}" for name, value in settings.items()]
    done = casline("train", TREES, "--layer=deprel", "--language=en", *options, "-o", "big.model")
    assert done.status == 0, done.err
    shutil.rmtree("bert")  # the model holds the transformer
    scores = json.loads(casline("evaluate", TREES, "--model", "big.model", "--json").out)
    assert scores["las"]["accuracy"] > 80


def test_entities_in_the_corpus_or_from_the_teacher_are_learned_on_the_same_encoder(model, here):
    def entities(model):
        names = Pipeline.load(model=model)(sentence).select("name")
        return list(zip(names.texts(), names.values("value")))

    named = Document.read(EXAMPLES / "corpus/names.tsv")
    sentence = named.sentences.texts()[-1]
    last_names = [name for name in named.select("name") if name.begin >= named.sentences[-1].begin]
    expected = [(name.text, name.value) for name in last_names]
    options = {"layer": "deprel", "language": "en", "settings": SMALL}
    teacher = train([TREES, EXAMPLES / "corpus/names.tsv"], **options)
    student = train(
        [], untagged=[Document(sentence)], teacher=teacher, teacher_cache=here, **options
    )
    assert entities(teacher) == entities(student) == expected != []


def test_a_corpus_without_trees_is_refused(here):
    done = casline("train", TINY, "--layer", "deprel", "-o", "my.model")
    assert "has no dependency trees" in done.err and not Path("my.model").exists()


def test_weights_of_the_wrong_shape_are_refused(model):
    damaged = Model.load(model)
    damaged.parts["encoder"]["features"] = [*damaged.parts["encoder"]["features"], "w=extra"]
    with pytest.raises(CaslineError, match="'encoder' is damaged"):
        Pipeline.load(model=damaged)
