"""Test scores, beside NLTK's TnT and CRFsuite. Parts: tags, prose, unseen, toolbox, spans."""

import time

import numpy as np
import pycrfsuite
from common import CASLINE, CORPORA, WORK, ewt, measure, run_parts, table
from nltk.tag import tnt

from casline.annotators.learning.examples import tag_labels
from casline.annotators.trainable import Target
from casline.annotators.training.distillation import Distiller, sentences_of
from casline.annotators.training.recipes import adapt, from_tag_dictionary, train
from casline.evaluation.experiments import (
    baum_welch,
    measure_model,
    sentence_count,
    subset,
    token_count,
)
from casline.evaluation.tagging import collect, summarize
from casline.pipeline import Document, Model, Pipeline
from casline.pipeline.config.tagmap import TagMap
from casline.pipeline.formats.tokens import sentence_rows
from casline.pipeline.inputs.annotated import read_corpus

TAGS_ONLY = ("--morph-tagger", "none")
SEGMENTERS = ("whitespace_tokenizer", "sentence_splitter")


def scores(model, test, **parameters):
    return summarize(
        collect(Pipeline.of(*SEGMENTERS, {"hmm_tagger": parameters}, model=model), test)
    )


def pairs(documents, side):
    sentences = []
    for document in documents:
        rows = [(w, label[side]) for w, label in zip(document.words.texts(), tag_labels(document))]
        sentences += [rows[own.start : own.stop] for own in sentence_rows(document)]
    return sentences


def with_tnt(training):
    tagger = tnt.TnT(C=True)
    tagger.train(training)
    return lambda words: [tag for _, tag in tagger.tag(words)]


