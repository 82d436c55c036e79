"""Dictionaries, expressions and patterns, beside Java and spaCy. Parts: java, patterns, million."""

import random
import shutil
import string
import sys

import spacy
from common import (
    CASLINE,
    DATA,
    JAVA,
    WORK,
    best_of,
    fresh,
    interleaved,
    measure,
    ours,
    prepare,
    run_parts,
    table,
)

from casline import Pipeline
from casline.annotators.extract.cql.matching import Matcher, find
from casline.annotators.extract.cql.parser import parse

TEXTS = prepare("speed", WORK / "speed")
# Each step is a feature, its value, and how often it may stand.
PATTERNS = [
    "upos=ADJ+ upos=NOUN",
    "upos=DET upos=ADJ* upos=NOUN+",
    "lemma=be upos=ADV? pos=VBN",
    "upos=PROPN+ lemma=say",
    "pos=MD upos=ADV* pos=VB",
    "upos=NUM upos=NOUN",
    "upos=NOUN lemma=of upos=DET? upos=NOUN",
    "lemma=have upos=ADV? pos=VBN",
    "upos=VERB pos=RP",
    "upos=ADJ lemma=and upos=ADJ",
]
SPACYS_NAMES = {"upos": "POS", "pos": "TAG", "lemma": "LEMMA"}


def java():
    """The stock descriptors, with WordNet in place of their dictionaries."""
    addons = WORK / "addons"
    shutil.copytree(DATA / "extraction/uima-addons", addons, copy_function=shutil.copyfile)
    measure(sys.executable, DATA / "tools/uima/make_dictionary.py", WORK / "wordnet")
    mapper = addons / "concept-mapper"
    shutil.copy(WORK / "wordnet/wordnet-concept-mapper.xml", mapper / "dict/testDict.xml")
    shutil.copy(WORK / "wordnet/wordnet-dictionary.xml", addons / "dictionary/dictionary.xml")
    tokenizer = f"TokenizerDescriptorPath={mapper}/primitive/OffsetTokenizer.xml"
    cases = {
        "DictionaryAnnotator": ("dictionary/AggregateAE.xml", addons / "dictionary"),
        "ConceptMapper": ("concept-mapper/aggregate/OffsetTokenizerMatcher.xml", mapper, tokenizer),
        "RegExAnnotator": ("regex/RegExAnnotator.xml", addons / "regex"),
    }
    rows = []
    for name, (descriptor, *data) in cases.items():
        command = [*JAVA, "RunDescriptor", addons / descriptor, TEXTS]
        runs = {
            "java": lambda command=command, data=data: measure(
                *command, fresh("out"), "--data", *data
            ),
            "ours": ours(TEXTS, "-p", addons / descriptor),
        }
        theirs, own = interleaved(runs).values()
        rows.append(
            [name, theirs.seconds, own.seconds, theirs.seconds / own.seconds, round(own.megabytes)]
        )
    table(["Descriptor", "Java, s", "casline, s", "× Java", "Peak MB"], *rows)


def steps_of(pattern):
    for step in pattern.split():
        feature, _, value = step.partition("=")
        yield feature, value.rstrip("?*+"), value.lstrip(string.ascii_letters)


def patterns():
    """Matching alone, on one tagged text in memory."""
    document = Pipeline.load("english")(
        "\n\n".join(p.read_text() for p in sorted(TEXTS.iterdir())[::8])
    )
    vocabulary, tokens = spacy.blank("en").vocab, document.tokens
    columns = {
        "pos": tokens.values("upos"),
        "tags": tokens.values("pos"),
        "lemmas": tokens.values("lemma"),
    }
    doc = spacy.tokens.Doc(vocabulary, tokens.texts(), **columns)
    theirs, own = spacy.matcher.Matcher(vocabulary), []
    for pattern in PATTERNS:
        steps = list(steps_of(pattern))
        theirs.add(
            pattern, [[{SPACYS_NAMES[f]: v} | ({"OP": n} if n else {}) for f, v, n in steps]]
        )
        own.append(Matcher(parse(" ".join(f'[{f}="{v}"]{n}' for f, v, n in steps))))
    peer = best_of(3, lambda: theirs(doc))
    seconds = best_of(3, lambda: find(document, own))
    table(
        ["Tokens", "spaCy's Matcher, s", "casline, s", "× spaCy"],
        [len(tokens), peer, seconds, peer / seconds],
    )


def million():
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=8)) for _ in range(300_000)]
    entries = (" ".join(chance.choices(words, k=chance.randint(1, 4))) for _ in range(1_000_000))
    (WORK / "terms.tsv").write_text("".join(f"{term}\tC{n}\n" for n, term in enumerate(entries)))
    steps = "[whitespace_tokenizer, sentence_splitter, dictionary: {file: terms.tsv}]"
    (WORK / "terms.yaml").write_text(f"annotators: {steps}")
    cost = measure(CASLINE, "check", WORK / "terms.yaml")
    table(["A million entries load in, s", "Peak MB"], [cost.seconds, round(cost.megabytes)])


run_parts(java, patterns, million)
