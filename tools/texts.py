"""The untagged texts that teachers label for the bundled models."""

import re
import zlib

from wordnet import glosses

from casline import Document
from casline.pipeline.inputs.annotated import read_corpus

CREDITS = {
    "novels": "ELTeC (public domain)",
    "parliament": "Europarl (Koehn)",
    "news": "NTREX-128 (CC BY-SA 4.0)",
    "wikipedia": "XQuAD (CC BY-SA 4.0)",
    "features": "OneStopEnglish (CC BY-SA 4.0)",
}
LONG = 1_000_000


def credit(corpora, language, teacher):
    names = [CREDITS[path.stem] for path in sorted((corpora / "untagged" / language).iterdir())]
    return f"Model-labelled with the help of {teacher}: {', '.join(names)}"


def lot(text):
    """From 0 to 1, and always the same for a text."""
    return zlib.crc32(text.encode()) % 1000 / 1000


def sample(document, share):
    """All of a short text, and a fixed share of a long one's paragraphs."""
    if len(document.text) < LONG:
        return document
    paragraphs = document.text.split("\n\n")
    return Document("\n\n".join(each for each in paragraphs if lot(each) < share))


def shared(corpora, language):
    return [Document.read(path) for path in sorted((corpora / "untagged" / language).iterdir())]


def web_and_glosses(corpora):
    """For names: the shared texts have few, and no web text."""
    masc = [" ".join(document.text.split()) for document in read_corpus(corpora / "masc")]
    named = [gloss for gloss in glosses() if re.search(" [A-Z][a-z]", gloss)]
    return [Document("\n\n".join(masc)), Document("\n\n".join(named))]
