"""What the English models take from WordNet, as Debian's wordnet-base installs it."""

import re
from collections import defaultdict
from pathlib import Path

WORDNET = Path("/usr/share/wordnet")
CLASSES = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
GROUPS, PEOPLE = "14", "18"
"""The numbers of two of WordNet's lexicographer files."""
ORGANIZATION = re.compile(r"organization|agency|department|party|university|institution")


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


def names():
    """Yields the words and the entity type of each name of a person or an organization."""
    for line in (WORDNET / "data.noun").read_text().splitlines():
        if not line.startswith(" "):
            _, field, _, count, *rest = line.split()
            is_organization = field == GROUPS and ORGANIZATION.search(line.partition(" | ")[2])
            if is_organization or (field == PEOPLE and " @i " in line):
                for name in rest[: 2 * int(count, 16) : 2]:
                    yield tuple(name.split("_")), "ORG" if is_organization else "PER"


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
