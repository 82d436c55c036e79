import re
import unicodedata

import numpy as np
import pytest

from casline.annotators.learning.words import Sequences
from casline.annotators.tag.hmm import baum_welch
from casline.annotators.training.recipes import adapt, train
from casline.evaluation.tagging import collect, summarize
from casline.pipeline import Document, Model, Pipeline
from casline.pipeline.inputs.annotated import read_corpus
from tests.support.running import TINY, casline, write


def hmm(model=None, **parameters):
    return Pipeline.of(
        "whitespace_tokenizer", "sentence_splitter", {"hmm_tagger": parameters}, model=model
    )


def tags(document):
    return [token.pos for token in document.tokens]


@pytest.fixture(scope="module")
def dev(ewt, tmp_path_factory):
    """Every fourth sentence of the development split."""
    path = tmp_path_factory.mktemp("dev") / "dev.conllu"
    sentences = ewt("dev").read_text(encoding="utf-8").strip().split("\n\n")[::4]
    path.write_text("\n\n".join(sentences) + "\n\n", encoding="utf-8")
    return read_corpus(path)


def test_an_unknown_word_is_tagged_from_context_even_in_a_very_long_sentence():
    model = train(
        [
            list(zip(words.split(), ["DT", "NN", "VBZ", "."]))
            for words in ("the dog runs .", "a cat sleeps .")
        ]
    )
    assert tags(hmm(model)("the fox runs .")) == ["DT", "NN", "VBZ", "."]
    long = hmm(model, confidence=True)("the fox runs " * 1667)
    assert len(long.sentences) == 1 and tags(long) == ["DT", "NN", "VBZ"] * 1667


def test_typography_changes_no_tag(english):
    text = "\"It's the cafés' décor,\" José said."
    curly = "“It’s the cafés’ décor,” José said."
    assert (
        tags(english(text))
        == tags(english(curly))
        == tags(english(unicodedata.normalize("NFD", curly)))
    )


def test_probabilities_depend_on_neither_the_cache_nor_the_batch(tmp_path, monkeypatch):
    lines = ["Police help “dog” bite victim.", "Blorfs zorped the Book.", "Book cost cut set."]
    tokenize = Pipeline.of("whitespace_tokenizer", "sentence_splitter")
    cached = hmm(parameter_file="hmm-english").annotators[2]
    together = cached.lattice(tokenize("\n\n".join(lines)))
    (tmp_path / "file").touch()
    monkeypatch.setenv("CASLINE_CACHE_DIR", str(tmp_path / "file"))
    derived = hmm(parameter_file="hmm-english").annotators[2]
    assert [row for line in lines for row in derived.lattice(tokenize(line))] == together


def test_a_trained_model_leaves_nothing_in_the_cache(here, monkeypatch):
    train([[("Secret", "NNP"), ("sleeps", "VBZ")]]).save("mine.model")
    monkeypatch.setenv("CASLINE_CACHE_DIR", "cache")
    assert tags(Pipeline.load(model="mine.model")("Secret sleeps")) == ["NNP", "VBZ"]
    assert not list(here.glob("cache/*"))


def test_joint_states_tell_aux_from_verb(english):
    assert [
        t.upos for t in english("She has left, and he has a cold.").tokens if t.text == "has"
    ] == ["AUX", "VERB"]


def test_a_given_tag_constrains_its_neighbour():
    results = []
    for tag in ("MD", "NN"):
        document = Pipeline.of("whitespace_tokenizer", "sentence_splitter")("will work")
        document.tokens[0].pos = tag
        results.append(tags(hmm()(document)))
    assert results == [["MD", "VB"], ["NN", "NN"]]


def test_lexicon_patterns_and_pruning(here):
    write({"words.txt": "# mine\nbark\tNNP NNPS\n"})
    limited = hmm(lexicon="words.txt", patterns={r"X\d+": "SYM", "Dogs": "VERB"})("Dogs bark X12")
    assert limited.tokens[0].upos == "VERB" and tags(limited)[1:] == ["NNP", "SYM"]
    document = Pipeline.of("whitespace_tokenizer", "sentence_splitter")("The old book fell.")
    document.tokens[2].candidates = "VB NN"
    assert hmm(prune=0.1)(document).tokens[2].candidates == "NN"


