import random
import re
from functools import cache

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from casline.annotators.learning.gender_marks import without_gender_marks
from casline.annotators.learning.words import dehyphenate
from casline.annotators.segment.enclitics import Suffixes
from casline.annotators.segment.rules import ChunkSplitter
from casline.pipeline import Pipeline
from casline.pipeline.arrays.characters import BLANKS
from tests.support.running import casline, write
from tests.support.xmi import Xmi


def tokenizer(rules, **splitter):
    return Pipeline.of({"whitespace_tokenizer": {"rules": rules}}, {"sentence_splitter": splitter})


@pytest.fixture(scope="module", params=["english", "generic", "none"])
def any_rules(request):
    return tokenizer(request.param)


@pytest.mark.parametrize(
    "tokens",
    [
        "I do|n't know ; she|’s sure we|'ll win , and can|not lose|.",
        "Mr. Lee of the U.S. Navy paid $|1,200.50 (|12|%|) at 5:30 p.m. on 01/02/2003|.",
        "A well|-|known non-profit sent e-mail to a.b+c@example.org|, see https://example.org/a_(b)?q=1|.",
        '"|Wait|...|" he said|--|twice :-) <3',
        "See No. 5 or say no|. Bring figs|, etc|.",
        "The dogs|' bowls|, AT&T and the '90s|!!",
        "Open data.csv|, Node.js or docs/page.png at www.example.org?page=2|.",
        "See https://example.org/Mercury_(planet)|, ssh://git@host/a or [|it|]|(|https://a.org/b|)|.",
        "I was singin' 'cause I do|n´t know and ca|n`t go >.< as is my wont|, so lets go",
        "P|<|0.001|, x|<|3|, n|=|D|, y|>=|1.5e-3 +/- 2 at 37|°C in CD4+ cells <3",
        "H.264|, B.1.1.7 and v1.2.3 (|doi:10.1000/xyz-1.4|)|, 10.1016/S0140-6736(20)30183-5|.",
        "Peter I. was tsar|, as Paul I.|, too|, but not I|. Nor I|. She is at Yahoo! now",
        "See ﬁg. 5 of the non‑proﬁt|, which is well|‑|known|, or muſt|n't we",
    ],
)
def test_english_follows_ud(english, tokens):
    assert english(tokens.replace("|", "")).tokens.texts() == tokens.replace("|", " ").split()


@cache
def segmenter(language):
    return Pipeline.of("whitespace_tokenizer", "sentence_splitter", model=language)


@pytest.mark.parametrize(
    ("language", "tokens"),
    [
        ("german", "Bewohner:innen|, Gärtner*innen|, Helfer/-innen|, Schüler(innen)|, jede:r|."),
        ("german", "Er sagte|:|nein uſw. Ludwig XIV. 12\u202f500 Euro"),
        ("french", "habitant.e.s|, lecteur·rice·s|, étudiant(e)s|, élu.e|, fin|.|le"),
        ("french", "Va|-t’|en|, donne|-m'|en|. Viendra|‑t‑elle ?"),
        ("french", "12\u00a0500,5 et 1_200_000|, en 1999 200 fois ._._. voilà"),
        ("spanish", "todos/as|, niños(as)|, amig@s y|/|o"),
        ("portuguese", "alunos(as) e professor/a"),
        ("dutch", "'s Avonds komt|-ie|, 'T is m’n 1.250ste|, de 12- en 13-jarige"),
    ],
)
def test_tokens_of_everyday_language(language, tokens):
    """An underscore stands for a space inside a token."""
    expected = [token.replace("_", " ") for token in re.split("[ |]", tokens)]
    text = tokens.replace("|", "").replace("_", " ")
    assert segmenter(language)(text).tokens.texts() == expected


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("portuguese", {"dir-lhe-á": "dirá lhe", "Far-se-ia": "Faria se", "dá-mo": "dá me o"}),
        ("portuguese", {"amá-lo-ei": "amarei lo", "fizeram‑no": "fizeram no", "bem-te-vi": ""}),
        ("spanish", {"Siéntate": "Sienta te", "vámonos": "vamos nos", "sentaos": "sentad os"}),
        ("portuguese", {"n’uma": "em uma", "d'esta": "de esta", "formosa": ""}),
        ("spanish", {"perlas": "", "despierte": "", "estimados": "", "verme": "ver me"}),
        ("spanish", {"dime": "di me", "acercóse": "acercó se", "explícamelo": "explica me lo"}),
        (
            "spanish",
            {"tomate": "", "pétalo": "", "combate": "", "correos": "", "cállate": "calla te"},
        ),
    ],
)
def test_pronouns_are_split_off_verbs(language, words):
    for token, expansion in words.items():
        assert segmenter(language)(token).words.texts() == (expansion or token).split()


