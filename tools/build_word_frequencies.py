"""Rebuilds the word frequencies for language detection: `build_word_frequencies.py DATA`.

Detection is scored on the news and on the treebanks' test splits, so neither is counted.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from casline.pipeline.loading.word_frequencies import TABLE_PATH, UNITS_PER_NAT, WORD, word_hashes

TREEBANKS = {
    "en": ["english-ewt"],
    "de": ["german-gsd"],
    "fr": ["french-gsd", "french-rhapsodie"],
    "es": ["spanish-gsd"],
    "pt": ["portuguese-bosque", "portuguese-porttinari"],
    "nl": ["dutch-alpino", "dutch-lassysmall"],
}
WORDS_PER_LANGUAGE = 20_000
UNSEEN_FREQUENCY = 1e-6
TREEBANK_REPEATS = 3
"""Treebanks are small, but nearer to today's usage than old novels and debates are."""


def count_words(corpora: Path, language: str) -> Counter[str]:
    counts = Counter()
    for path in sorted((corpora / "untagged" / language).glob("*.txt")):
        if path.stem != "news":
            counts.update(WORD.findall(path.read_text("utf-8").lower()))
    for treebank in TREEBANKS[language]:
        for path in sorted((corpora / f"ud-{treebank}").glob("*.conllu")):
            if not path.stem.endswith("test"):
                text = " ".join(re.findall(r"(?m)^# text = (.*)", path.read_text("utf-8")))
                counts.update(WORD.findall(text.lower()) * TREEBANK_REPEATS)
    return counts


def word_weights(counts: Counter[str]) -> dict[str, int]:
    """Returns the table's entry for each of the commonest words."""
    words, occurrences = zip(*counts.most_common(WORDS_PER_LANGUAGE))
    nats = np.log1p(np.array(occurrences) / counts.total() / UNSEEN_FREQUENCY)
    # One or two letters are often an abbreviation in some other language.
    nats[[len(word) < 3 for word in words]] /= 2
    return dict(zip(words, np.rint(nats * UNITS_PER_NAT)))


def build(corpora: Path) -> None:
    columns = [word_weights(count_words(corpora, language)) for language in TREEBANKS]
    hashes = np.unique(word_hashes([word for column in columns for word in column]))
    weights = np.zeros((len(hashes), len(columns)), np.uint8)
    for number, column in enumerate(columns):
        weights[hashes.searchsorted(word_hashes(list(column))), number] = list(column.values())
    np.savez_compressed(TABLE_PATH, languages=list(TREEBANKS), hashes=hashes, weights=weights)


if __name__ == "__main__":
    build(Path(sys.argv[1]) / "corpora")
