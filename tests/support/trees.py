"""Making and checking dependency trees."""

from casline import Document


def is_tree(heads):
    """Returns whether the head indexes form a tree. Its one root is its own head."""
    heads = list(heads)
    reached = [token for token, head in enumerate(heads) if head == token]
    if len(reached) != 1:
        return False
    dependents = {}
    for token, head in enumerate(heads):
        if head != token:
            dependents.setdefault(head, []).append(token)
    for token in reached:  # it grows as the loop descends
        reached.extend(dependents.get(token, ()))
    return len(reached) == len(heads)


def parsed(tree):
    """Returns a document of one sentence, given as `word/UPOS/head/relation ...` with CoNLL-U's heads."""
    words, tags, heads, relations = map(list, zip(*(word.split("/") for word in tree.split())))
    document = Document.from_words(words, upos=tags, deprel=relations)
    indexes = [int(head) - 1 if head != "0" else token for token, head in enumerate(heads)]
    document.tokens.put("head", document.tokens.references(indexes))
    return document