def test_pronouns_keep_their_own_letters():
    assert segmenter("portuguese")("deu-se-lhe").tokens.texts() == ["deu", "-se", "-lhe"]
    assert segmenter("spanish")("vámonos").tokens.texts() == ["vámo", "nos"]


@pytest.mark.parametrize(
    ("written", "ordinary"),
    [
        ("Helfer/-innen", "Helferinnen"),
        ("Schüler(innen)", "Schülerinnen"),
        ("jede:r", "jeder"),
        ("lecteur·rice·s", "lecteurs"),
        ("français.e.s", "français"),
        ("ami-e-s", "amis"),
        ("élu(e)", "élu"),
        ("todos/as", "todos"),
        ("amig@s", "amigos"),
        *((word, word) for word in ("peut-être", "donne-les", "km/h", "col·lecció", "file_in")),
    ],
)
def test_gender_inclusive_forms_are_read_as_ordinary_words(written, ordinary):
    assert without_gender_marks(written) == ordinary


@given(st.lists(st.sampled_from(["fi", "ff", "s", "-", "g. 5", "The", "o", "'", ". ", " ", "n't"])))
def test_letter_forms_change_no_boundary(pieces):
    plain = "".join(pieces)
    typeset = plain.replace("fi", "ﬁ").replace("s", "ſ").replace("-", "‑")
    for layer in ("token", "sentence"):
        expected, actual = (segmenter("english")(t).select(layer).texts() for t in (plain, typeset))
        assert list(map(dehyphenate, actual)) == expected


CHUNK_PARTS = [
    *"aAIsvé15.,;:!?()[]\"«»“”'’-–/@#*_=<>+$%°²…",
    *["word", "Über", "No", "etc", "XIV", "l'", "qu’", "'s", "n't", "on", "in", "000", "10", "e"],
    *["www.", ".com", "://", "innen", "as", "ste", "km", "US", "Jan", "º", "-il"],
]


@pytest.mark.parametrize(
    "language", ["english", "german", "french", "spanish", "portuguese", "dutch"]
)
def test_the_kernel_and_the_cues_agree_with_the_rules(language):
    chance, pipeline = random.Random(0), tokenizer(language)
    rules = pipeline.annotators[0].loaded_rules
    unguarded = [getattr(entry, "pattern", entry) for entry in rules.patterns]
    splitter = ChunkSplitter(rules.model_copy(update={"patterns": unguarded}))
    chunks = ["".join(chance.choices(CHUNK_PARTS, k=chance.randint(1, 5))) for _ in range(4000)]
    tokens = " ".join(pipeline(" and and ".join(chunks) + " and and").tokens.texts())
    for chunk, actual in zip(chunks, f"{tokens} ".split(" and and ")):
        assert actual.split() == [chunk[begin:end] for begin, end in splitter.split(chunk)]


def test_generic_and_none():
    assert tokenizer("generic")("¿Qué?, e-mail l'eau 3,5.").tokens.texts() == [
        "¿",
        "Qué",
        "?",
        ",",
        "e-mail",
        "l'eau",
        "3,5",
        ".",
    ]
    assert tokenizer("none")("a,b  c. (d)").tokens.texts() == ["a,b", "c.", "(d)"]


def test_rules_can_be_extended(here):
    write(
        {
            "mine.yaml": "extends: english\nabbreviations: [Abt.]\npatterns: ['IL-\\d+']\nexceptions: [Yahoo!, got cha]\n"
        }
    )
    document = tokenizer("mine.yaml")("Abt. Lee didn't find IL-2 at Yahoo!, gotcha")
    assert document.tokens.texts() == [
        "Abt.",
        "Lee",
        "did",
        "n't",
        "find",
        "IL-2",
        "at",
        "Yahoo!",
        ",",
        "got",
        "cha",
    ]


WHOLE = ["👩‍👩‍👧", "👍🏽", "🇩🇪", "❤️", "1️⃣", "e\u0301", "🏴\U000e0067\U000e0062\U000e007f", "कि"]


@given(st.lists(st.sampled_from([*WHOLE, *"a.-'( \n", "n't", "www."])))
def test_no_visible_character_is_cut(any_rules, pieces):
    text = "".join(pieces)
    edges = {found.start() for found in regex.finditer(r"\X", text)} | {len(text)}
    assert all(token.begin in edges and token.end in edges for token in any_rules(text).tokens)


