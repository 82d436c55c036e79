"""What `check` says of Java annotators that casline cannot run."""

import pytest

from casline import Pipeline
from tests.support.running import casline, write

DKPRO = "org.dkpro.core"


def engine(java_class, language=None):
    pair = f"<nameValuePair><name>language</name><value><string>{language}</string></value></nameValuePair>"
    return (
        f"<analysisEngineDescription><annotatorImplementationName>{java_class}"
        "</annotatorImplementationName><analysisEngineMetaData><configurationParameterSettings>"
        f"{pair if language else ''}</configurationParameterSettings></analysisEngineMetaData>"
        "</analysisEngineDescription>"
    )


def aggregate(*delegates, extra=""):
    keyed = (
        f'<delegateAnalysisEngine key="{n}">{d}</delegateAnalysisEngine>'
        for n, d in enumerate(delegates)
    )
    nodes = "".join(f"<node>{number}</node>" for number in range(len(delegates)))
    return (
        f"<analysisEngineDescription><delegateAnalysisEngineSpecifiers>{''.join(keyed)}"
        f"</delegateAnalysisEngineSpecifiers>{extra}<analysisEngineMetaData><flowConstraints>"
        f"<fixedFlow>{nodes}</fixedFlow></flowConstraints></analysisEngineMetaData>"
        "</analysisEngineDescription>"
    )


def checked(descriptor):
    write({"a.xml": descriptor})
    done = casline("check", "a.xml")
    assert done.status
    return done.err


def test_every_class_and_problem_of_an_aggregate_is_named(here):
    inner = aggregate(
        engine("org.example.Second"), engine("org.apache.uima.ruta.engine.RutaEngine")
    )
    delegates = engine("org.example.First"), '<import location="gone.xml"/>', inner
    message = checked(aggregate(*delegates, extra="<flowController><import/></flowController>"))
    for part in (
        "example.First'",
        "example.Second'",
        "RutaEngine'",
        "gone.xml",
        "flow controllers",
    ):
        assert part in message
    assert "From Ruta" in message and "annotators:" not in message


def test_the_yaml_for_dkpros_annotators_does_their_job(here):
    message = checked(
        aggregate(
            f'<import name="{DKPRO}.opennlp.OpenNlpSegmenter"/>',
            engine("de.tudarmstadt.ukp.dkpro.core.treetagger.TreeTaggerPosTagger", "de"),
            engine("org.example.Own"),
            engine(f"{DKPRO}.io.xmi.XmiWriter"),
        )
    )
    assert "Keep Own in Java" in message and "--to FORMAT" in message
    write({"a.yaml": message[message.index("language: de") :]})
    tokens = Pipeline.load("a.yaml")("Die Kinder spielten.").tokens
    assert (tokens[2].pos, tokens[2].lemma) == ("VVFIN", "spielen")


@pytest.mark.parametrize(
    ("java_class", "steps"),
    [
        ("tokit.BreakIteratorSegmenter", []),
        ("corenlp.CoreNlpLemmatizer", ["hmm_tagger", "lemmatizer"]),
        ("maltparser.MaltParser", ["hmm_tagger", "morph_tagger", "parser"]),
        ("opennlp.OpenNlpNamedEntityRecognizer", ["hmm_tagger", "morph_tagger", "name_tagger"]),
    ],
)
def test_the_yaml_has_the_steps_that_an_annotator_needs_before_it(here, java_class, steps):
    lines = checked(engine(f"{DKPRO}.{java_class}")).partition("annotators:\n")[2].splitlines()
    names = [line.split()[1].rstrip(":") for line in lines]
    assert names == ["whitespace_tokenizer", "sentence_splitter", *steps]


def test_the_yaml_for_another_language_says_that_its_model_may_lack_features(here):
    parser = f"{DKPRO}.maltparser.MaltParser"
    assert "morph_tagger  # leave it out if" in checked(engine(parser, "mt"))
    assert "morph_tagger\n" in checked(engine(parser, "de"))


def test_a_ruta_script_leads_to_the_guide(here):
    write({"Main.ruta": "DECLARE Dose;"})
    assert "docs/guides/uima.md" in casline("check", "Main.ruta").err