def with_crfsuite(training):
    """The usual features: the word, its affixes and shape, and its neighbours."""

    def features(words):
        around = ["", "", *map(str.lower, words), "", ""]
        return [
            [f"w{at}={around[n + at]}" for at in range(5)]
            + [f"s{k}={w.lower()[-k:]}" for k in (1, 2, 3, 4)]
            + [f"p{k}={w.lower()[:k]}" for k in (1, 2, 3)]
            + [f"e{at}={around[n + at][-3:]}" for at in (1, 3)]
            + [f"shape={w.istitle(), w.isupper(), w.isalpha(), w.isdigit(), '-' in w, n == 0}"]
            for n, w in enumerate(words)
        ]

    trainer = pycrfsuite.Trainer("lbfgs", {"c1": 0.05, "c2": 0.1, "max_iterations": 80}, False)
    for sentence in training:
        trainer.append(features([word for word, _ in sentence]), [tag for _, tag in sentence])
    trainer.train(str(WORK / "crf"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(WORK / "crf"))
    return lambda words: tagger.tag(features(words))


def peer(make, training, test, side):
    """Accuracy, and tokens a second."""
    tag, gold = make(pairs(training, side)), pairs(test, side)
    started = time.perf_counter()
    right = [
        found == wanted for own in gold for found, (_, wanted) in zip(tag([w for w, _ in own]), own)
    ]
    return 100 * float(np.mean(right)), len(right) / (time.perf_counter() - started)


def splits():
    """Name, roles, training file, test documents, and whether a CRF can be trained in minutes."""
    yield "EWT", ("pos", "upos"), ewt("train"), read_corpus(ewt("test")), True
    for name, stem in (
        ("French Sequoia", "ud-french-sequoia/fr_sequoia"),
        ("Indonesian CSUI", "ud-indonesian-csui/id_csui"),
    ):
        test = read_corpus(CORPORA / f"{stem}-ud-test.conllu")
        yield name, ("upos",), CORPORA / f"{stem}-ud-train.conllu", test, True
    brown = read_corpus(CORPORA / "brown")
    held_out = np.arange(sentence_count(brown)) % 10 == 9
    lines = (" ".join(map("/".join, own)) + "\n" for own in pairs(subset(brown, ~held_out), 0))
    (WORK / "brown.txt").write_text("".join(lines))
    yield "Brown", ("pos",), WORK / "brown.txt", subset(brown, held_out), False
    yield (
        "Slovak",
        ("pos",),
        CORPORA / "slovak-snk/train.tsv",
        read_corpus(CORPORA / "slovak-snk/test.tsv"),
        False,
    )


def tags():
    rows = []
    for name, roles, source, test, has_crf in splits():
        cost = measure(CASLINE, "train", source, "-o", WORK / "model", "--force", *TAGS_ONLY)
        model = Model.load(WORK / "model")
        pipeline = Pipeline.of(*SEGMENTERS, "hmm_tagger", model=model)
        results, training = collect(pipeline, test), read_corpus(source)
        for role in roles:
            side, summary = int(role == "upos"), summarize(results)[role]
            accuracy, rate = peer(with_tnt, training, test, side)
            crf = peer(with_crfsuite, training, test, side)[0] if has_crf else "-"
            speed = round(measure_model(name, model, test).tokens_per_second / rate)
            rows.append(
                [
                    name,
                    role,
                    summary["accuracy"],
                    summary["unknown"],
                    accuracy,
                    crf,
                    speed,
                    round(cost.seconds),
                    round(cost.megabytes),
                ]
            )
    table(
        [
            "Corpus",
            "Tags",
            "casline",
            "Unknown words",
            "TnT",
            "CRFsuite",
            "× TnT's speed",
            "Training, s",
            "MB",
        ],
        *rows,
    )


def prose():
    """On gold tokens, for the words whose tags both corpora define alike."""
    pipeline, universal, rows = Pipeline.load("english"), TagMap.load("brown-upos"), []
    results = collect(pipeline, read_corpus(CORPORA / "treebank-sample"))
    rows_of = zip(results.words, results.gold["pos"], results.predicted["pos"])
    right = [
        gold == found for word, gold, found in rows_of if word.isalnum() and word.lower() != "to"
    ]
    rows.append(
        ["Wall Street Journal", "Penn tags of words other than 'to'", 100 * float(np.mean(right))]
    )
    for genre, letter in (("Brown news", "a"), ("Brown fiction", "k"), ("Brown academic", "j")):
        results = collect(pipeline, read_corpus(sorted(CORPORA.glob(f"brown/c{letter}[0-9]*"))))
        gold = [universal(tag.split("-")[0] or tag) for tag in results.gold["pos"]]
        merged = {"PROPN": "NOUN", "AUX": "VERB"}
        right = [
            merged.get(wanted, wanted) == merged.get(found, found)
            for wanted, found in zip(gold, results.predicted["upos"])
            if wanted in ("NOUN", "PROPN", "VERB", "AUX")
        ]
        rows.append([genre, "nouns and verbs found as such", 100 * float(np.mean(right))])
    table(["Text", "Measure", "%"], *rows)


def unseen():
    """Against the teacher's tags, on sentences that the bundled model did not learn from."""
    import english as built  # from tools/, which only this part needs
    from build_models import FOLDER
    from texts import lot

    english, teacher, rows = Pipeline.load("english"), built.tuned_teacher(ewt("train"), FOLDER), []
    distiller = Distiller.of(teacher, Target.parse("pos"), FOLDER / "cache")
    for path in sorted((CORPORA / "untagged/en").iterdir()):
        sentences = sentences_of([Document.read(path)], english)
        held = [words for words in sentences if lot(" ".join(words)) >= built.TAUGHT_SHARE][:150]
        labelled = distiller.label(held, lambda _: None)
        tags = english(Document.from_words([[word for word, _ in own] for own in labelled]))
        wanted = [label[0] for own in labelled for _, label in own]
        right = np.mean([a == b for a, b in zip(tags.tokens.values("pos"), wanted)])
        rows.append([path.stem, len(wanted), 100 * float(right)])
    table(["Model-labelled text", "Tokens", "XPOS"], *rows)


def toolbox():
    training, dev = read_corpus(ewt("train")), read_corpus(ewt("dev"))
    model, rows = train(training, morph_tagger="none"), []
    for name, value in [
        ("order", 3),
        ("decoding", "exact"),
        ("order", 2),
        ("order", 1),
        ("direction", "both"),
        ("neighbours", False),
        ("smoothing", "deleted-interpolation"),
        ("smoothing", "dirichlet"),
    ]:
        found = scores(model, dev, **{name: value})
        rows.append(
            [
                f"`{name}: {str(value).lower()}`",
                found["pos"]["accuracy"],
                found["upos"]["accuracy"],
                found["calibration"]["expected_error"],
            ]
        )
    table(["Parameter", "XPOS", "UPOS", "Calibration error"], *rows)

    def genre(documents, wanted):
        ids = documents[0].sentences.column("id").texts()
        return np.array([own.startswith("email") == wanted for own in ids])

    others, test = (
        train(subset(training, genre(training, False)), morph_tagger="none"),
        read_corpus(ewt("test")),
    )
    emails, test = genre(training, True), subset(test, genre(test, True))
    rows = [[0, scores(others, test)["pos"]["accuracy"]]]
    for count in (100, 500, 2000):
        small = subset(training, emails & (np.cumsum(emails) <= count))
        rows.append([token_count(small), scores(adapt(others, small), test)["pos"]["accuracy"]])
    table(["Tokens of e-mail", "XPOS on e-mail"], *rows)

    entries = {f"{word}\t{tag}\n" for own in pairs(training, 0) for word, tag in own}
    (WORK / "dictionary").write_text("".join(sorted(entries)))
    starts = {
        "A tag dictionary": from_tag_dictionary(str(WORK / "dictionary"), "en"),
        "100 tagged sentences": train(
            subset(training, np.arange(sentence_count(training)) % 126 == 0)
        ),
        "All of EWT train": model,
    }
    rows = []
    for name, start in starts.items():
        seen = []
        baum_welch(
            start,
            [Document(training[0].text)],
            10,
            dev,
            lambda *facts, seen=seen: seen.append(facts),
        )
        assert np.diff([likelihood for _, likelihood, _ in seen[1:]]).min() > 0
        rows.append([name, *(seen[number][2] for number in (0, 1, 2, 5, 10))])
    table(["Start", "Before", "1 iteration", "2", "5", "10"], *rows)


def spans():
    rows = []
    for name, layer, source, test in (
        ("CoNLL-2000 chunks", "chunk", "conll2000/train.txt", "conll2000/test.txt"),
        ("CoNLL-2002 Spanish names", "name", "conll2002/esp.train", "conll2002/esp.testb"),
        (
            "Universal NER English",
            "name",
            "uner-english-ewt/train.tsv",
            "uner-english-ewt/test.tsv",
        ),
    ):
        models = [train(CORPORA / source, layer=layer, tagger=tagger) for tagger in ("hmm", "crf")]
        gold = read_corpus(CORPORA / test)
        rows.append(
            [name, *(collect(Pipeline.load(model=model), gold).score() for model in models)]
        )
    table(["Corpus", "HMM", "CRF"], *rows)


run_parts(tags, prose, unseen, toolbox, spans)
