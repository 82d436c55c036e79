"""Rebuilds the bundled models: `make models`. Needs the corpora and Debian's wordnet-base."""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from casline import Document
from casline.annotators.learning.spelling import Hints
from casline.annotators.learning.words import plain
from casline.annotators.training.recipes import train
from casline.pipeline.inputs.annotated import read_corpus

WORDNET = Path("/usr/share/wordnet")
CLASSES = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
MODELS = Path(__file__).parent.parent / "descriptors" / "models"
EWT = "UD English EWT (Silveira et al., Stanford), CC BY-SA 4.0"
MASC = "MASC (Ide et al., American National Corpus)"
WORDNET_CREDIT = "WordNet 3.0, Copyright 2006 by Princeton University"
UNER = "Universal NER English EWT (Mayhew et al.), CC BY-SA 4.0"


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


def hints(corpora, classes):
    """WordNet's classes, and the two commonest tags in MASC."""
    tags = defaultdict(Counter)
    for document in read_corpus(corpora / "masc"):
        for word, tag in zip(document.words.texts(), document.tokens.column("pos").texts()):
            if tag:
                tags[plain(word)][tag] += 1
    labels = {}
    for word in {*classes, *tags}:
        total = tags[word].total()
        common = [tag for tag, count in tags[word].most_common(2) if count >= total / 10]
        labels[word] = [classes.get(word, ""), *(tag + "?" * (total == 1) for tag in common)]
    return Hints.of(labels)


def without_unused_twins(lemmas, used):
    """`swinge` is a verb too, but only `swing` is in use."""
    for own in lemmas.values():
        for word in [word for word in own if word.endswith("e") and word[:-1] in own]:
            if word not in used and word[:-1] in used:
                del own[word]
    return lemmas


def untagged(corpora):
    """A fixed share of the paragraphs of the long texts, and all of the others."""
    documents = []
    for path in sorted((corpora / "untagged/en").iterdir()):
        documents.append(Document(path.read_text(), path.name))
    return documents


def main(corpora, teachers, names):
    classes, lemmas = wordnet()
    shared = {"language": "en", "hints": hints(corpora, classes)}
    texts = untagged(corpora)
    used = {word for text in texts for word in re.findall("[a-z]+", text.text.lower())}
    real_words = {word + ending for word in classes if word.islower() for ending in ("", "s")}
    if "english" in names:
        ewt = corpora / "ud-english-ewt/en_ewt-ud-train.conllu"
        model = train(
            ewt,
            outside_lemmas=without_unused_twins(lemmas, used),
            real_words=real_words,
            credits="\n".join([EWT, MASC, WORDNET_CREDIT]),
            **shared,
        )
        model.save(MODELS / "english.model", force=True)
    if "english-names" in names:
        credits = "\n".join([UNER, MASC, WORDNET_CREDIT])
        uner = corpora / "uner-english-ewt/train.tsv"
        model = train(uner, tagger="crf", layer="name", credits=credits, **shared)
        model.save(MODELS / "english-names.model", force=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "corpora", None, sys.argv[2:] or ["english", "english-names"])
