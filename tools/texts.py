"""The untagged texts that teachers label for the bundled models."""

import re
import zlib
from pathlib import Path

from wordnet import glosses

from casline import Document
from casline.pipeline.formats.base import ReadOptions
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


def masc(corpora, genres=None):
    """Its words alone. It has the mail, blogs and tweets that the shared texts lack."""
    listed = map(str.split, (corpora / "masc/categories.txt").read_text().splitlines())
    files = [corpora / "masc" / name for name, genre in listed if not genres or genre in genres]
    documents = read_corpus(filter(Path.exists, files), ReadOptions(format="slash"))
    return Document("\n\n".join(" ".join(document.text.split()) for document in documents))


def named_glosses():
    """WordNet's, since the shared texts have few names."""
    return Document("\n\n".join(gloss for gloss in glosses() if re.search(" [A-Z][a-z]", gloss)))