def test_each_pattern_keeps_its_own_groups_and_flags():
    patterns = {"(x)y": "SYM", r"(z)\1": "LS", "(?i)q+": "FW", "(?P<a>k)": "TO", "(?P<a>j)j": "WP"}
    assert tags(hmm(patterns=patterns)("xy zz Qq k jj")) == ["SYM", "LS", "FW", "TO", "WP"]


def test_confidences_n_best_and_the_lattice():
    pipeline = hmm(confidence=True, n_best=2)
    for token in pipeline("Time flies like an arrow.").tokens:
        listed = token.alternatives.split()
        assert len(listed) <= 4 and float(listed[listed.index(token.pos) + 1]) == pytest.approx(
            token.confidence, abs=0.002
        )
    lattice = pipeline.annotators[2].lattice(Pipeline.of("whitespace_tokenizer")("Time flies"))
    assert [sum(p for _, p in column) for column in lattice] == pytest.approx([1, 1])


def test_each_decoding_and_smoothing_option_is_accurate_on_dev_data(dev):
    def accuracy(**parameters):
        right, _ = collect(hmm(**parameters), dev).right()
        return 100 * right.mean()

    default = accuracy()
    assert abs(accuracy(decoding="exact") - default) < 0.05
    assert 85 < accuracy(order=1) < accuracy(order=2) < default
    assert accuracy(direction="both") > default - 0.1
    assert min(accuracy(smoothing="dirichlet"), accuracy(smoothing="deleted-interpolation")) > 93.5


def test_the_english_confidences_are_calibrated_on_dev_data(english, dev):
    assert summarize(collect(english, dev))["calibration"]["expected_error"] < 3


@pytest.mark.parametrize("start", [("--adapt", "tiny.model"), ("--dictionary", "words.txt")])
def test_baum_welch_never_lowers_the_likelihood_and_keeps_the_best(here, start):
    gold = Document.read(TINY)
    train(gold).save("tiny.model")
    dev = "The/DT gull/NN paints/VBZ a/DT door/NN ./.\nOmar/NNP stops/VBZ the/DT trams/NNS ./.\n"
    write(
        {
            "words.txt": "".join(f"{t.text} {t.pos}\n" for t in gold.tokens),
            "dev.txt": dev,
            "raw.txt": gold.text + " A gull paints the tram.",
        }
    )
    done = casline(
        "train", "raw.txt", "-o", "em.model", *start, "--baum-welch", 6, "--dev", "dev.txt"
    )
    likelihoods = [
        float(value.replace(",", "")) for value in re.findall(r"likelihood (\S+),", done.err)
    ]
    assert (
        len(likelihoods) == 6
        and np.diff(likelihoods).min() >= 0
        and likelihoods[-1] > likelihoods[0]
    )
    best = max(map(float, re.findall(r"accuracy (\S+)", done.err)))
    assert collect(Pipeline.load(model="em.model"), read_corpus("dev.txt")).score() == best


def test_adapting_learns_new_words_and_tags_and_forgets_nothing(english):
    adapted = Pipeline.load(
        model=adapt(Model.load("english"), [[("We", "PRP"), ("blorf", "VBP"), ("zz", "NEW")]] * 3)
    )
    assert [(t.pos, t.upos) for t in adapted("We blorf zz").tokens] == [
        ("PRP", "PRON"),
        ("VBP", "VERB"),
        ("NEW", None),
    ]
    assert tags(adapted("The dogs have left.")) == tags(english("The dogs have left."))


def test_jets_model_tags_text(data):
    document = Pipeline.load(model=data / "jet/pos_hmm.txt")("Janet will back the bill.")
    assert (
        tags(document) == ["NNP", "MD", "VB", "DT", "NN", "."] and document.tokens[2].upos == "VERB"
    )


def test_a_faulty_jet_model_names_the_line(here):
    write({"jet.txt": "STATE start\nARC TO N 3\nSTATE end\n"})
    assert "jet.txt: line 2" in casline("check", "--model", "jet.txt").err


def test_baum_welch_gives_a_dictionarys_word_only_its_listed_tags():
    lexicon = {"the": "DT", "dog": "NN", "log": "NN VB", "fog": "NN", "jog": "VB", "runs": "VBZ"}
    text = Sequences.of(Document.from_words([["the", "dog", "runs"], ["the", "log", "runs"]]))
    start = baum_welch.from_dictionary(lexicon, frozenset())
    lattice, *_ = baum_welch._trainable_lattice(start, text, listed_only=True)
    assert (lattice.last - lattice.first).tolist() == [1, 1, 1, 1, 2, 1]
