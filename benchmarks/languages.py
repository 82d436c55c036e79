"""The bundled languages, and learned segmenters. Parts: scores, segmenters, speed."""

import json
import re
import time
from functools import partial

import cassis
import spacy
from common import (
    CASLINE,
    CORPORA,
    WORK,
    interleaved,
    measure,
    official_scores,
    ours,
    run_parts,
    table,
)

LANGUAGES = {"english": "en", "german": "de", "french": "fr", "spanish": "es"}
LANGUAGES |= {"portuguese": "pt", "dutch": "nl"}
MEASURES = ["Words", "Sentences", "UPOS", "XPOS", "UFeats", "Lemmas"]
DKPRO = "de.tudarmstadt.ukp.dkpro.core.api."
FILE_CHARACTERS, PEERS_FILES = 6_000, 40


def split(language, name):
    return min(CORPORA.glob(f"ud-{language}-*/*-ud-{name}.conllu"))


def scores():
    rows = []
    for name in [*LANGUAGES, "english-morph"]:
        found = official_scores(split(name.partition("-")[0], "test"), "-p", name)
        rows.append([name, *map(found.get, MEASURES)])
    table(["Pipeline", *MEASURES], *rows)


def segmenters():
    rows = []
    for name in ("maltese", "hebrew", "finnish"):
        measure(CASLINE, "train", split(name, "dev"), "-o", WORK / name)
        found = official_scores(split(name, "test"), "--model", WORK / name)
        rows.append([name, *(found[key] for key in ("Tokens", "Words", "Sentences", "UPOS"))])
    table(["Trained on the dev file", "Tokens", "Words", "Sentences", "UPOS"], *rows)


def corpus(code):
    """The language's untagged texts, in files of a few pages."""
    text = "\n\n".join(path.read_text() for path in sorted((CORPORA / "untagged" / code).iterdir()))
    pieces = re.findall(rf"(?s).{{{FILE_CHARACTERS}}}\S*\s?", text)
    (WORK / code).mkdir()
    for number, piece in enumerate(pieces):
        (WORK / code / f"{number}.txt").write_text(piece)
    return pieces


def as_xmi(doc, types):
    cas = cassis.Cas(types, sofa_string=doc.text)

    def add(name, begin, end, **features):
        annotation = types.get_type(DKPRO + name)(begin=begin, end=end, **features)
        cas.add(annotation)
        return annotation

    for sentence in doc.sents:
        add("segmentation.type.Sentence", sentence.start_char, sentence.end_char)
    for token in doc:
        span = token.idx, token.idx + len(token)
        pos = add("lexmorph.type.pos.POS", *span, PosValue=token.tag_, coarseValue=token.pos_)
        morph = add("lexmorph.type.morph.MorphologicalFeatures", *span, value=str(token.morph))
        lemma = add("segmentation.type.Lemma", *span, value=token.lemma_)
        add("segmentation.type.Token", *span, pos=pos, morph=morph, lemma=lemma)
    return cas.to_xmi()


def spacys_rates(code, pieces):
    """Tokens a second for the same layers: with cassis making XMI, and alone. Loading is free."""
    nlp = spacy.load(f"{code}_core_news_md", exclude=["parser", "ner"])
    nlp.enable_pipe("senter")
    types, started = cassis.load_dkpro_core_typesystem(), time.perf_counter()
    docs = list(nlp.pipe(pieces[:: len(pieces) // PEERS_FILES]))
    alone = time.perf_counter() - started
    for doc in docs:
        as_xmi(doc, types)
    tokens = sum(map(len, docs))
    return tokens / (time.perf_counter() - started), tokens / alone


def speed():
    pieces = {name: corpus(code) for name, code in LANGUAGES.items()}
    tokens, rows = {}, []

    def counted(name):
        cost = ours(WORK / LANGUAGES[name], "--language", LANGUAGES[name])()
        tokens[name] = json.loads((WORK / "out/.casline/run.json").read_text())["tokens"]
        return cost

    costs = interleaved({name: partial(counted, name) for name in LANGUAGES})
    rates = {name: tokens[name] / cost.seconds for name, cost in costs.items()}
    for name, code in LANGUAGES.items():
        rate, peers = rates[name], ["", ""]
        if code != "en":
            peers = [rate / theirs for theirs in spacys_rates(code, pieces[name])]
        megabytes = round(costs[name].megabytes)
        rows.append([name, f"{rate:,.0f}", rate / rates["english"], *peers, megabytes])
    table(["Pipeline", "Tokens/s", "× english", "× spaCy to XMI", "× spaCy alone", "MB"], *rows)


run_parts(scores, segmenters, speed)
