import shutil

import pytest

from casline.annotators.training import train
from casline.pipeline import CaslineError, Document, Pipeline
from casline.pipeline.config import settings
from casline.pipeline.config.tagmap import TagMap
from tests.support.peers import load_with_cassis
from tests.support.running import EXAMPLES, casline, write
from tests.support.xmi import Xmi, make

START = "annotators:\n  - whitespace_tokenizer\n  - sentence_splitter\n"


@pytest.mark.parametrize(
    ("content", "line", "fix"),
    [
        (START + "  - hmm_tager\n", 4, "Did you mean 'hmm_tagger'"),
        (START + "  - hmm_tagger:\n      order: 2\n      bean: 5\n", 6, "Did you mean 'beam'"),
        (START + "  - hmm_tagger:\n      order: 7\n", 5, "less than or equal to 3"),
        (START + "  - stemmer: {algorithm: portr}\n", 4, "'porter'"),
        ("language: en\n" + START + "language: de\n", 5, "set twice"),
        (
            START + "  - hmm_tagger:\n      order: 2\n      parameter_file: gone.yaml\n",
            6,
            "no file 'gone.yaml'",
        ),
        (
            "annotators:\n  - hmm_tagger\n  - whitespace_tokenizer\n",
            2,
            "Move whitespace_tokenizer above",
        ),
        ("annotators:\n  - stemmer\n", 2, "Add whitespace_tokenizer"),
        ("anotators: []\n", 1, "Did you mean 'annotators'"),
        ("types: dkpr\n" + START, 1, "Did you mean 'dkpro'"),
        (START + "  - stemmer:\n    algorithm: porter\n", 4, "indented further"),
        (START + "\t- stemmer\n", 4, "Indent with spaces"),
        (START + "  - nowhere:Thing\n", 4, "cannot import 'nowhere'"),
        ("format: 2\n" + START, 1, "Upgrade"),
        (START + "  - hmm_tagger: {patterns: {'a+': nn}}\n", 4, "Did you mean 'NN'"),
    ],
    ids=[
        "unknown annotator",
        "unknown parameter",
        "value out of range",
        "unknown choice",
        "repeated key",
        "missing file",
        "steps out of order",
        "missing step",
        "unknown key",
        "unknown type map",
        "parameter not indented",
        "tab",
        "missing module",
        "newer format",
        "unknown tag",
    ],
)
def test_a_fault_is_named_with_its_line_and_fix(here, content, line, fix):
    write({"p.yaml": content})
    done = casline("check", "-p", "p.yaml")
    assert done.status == 2
    assert f"p.yaml:{line}:" in done.err and fix in done.err


def test_aliases_cannot_multiply_without_bound(here, monkeypatch):
    monkeypatch.setattr(settings, "MAX_NODES", 10_000)
    lines = ["a0: &a0 [x, x]"] + [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 12)]
    write({"p.yaml": "\n".join(lines)})
    with pytest.raises(CaslineError, match="more than 10000 values"):
        Pipeline.load("p.yaml")


def test_language_no_is_norwegian(here):
    write({"p.yaml": "language: no\n" + START + "  - stemmer\n"})
    document = Pipeline.load("p.yaml")("hundene")
    assert (document.language, document.tokens[0].stem) == ("no", "hund")


def test_paths_start_at_the_file_that_names_them_and_inline_values_win(here):
    write(
        {
            "a/p.yaml": START + "  - hmm_tagger: {parameter_file: b/hmm.yaml, order: 2}\n",
            "a/b/hmm.yaml": "order: 3\nbeam: 50\nlexicon: words.txt\n",
            "a/b/words.txt": "bark NNP\n",
        }
    )
    pipeline = Pipeline.load("a/p.yaml")
    parameters = pipeline.annotators[2].tagger.parameters
    assert (parameters.order, parameters.beam) == (2, 50)
    assert pipeline("Dogs bark.").tokens[1].pos == "NNP"


def test_a_users_layer_reaches_the_xmi_and_the_type_system_once(here):
    write({"a.txt": "Sun at last #Summer"})
    for source, target in (("a.txt", "one"), ("one", "two")):
        assert (
            casline("run", source, "-o", target, "-p", EXAMPLES / "custom/hashtags.yaml").status
            == 0
        )
    [tag] = load_with_cassis(here / "two/a.txt.xmi").select("casline.layer.Hashtag")
    assert (tag.get_covered_text(), tag.topic) == ("#Summer", "summer")
    assert Document.read("two/a.txt.xmi").select("hashtag")[0].topic == "summer"


def test_a_users_token_feature_comes_back(here, english):
    document = english("Dogs bark.")
    document.tokens.fill("length", [len(token.text) for token in document.tokens])
    document.write("a.xmi")
    assert [token.length for token in Document.read("a.xmi").tokens] == [4, 4, 1]