@given(st.text())
def test_tokens_hold_all_that_is_visible_and_sentences_all_tokens(any_rules, text):
    document = any_rules(text)
    visible = str.maketrans("", "", BLANKS)
    assert "".join(document.tokens.texts()).translate(visible) == document.text.translate(visible)
    assert [t for s in document.sentences for t in document.tokens.covered_by(s)] == list(
        document.tokens
    )


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a-", "@a", "1,", "'", "🇩🇪", "e\u0301", "http://(", "\u200d"]
)
def test_a_huge_chunk_is_tokenized(english, unit):
    text = unit * (60_000 // len(unit))
    assert "".join(english(text).tokens.texts()) == text.strip("\u200d")


@pytest.mark.parametrize("mode", ["auto", "rules"])
@pytest.mark.parametrize(
    "sentences",
    [
        pytest.param(
            "Lee et al. tried fruit, e.g. figs, in trial no. 5.| The Ph.D.'s answer was no.| We left.",
            id="report 18",
        ),
        pytest.param("»Es regnet.«| Wir bleiben hier.", id="report 19 German"),
        pytest.param("“It rains.”| We stay.", id="report 19 English"),
        "It ended (as it must.)| Dr. Lee and J. R. Smith moved to the U.S.| They stayed.",
        '"Why?" she asked.| "Because!"| He left.',
        "A title|\n\nA line that is\nWrapped in the\r\nMiddle of London.|\r\n \r\nend",
        "Il dit : « Non. »| Elle part.| « Oui », dit-il.",
        "下雨了。|我们留下。",
        "Pack these:|\n- a warm coat|\n- two maps",
        "Steps:|\n1. Open the lid.|\n2. Pour the water|\na. Sign the form.|\n(b) Go home",
        "It was the best that we had seen of them in all those years\n- and the last one of its kind.",
        "A Short History|\nThe town was founded in 1820 by a man who had come from\nLondon.",
        "The town grew fast.[1]| Its port opened.[2][3]| It closed.²| We left.",
        "Rosa spp. were absent (Rom. 8:28), said Peter I. Novak (5th Dist. 1999).",
        '"Is it far?" Mary Lee asked.| "Yes!"| Tom said: "No."',
        "We agree.*| So it is safe.(4)| They do not.",
        "He was taken to the hospital on the evening of March\n3.| He was given fluids, but his pulse had soon fallen to\n40.| He lived.",
        "It shut early.|Nobody came to java.lang.String.",
        "1. First| 2. Second| 3. Third",
        "a) the first item| b) the second item",
        "1.) The first item.| 2.) The second item.",
        "• 9. The first item| • 10. The second item",
        "Do this:| a. Open the lid| b. Pour the water",
        "We need a) flour, b) eggs and c) milk.",
        "1. Go to step 2.| Then stop.",
        "I mean . . . well, the thing is . . . I forgot . . . .| Nobody knew.",
        "It made compounds.| . . . The practice stayed. . . .",
        "He joined Yahoo! Inc. and heard Oklahoma! in May.| It was at Yahoo!| We left.",
        "It was you and I.| Did Albert I. Jones fight in World War I.| Germany lost.",
        "Methods: We asked ten nurses.| Main results: All agreed.",
    ],
)
def test_sentences(mode, sentences):
    found = tokenizer("english", mode=mode)(sentences.replace("|", "")).sentences.texts()
    assert found == [sentence.strip() for sentence in sentences.split("|")]


def test_a_word_that_is_hyphenated_at_a_line_end_is_one_token(english):
    tokens = english("The commit-\ntees are well-\nknown.").tokens
    assert tokens.texts() == ["The", "commit-\ntees", "are", "well", "-", "known", "."]
    assert tokens[1].lemma == "committee"


def test_one_sentence_a_line():
    assert tokenizer("none", mode="lines")("a . B\r\nc\rd").sentences.texts() == ["a . B", "c", "d"]


def test_uima_rules_give_javas_spans(here, java):
    chance = random.Random(0)
    alphabet = [*"ab1 .!?,-'\"(\n\r\t_$^é\u0301\u00a0\u2028\u200b\x85²中“½", ". ", "word "]
    write({f"in/{n}.txt": "x" + "".join(chance.choices(alphabet, k=200)) for n in range(30)})
    java.call("UimaPeer", "run", "-", "in", "java")
    assert casline("run", "in", "-o", "ours", "-p", "uima-hmm-tagger").status == 0
    for n in range(30):
        theirs, ours = Xmi(here / f"java/{n}.xmi"), Xmi(here / f"ours/{n}.txt.xmi")
        for kind in ("TokenAnnotation", "SentenceAnnotation"):
            assert ours.spans(kind) == theirs.spans(kind)
    assert tokenizer("uima")("a👩‍👩‍👧b🇩🇪").tokens.texts() == ["a", "👩‍👩‍👧", "b", "🇩🇪"]


@given(st.sets(st.text("ab", max_size=4)), st.text("ab", max_size=5))
def test_a_words_suffixes_are_found_longest_first(suffixes, word):
    expected = sorted(filter(word.endswith, suffixes), key=len, reverse=True)
    assert Suffixes(suffixes).of(word) == expected
