"""The bundled English models."""

import re
from collections import Counter, defaultdict

import texts
import wordnet
import yaml
from clusters import VECTORS, clusters

from casline import Document, Pipeline
from casline.annotators.learning.spelling import LexiconFeatures
from casline.annotators.learning.words import normalize_word
from casline.annotators.training import train
from casline.annotators.training.distillation import sentences_of
from casline.pipeline.config.resources import built_in
from casline.pipeline.data.roles import SEGMENTS
from casline.pipeline.inputs.annotated import read_corpus

EWT = "UD English EWT (Silveira et al., Stanford), CC BY-SA 4.0"
UNER = "Universal NER English EWT (Mayhew et al.), CC BY-SA 4.0"
MASC = "MASC (Ide et al., American National Corpus)"
WORDNET = "WordNet 3.0, Copyright 2006 by Princeton University"
ENCODER, SPACY_MODEL = "FacebookAI/roberta-base", "en_core_web_lg"
TUNING = {"encoder": ENCODER, "epochs": 2, "int8": True}
TAUGHT_SHARE, SHARE_OF_LONG_TEXTS = 0.9, 0.5
"""Of the sentences. On those beyond the first, `benchmarks/accuracy.py` scores the student."""
WEB_GENRES = ("blog", "email", "jokes", "letters", "spam", "twitter")
"""Of MASC. Its other genres lower the scores on development data."""


def common_tags(corpora):
    """Each word's two commonest tags in MASC."""
    tags = defaultdict(Counter)
    for document in read_corpus(corpora / "masc"):
        for word, tag in zip(document.words.texts(), document.tokens.column("pos").texts()):
            if tag:
                tags[normalize_word(word)][tag] += 1
    found = {}
    for word, counts in tags.items():
        total = counts.total()
        common = [tag for tag, count in counts.most_common(2) if count >= total / 10]
        found[word] = [f"{tag}?" if total == 1 else tag for tag in common]
    return found


def tag_hints(classes, tags):
    alike = clusters(SPACY_MODEL)
    labels = {
        word: [classes.get(word, ""), " ".join(tags.get(word, ())), alike.get(word, [""])[-1]]
        for word in {*classes, *tags, *alike}
    }
    return LexiconFeatures.of(labels)


def sample(documents):
    segmenter, chosen = Pipeline.of("whitespace_tokenizer", "sentence_splitter"), []
    for document in documents:
        share = SHARE_OF_LONG_TEXTS if len(document.text) > texts.LONG else TAUGHT_SHARE
        sentences = sentences_of([document], segmenter)
        chosen += [words for words in sentences if texts.lot(" ".join(words)) < share]
    return Document.from_words(chosen)


def tuned_teacher(corpus, folder):
    """Trained once, which takes over an hour of one core."""
    path = folder / "roberta-ewt.model"
    if not path.exists():
        options = {"tagger": "transformer", "morph_tagger": "none", "language": "en"}
        train(corpus, settings=TUNING, **options).save(path)
    return Pipeline.of({"tagger": {"model": str(path)}}, given=SEGMENTS)


def english(corpora, folder):
    classes, lemmas = wordnet.classes_and_lemmas()
    ewt, untagged = corpora / "ud-english-ewt/en_ewt-ud-train.conllu", texts.shared(corpora, "en")
    used = {word for text in untagged for word in re.findall("[a-z]+", text.text.lower())}
    taught = texts.credit(corpora, "en", f"{ENCODER} (Liu et al., MIT) tuned on EWT") + ", MASC"
    model = train(
        ewt,
        language="en",
        settings={"own_words": 400, "network": True, "epochs": 6},
        hints=tag_hints(classes, common_tags(corpora)),
        outside_lemmas=wordnet.without_unused_twins(lemmas, used),
        real_words={word + ending for word in classes if word.islower() for ending in ("", "s")},
        untagged=sample([*untagged, texts.masc(corpora, WEB_GENRES)]),
        teacher=tuned_teacher(ewt, folder),
        teacher_cache=folder / "cache",
        credits="\n".join([EWT, MASC, WORDNET, VECTORS, taught]),
    )
    patterns = yaml.safe_load(built_in("parameters")["hmm-english"].read_text())["patterns"]
    model.annotators[model.annotators.index("hmm_tagger")] = {"hmm_tagger": {"patterns": patterns}}
    model.annotators.remove("morph_tagger")  # which english-morph adds
    return model