@pytest.fixture
def stock(here, data):
    shutil.copytree(
        data / "uima-descriptors", here, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    here.chmod(0o755)

    def change(name, old, new):
        text = (here / name).read_text()
        assert old in text
        (here / name).write_text(text.replace(old, new, 1))

    return change


def setting(name, value):
    return f"<nameValuePair><name>{name}</name><value>{value}</value></nameValuePair>"


def test_the_stock_aggregate_runs_with_our_model_and_refuses_javas(stock, here):
    write({"a.txt": "Dogs don't bark. Cats do."})
    refused = casline("run", "a.txt", "-p", "HmmTaggerAggregate.xml")
    assert (
        refused.status == 2 and "--model english" in refused.err and "casline train" in refused.err
    )
    assert (
        casline(
            "run", "a.txt", "-o", "out", "-p", "HmmTaggerAggregate.xml", "--model", "english"
        ).status
        == 0
    )
    tokens = load_with_cassis(here / "out/a.txt.xmi").select("org.apache.uima.TokenAnnotation")
    assert [token.get_covered_text() for token in tokens][:4] == ["Dogs", "don", "'", "t"]
    assert tokens[0].posTag == "NNS"


def test_overrides_views_and_feature_paths(stock, here):
    stock(
        "HmmTaggerAggregate.xml",
        '<configurationParameters searchStrategy="language_fallback" />',
        "<configurationParameters><configurationParameter><name>N</name><overrides>"
        "<parameter>HmmTagger/NGRAM_SIZE</parameter></overrides></configurationParameter></configurationParameters>",
    )
    opening = "<configurationParameterSettings>"
    stock(
        "HmmTaggerAggregate.xml",
        "<configurationParameterSettings />",
        f"{opening}{setting('N', '<integer>2</integer>')}</configurationParameterSettings>",
    )
    stock(
        "WhitespaceTokenizer.xml",
        opening,
        opening + setting("SofaNames", "<array><string>b</string></array>"),
    )
    values = {
        "InputView": "b",
        "TokenFeaturePath": "my.Word:tag",
        "SentenceType": "my.Line",
        "ModelFile": "english",
    }
    stock(
        "HmmTagger.xml",
        opening,
        opening + "".join(setting(k, f"<string>{v}</string>") for k, v in values.items()),
    )
    write(
        {
            "a.xmi": make(
                "First.", '<cas:Sofa xmi:id="2" sofaNum="2" sofaID="b" sofaString="The end."/>'
            )
        }
    )
    assert Pipeline.load("HmmTaggerAggregate.xml").annotators[2].tagger.parameters.order == 2
    assert casline("run", "a.xmi", "-o", "out", "-p", "HmmTaggerAggregate.xml").status == 0
    result = Xmi(here / "out/a.xmi")
    assert [(word["sofa"], word["tag"]) for word in result.all("Word")] == [
        ("2", "DT"),
        ("2", "NN"),
        ("2", "."),
    ]
    assert result.spans("Line") == [(0, 8)]


def test_another_java_class_is_named(stock):
    stock("SnowballAnnotator.xml", "annotator.SnowballAnnotator", "annotator.Other")
    with pytest.raises(
        CaslineError, match=r"SnowballAnnotator.xml:\d+: .*annotator.Other' is not supported"
    ):
        Pipeline.load("SnowballAnnotator.xml")


def test_a_dkpro_mapping_file_is_a_tag_map(here):
    write(
        {
            "en-x-pos.map": "# c\n__META_TYPE_BASE__=a.b.\nMD = POS_VERB\nCC=POS_CONJ\n\\:=POS_SYM\n*=POS\n"
        }
    )
    pipeline = Pipeline.of(
        "whitespace_tokenizer", "sentence_splitter", {"hmm_tagger": {"upos_map": "en-x-pos.map"}}
    )
    assert [t.upos for t in pipeline("We can and will go:").tokens] == [
        None,
        "VERB",
        "CCONJ",
        "VERB",
        None,
        "SYM",
    ]


def test_the_language_picks_among_models(here):
    write({"pt.pos": "O/art cão/n late/v\n"})
    casline("train", "pt.pos", "-o", "pt.model", "--language", "pt")
    both = ("run", "--model", "pt.model", "--model", "english", "--to", "slash")
    assert casline(*both, "--language", "en", stdin=b"The dog").out == "The/DT dog/NN\n"
    text = b"The dog is in the house, and it was there with them."
    assert casline(*both, stdin=text).out.startswith("The/DT dog/NN")
    assert casline(*both, stdin=b"The dog").out == "The/DT dog/NN\n"
    assert casline(*both, stdin=b"Rex").out.split("/")[1].strip() in ("art", "n", "v")  # in doubt


def test_a_tag_map_takes_the_longest_prefix(here):
    write({"map.yaml": "prefixes: {N: NOUN, NP: PROPN}\ntags: {NPX: X}\n"})
    assert list(map(TagMap.load("map.yaml"), ["NN", "NPS", "NPX"])) == ["NOUN", "PROPN", "X"]


def test_extending_several_pipelines_adds_the_steps_to_each_language(here):
    descriptor = "annotators: [whitespace_tokenizer]\nlanguage: "
    write({"en.yaml": descriptor + "en", "de.yaml": descriptor + "de"})
    write({"both.yaml": "extends: [en.yaml, de.yaml]\nannotators: [sentence_splitter]"})
    write({"more.yaml": "extends: both.yaml\nannotators: [stemmer]"})
    pipeline = Pipeline.load("more.yaml")
    fingerprint = pipeline.fingerprint()
    texts = ["The houses are all standing there.", "Die Häuser stehen alle noch immer dort."]
    assert [document.tokens[1].stem for document in pipeline.pipe(texts)] == ["hous", "haus"]
    assert pipeline.fingerprint() == fingerprint and "stem" in pipeline.provides
    assert casline("check", "more.yaml").out.count("stemmer") == 2
    write({"one.yaml": "extends: more.yaml\nlanguage: German"})
    assert Pipeline.load("one.yaml").for_language("en").language == "German"
    write({"de.yaml": descriptor + "de\ndescription: changed"})
    assert Pipeline.load("more.yaml").fingerprint() != fingerprint


def test_a_fault_in_an_inline_rule_is_placed_once_and_names_the_valid_values(here):
    rule = "{match: '(?P<n>[0-9]+)', layer: dose, features: {n: {type: int}}}"
    write({"p.yaml": f"annotators:\n  - regex:\n      rules:\n        - {rule}"})
    with pytest.raises(CaslineError, match=r"^\S*p.yaml:4: regex: 'type' cannot be .*'integer'"):
        Pipeline.load("p.yaml")


def test_an_edited_word_list_changes_the_fingerprint_of_several_languages(here):
    descriptor = "annotators: [whitespace_tokenizer, sentence_splitter]\nlanguage: "
    write({"en.yaml": descriptor + "en", "de.yaml": descriptor + "de", "terms.txt": "ferry"})
    step = "dictionary: {file: terms.txt, layer: term}"
    write({"both.yaml": f"extends: [en.yaml, de.yaml]\nannotators: [{step}]"})
    fingerprint = Pipeline.load("both.yaml").fingerprint()
    write({"terms.txt": "tram"})
    assert Pipeline.load("both.yaml").fingerprint() != fingerprint


@pytest.mark.parametrize(
    ("descriptor", "message"),
    [
        ("extends: [english, segments]", "each must have a 'language'"),
        ("extends: full\nlanguage: fi", "no pipeline for Finnish"),
        ("extends: full\nmodel: german", "Add a line such as 'language: en'"),
        ("extends: segments\nlanguage: fi\nannotators: [parser]", "none for Finnish"),
    ],
)
def test_an_impossible_choice_of_language_is_explained(here, descriptor, message):
    write({"mine.yaml": descriptor})
    with pytest.raises(CaslineError, match=message):
        Pipeline.load("mine.yaml")


def test_full_says_which_language_has_no_parser():
    with pytest.raises(CaslineError, match=r"Finnish.*No parser is bundled"):
        Pipeline.load("full", language="fi")
    with pytest.raises(CaslineError, match=r"Finnish.*No parser is bundled"):
        Pipeline.load("full")(Document("Koira haukkuu.", language="fi"))


def test_a_descriptor_extends_a_model_of_a_further_language(here):
    sentence = [("Koira", "N"), ("haukkuu", "V")]
    train([sentence], language="fi").save("finnish.model")
    step = "dictionary: {file: dogs.txt, layer: dog}"
    write({"dogs.txt": "koira", "fi.yaml": f"extends: finnish.model\nannotators: [{step}]"})
    with pytest.raises(CaslineError, match="extends: MODEL"):
        Pipeline.load("full", model="finnish.model")
    document = Pipeline.load(["full", "fi.yaml"])(Document("Koira haukkuu", language="fi"))
    assert [(token.text, token.pos) for token in document] == sentence
    assert document.select("dog").texts() == ["Koira"]


def test_a_language_code_names_its_pipeline():
    assert Pipeline.load("en").settings() == Pipeline.load("english").settings()
    with pytest.raises(CaslineError, match="counterpart is 'full'"):
        Pipeline.load("en_core_web_sm")
