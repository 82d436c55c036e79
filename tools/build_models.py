"""Rebuilds the bundled models: `make models`. Needs the corpora and Debian's wordnet-base."""

import os
import re
import sys
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import yaml

from casline import Document, Pipeline
from casline.annotators.learning.spelling import Hints
from casline.annotators.learning.words import plain
from casline.annotators.training.recipes import train
from casline.annotators.training.teaching import sentences_of
from casline.pipeline.inputs.annotated import read_corpus

WORDNET = Path("/usr/share/wordnet")
CLASSES = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
GROUPS = "14"
"""WordNet's field of organizations, which it does not mark as names."""
MODELS = Path(__file__).parent.parent / "descriptors" / "models"
EWT = "UD English EWT (Silveira et al., Stanford), CC BY-SA 4.0"
MASC = "MASC (Ide et al., American National Corpus)"
WORDNET_CREDIT = "WordNet 3.0, Copyright 2006 by Princeton University"
UNER = "Universal NER English EWT (Mayhew et al.), CC BY-SA 4.0"
TAUGHT = (
    "Model-labelled by FacebookAI/roberta-base (Liu et al., MIT) tuned on EWT: ELTeC (public "
    "domain), Europarl (Koehn), NTREX-128, XQuAD and OneStopEnglish (all three CC BY-SA 4.0)"
)
TEACHER = {"encoder": "FacebookAI/roberta-base", "epochs": 2, "int8": True}
TEACHERS = Path(os.environ.get("TEACHERS") or Path.home() / ".cache/casline/english")
LONG_TEXTS_SHARE = 0.5


def wordnet():
    """Each word's classes, and for each class its words' lemmas."""
    classes, lemmas = defaultdict(str), {}
    for name, upos in CLASSES.items():
        written = set()
        for line in (WORDNET / f"data.{name}").read_text().splitlines():
            fields = line.split()
            if not line.startswith(" "):
                written.update(
                    w.partition("(")[0] for w in fields[4 : 4 + 2 * int(fields[3], 16) : 2]
                )
        words = sorted(word for word in written if word.isalpha())
        lemmas[upos] = {word: word for word in words if word.islower()}
        for word in words:
            classes[word] += upos[:3]
        for line in (WORDNET / f"{name}.exc").read_text().splitlines():
            word, lemma, *_ = line.split()
            if word.isalpha() and lemmas[upos].get(word, word) == word != lemma:
                lemmas[upos][word] = lemma
                classes[word] += f"~{upos[:3]}"
    return classes, lemmas


def common_tags(corpora):
    """Each word's two commonest tags in MASC."""
    tags = defaultdict(Counter)
    for document in read_corpus(corpora / "masc"):
        for word, tag in zip(document.words.texts(), document.tokens.column("pos").texts()):
            if tag:
                tags[plain(word)][tag] += 1
    found = {}
    for word, counts in tags.items():
        total = counts.total()
        common = [tag for tag, count in counts.most_common(2) if count >= total / 10]
        found[word] = [f"{tag}?" if total == 1 else tag for tag in common]
    return found


def tag_hints(classes, tags):
    return Hints.of({w: [classes.get(w, ""), *tags.get(w, ())] for w in {*classes, *tags}})


def name_hints(tags):
    """What WordNet's names with this word are, the field of its first sense, and its tag."""
    names, fields, field_of = defaultdict(Counter), {}, {}
    for line in (WORDNET / "data.noun").read_text().splitlines():
        if not line.startswith(" "):
            offset, field, _, count, *rest = line.split()
            field_of[offset] = field
            for name in rest[: 2 * int(count, 16) : 2]:
                parts = name.split("_")
                for number, part in enumerate(parts, 1):
                    if part[0].isupper() and (" @i " in line or field == GROUPS):
                        place = "whole" if name == part else "last" if number == len(parts) else ""
                        names[part][f"{field}{place}"] += 1
    for line in (WORDNET / "index.noun").read_text().splitlines():
        if not line.startswith(" "):
            word, _, senses, *rest = line.split()
            fields[word] = field_of[rest[-int(senses)]]
    labels = {}
    for word in {*names, *filter(str.isalpha, fields), *tags}:
        kinds = " ".join(sorted(kind for kind, _ in names.get(word, Counter()).most_common(2)))
        tag = tags.get(word, [""])[0]
        labels[word] = [kinds, fields.get(word) or tag, tag]
    return Hints.of(labels)


def without_unused_twins(lemmas, used):
    """`swinge` is a verb too, but only `swing` is in use."""
    for own in lemmas.values():
        for word in [word for word in own if word.endswith("e") and word[:-1] in own]:
            if word not in used and word[:-1] in used:
                del own[word]
    return lemmas


def lot(words):
    """From 0 to 1, and always the same for a sentence."""
    return zlib.crc32(" ".join(words).encode()) % 1000 / 1000


def sample(texts):
    """Labelling is slow, so only a fixed share of the long texts' sentences is used."""
    segmenter, chosen = Pipeline.of("whitespace_tokenizer", "sentence_splitter"), []
    for text in texts:
        share = LONG_TEXTS_SHARE if len(text.text) > 1_000_000 else 1
        for words in sentences_of([text], segmenter):
            if lot(words) < share:
                chosen.append(words)
    return Document.from_words(chosen)


def teacher(corpus):
    """Trained once, which takes over an hour of one core."""
    path = TEACHERS / "roberta-ewt.model"
    if not path.exists():
        TEACHERS.mkdir(parents=True, exist_ok=True)
        train(corpus, tagger="transformer", language="en", settings=TEACHER).save(path)
    return path


def english(corpora):
    classes, lemmas = wordnet()
    ewt = corpora / "ud-english-ewt/en_ewt-ud-train.conllu"
    texts = [Document.read(path) for path in sorted((corpora / "untagged/en").iterdir())]
    used = {word for text in texts for word in re.findall("[a-z]+", text.text.lower())}
    model = train(
        ewt,
        language="en",
        settings={"own_words": 500},
        hints=tag_hints(classes, common_tags(corpora)),
        outside_lemmas=without_unused_twins(lemmas, used),
        real_words={word + ending for word in classes if word.islower() for ending in ("", "s")},
        untagged=sample(texts),
        teacher=teacher(ewt),
        teacher_cache=TEACHERS / "cache",
        credits="\n".join([EWT, MASC, WORDNET_CREDIT, TAUGHT]),
    )
    quotes = yaml.safe_load((MODELS.parent / "parameters/hmm-english.yaml").read_text())["patterns"]
    model.annotators[model.annotators.index("hmm_tagger")] = {"hmm_tagger": {"patterns": quotes}}
    model.save(MODELS / "english.model", force=True)


def english_names(corpora):
    model = train(
        corpora / "uner-english-ewt/train.tsv",
        language="en",
        tagger="crf",
        layer="name",
        settings={"iterations": 60},
        hints=name_hints(common_tags(corpora)),
        credits="\n".join([UNER, MASC, WORDNET_CREDIT]),
    )
    model.annotators[-1]["name_tagger"]["one_kind"] = True
    model.save(MODELS / "english-names.model", force=True)


if __name__ == "__main__":
    corpora, names = Path(sys.argv[1]) / "corpora", sys.argv[2:] or ["english", "english-names"]
    if "english" in names:
        english(corpora)
    if "english-names" in names:
        english_names(corpora)
