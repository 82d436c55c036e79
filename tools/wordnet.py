"""What the English models take from WordNet, as Debian's wordnet-base installs it."""

import re
from collections import Counter, defaultdict
from pathlib import Path

WORDNET = Path("/usr/share/wordnet")
CLASSES = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
GROUPS = "14"
"""WordNet's field of organizations, which it does not mark as names."""


def classes_and_lemmas():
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


def name_kinds():
    """For each word of WordNet's names, the fields of those names and its place in them."""
    names = defaultdict(Counter)
    for line in (WORDNET / "data.noun").read_text().splitlines():
        if not line.startswith(" "):
            _, field, _, count, *rest = line.split()
            for name in rest[: 2 * int(count, 16) : 2]:
                parts = name.split("_")
                for number, part in enumerate(parts, 1):
                    if part[0].isupper() and (" @i " in line or field == GROUPS):
                        place = "whole" if name == part else "last" if number == len(parts) else ""
                        names[part][f"{field}{place}"] += 1
    return {
        word: " ".join(sorted(kind for kind, _ in kinds.most_common(2)))
        for word, kinds in names.items()
    }


def without_unused_twins(lemmas, used):
    """`swinge` is a verb too, but only `swing` is in use."""
    for own in lemmas.values():
        for word in [word for word in own if word.endswith("e") and word[:-1] in own]:
            if word not in used and word[:-1] in used:
                del own[word]
    return lemmas


def glosses():
    """The definitions and their examples, each as a sentence."""
    for name in CLASSES:
        for line in (WORDNET / f"data.{name}").read_text().splitlines():
            if not line.startswith(" "):
                for part in re.split(r"; (?=\")", line.partition(" | ")[2].strip()):
                    if text := part.rpartition('"-')[0].strip('"') or part.strip('"; '):
                        yield text[0].upper() + text[1:] + ("" if text[-1] in ".?!" else ".")
