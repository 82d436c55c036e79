"""Noun chunks: the base noun phrases of a Universal Dependencies tree.

A chunk is a noun or pronoun with the modifiers next to it. Prepositions, conjunctions, clauses and
the noun phrases that follow it stay outside, so chunks never nest.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...pipeline import Annotator, Context, Document
from ...pipeline.arrays.kernels import Array, inline, kernel, run_of_each_item
from ...pipeline.config.languages import language_of
from ...pipeline.data.column import Column
from ...pipeline.data.heads import head_indexes
from ..segment.gaps import overlapping
from .trees import heads_within, universal_relation

LABEL = "NP"

# Classes of relations.
(
    _OTHER,
    _DETERMINER,
    _MODIFIER,
    _POSSESSOR,
    _NOMINAL_MODIFIER,
    _APPOSITION,
    _ADVERB,
    _CASE,
    _COORDINATOR,
    _CONJUNCT,
    _COMPLEMENT,
    _PUNCTUATION,
    _FUNCTION_WORD,
) = range(13)
_RELATION_CLASSES = {
    "det": _DETERMINER,
    **dict.fromkeys(("amod", "nummod", "compound", "flat", "fixed", "goeswith", "clf"), _MODIFIER),
    **dict.fromkeys(("nmod:poss", "nmod:desc"), _POSSESSOR),
    "nmod": _NOMINAL_MODIFIER,
    "appos": _APPOSITION,
    "advmod": _ADVERB,
    "case": _CASE,
    "cc": _COORDINATOR,
    "conj": _CONJUNCT,
    **dict.fromkeys(("obl", "obj", "xcomp", "ccomp", "advcl"), _COMPLEMENT),
    "punct": _PUNCTUATION,
    **dict.fromkeys(("expl", "mark", "aux", "cop", "discourse", "reparandum"), _FUNCTION_WORD),
}
"""By the relation with its subtype, or else without."""
_NEVER_HEADS = (_ADVERB, _CASE, _COORDINATOR, _PUNCTUATION, _FUNCTION_WORD)
"""A noun or pronoun with such a relation refers to nothing, as in `there is` and `il y a`."""

# Classes of universal tags.
_NOUN, _PRONOUN, _ADJECTIVE = range(1, 4)
_TAG_CLASSES = {"NOUN": _NOUN, "PROPN": _NOUN, "PRON": _PRONOUN, "ADJ": _ADJECTIVE}

# A token's place in a noun phrase. A filler is in the chunk only if modifiers surround it.
_UNVISITED, _VISITING, _OUTSIDE, _HEAD, _BEFORE_HEAD, _AFTER_HEAD, _FILLER = range(7)

_HYPHENS = tuple(map(ord, "-‐‑/"))
_PAIRED_MARKS = tuple(map(ord, '"“”„«»()[]'))


class NounChunker(Annotator):
    """Finds noun chunks, such as `the old pilot`, in the dependency tree. Chunks that exist are
    kept."""

    requires = ("token", "sentence", "upos", "head", "deprel")
    provides = ("chunk",)
    batchable = True

    def load(self, context: Context) -> None:
        self._language = context.language or min(context.languages, default=None)

    def process(self, document: Document) -> None:
        tokens = document.tokens
        if not len(tokens):
            return
        # German grammar counts `das Thema Familie` and `eine Tasse Tee` as one noun phrase.
        joins_appositions = language_of(self._language or document.language) == "de"
        firsts, heads, lasts = _chunk_tokens(document, joins_appositions).T
        firsts, is_readable = _without_word_fragments(document, firsts, heads)
        spans = np.stack([tokens.begin[firsts], tokens.end[lasts]], axis=1)[is_readable]
        is_free = ~overlapping(document.select("chunk"), spans)
        # The tokens of another tool may overlap each other.
        is_free[1:] &= spans[1:, 0] >= np.maximum.accumulate(spans[:-1, 1])
        labels = Column.of_text([LABEL]).take(np.zeros(is_free.sum(), np.int64))
        document.add("chunk", spans[is_free], value=labels)


def _relation_class(relation: str) -> int:
    without_subtype = universal_relation(relation)
    return _RELATION_CLASSES.get(relation) or _RELATION_CLASSES.get(without_subtype, _OTHER)


def _classified(column: Column, classify: Callable[[str], int]) -> Array:
    """Returns the class of each row's value, and 0 where it has none."""
    return np.array([*map(classify, column.strings.values), 0], np.int8).take(column.codes)


def _chunk_tokens(document: Document, joins_appositions: bool) -> Array:
    """Returns the indexes of the first token, the head and the last token of each chunk."""
    tokens, starts = document.tokens, document.sentence_starts()
    heads = heads_within(head_indexes(document), starts)
    relations = _classified(tokens.column("deprel"), _relation_class)
    tags = _classified(tokens.column("upos"), lambda tag: _TAG_CLASSES.get(tag, 0))
    characters, sentences = _characters(document), run_of_each_item(starts)
    tags[characters == ord("%")] = _NOUN
    _mend_names(document.tokens.column("deprel"), heads, relations, tags)
    is_detached = _detached_modifiers(heads, relations, tags, joins_appositions)

    def find_chunks(is_stranded: Array) -> Array:
        places, phrase_heads = _assign_to_phrases(
            heads, relations, tags, characters, is_detached, is_stranded
        )
        return _find_extents(places, phrase_heads, relations, characters, sentences)

    chunks = find_chunks(np.zeros(len(tokens), np.bool_))
    # A noun that other words separate from its phrase gets a chunk of its own.
    depths = np.zeros(len(tokens) + 1, np.int64)
    depths[chunks[:, 0]] += 1
    depths[chunks[:, 2] + 1] -= 1
    is_stranded = (tags == _NOUN) & (depths.cumsum()[:-1] == 0)
    is_stranded &= (heads < 0) | ~is_stranded[heads.clip(0)]  # or it goes with its head
    return find_chunks(is_stranded) if is_stranded.any() else chunks


def _mend_names(deprels: Column, heads: Array, relations: Array, tags: Array) -> None:
    """Changes the classes of `relations` and `tags` in place, so that a name is one noun phrase."""
    is_dependent_noun = (tags == _NOUN) & (heads >= 0)
    # A name's first word is its head, even if that is an adjective: `die Europäische Zentralbank`.
    is_flat = _classified(deprels, lambda relation: relation.startswith("flat")) > 0
    name_heads = heads[is_flat & is_dependent_noun]
    tags[name_heads[tags[name_heads] == _ADJECTIVE]] = _NOUN
    # UD German GSD attaches some first names to the next word with the unspecified relation.
    is_unspecified = _classified(deprels, lambda relation: relation == "dep") > 0
    precedes_its_head = heads == np.arange(1, len(heads) + 1)
    relations[is_unspecified & is_dependent_noun & precedes_its_head] = _MODIFIER


def _characters(document: Document) -> Array:
    """Returns the code point of each token of one character, and 0 for a longer one.

    A quotation mark that is typed as two backticks or apostrophes counts as `"`.
    """
    tokens, points = document.tokens, np.append(document.points, 0)
    lengths, first, last = tokens.end - tokens.begin, points[tokens.begin], points[tokens.end - 1]
    is_typed_quote = (lengths == 2) & (first == last) & ((first == ord("`")) | (first == ord("'")))
    return np.where(is_typed_quote, ord('"'), first * (lengths == 1)).astype(np.int64)


def _without_word_fragments(document: Document, firsts: Array, heads: Array) -> tuple[Array, Array]:
    """Keeps chunks from beginning within a contraction: `du chat` gives `chat`, not `u chat`.

    Returns the new first tokens, and whether each chunk's text is readable. It is not if the head
    itself is a fragment that is spelled otherwise than its word.
    """
    tokens = document.tokens
    spans = np.stack([tokens.begin[firsts], tokens.end[firsts]], axis=1)
    is_fragment = overlapping(document.select("multiword"), spans[:, [0, 0]])
    is_garbled = is_fragment & (firsts == heads) & tokens.column("form").is_set()[heads]
    is_fused = is_fragment | overlapping(document.select("inner_word"), spans)  # as Portuguese `à`
    return firsts + (is_fused & (firsts < heads)), ~is_garbled


@kernel
def _assign_to_phrases(
    heads: Array,
    relations: Array,
    tags: Array,
    characters: Array,
    is_detached: Array,
    is_stranded: Array,
) -> tuple[Array, Array]:
    """Returns each token's place in a noun phrase, and the index of that phrase's head or -1.

    Each token is decided once, after its head. A negative head and a cycle count as a root.
    A detached token does not join its head's phrase, unless that head is within a premodifier, as
    `Peter` is in `der von Peter gebaute Turm`. A stranded token never does.
    """
    size = len(heads)
    places, phrase_heads = np.zeros(size, np.int8), np.full(size, -1, np.int64)
    path = np.empty(size, np.int64)
    for start in range(size):
        depth, token = 0, start
        while token >= 0 and places[token] == _UNVISITED:
            places[token], path[depth] = _VISITING, token
            depth, token = depth + 1, heads[token]
        for step in range(depth - 1, -1, -1):
            token = path[step]
            head, relation, place = heads[token], relations[token], _OUTSIDE
            head_place = places[head] if head >= 0 else _OUTSIDE
            if head_place in (_BEFORE_HEAD, _FILLER) and not is_stranded[token]:
                place = head_place  # with all its dependents, as in `the very old pilot's`
            elif is_stranded[token] or is_detached[token]:
                place = _OUTSIDE
            elif head_place == _HEAD:
                place = _place_of_dependent(relation, token < head, characters[token])
            elif head_place == _AFTER_HEAD:
                place = _place_within_postmodifier(relation, tags[token], tags[head])
            if place != _OUTSIDE:
                phrase_heads[token] = phrase_heads[head]
            elif tags[token] in (_NOUN, _PRONOUN) and relation not in _NEVER_HEADS:
                is_in_set_phrase = head >= 0 and relations[head] in (_CASE, _FUNCTION_WORD)
                if not (is_in_set_phrase and relation == _MODIFIER):  # as `front` in `in front of`
                    place, phrase_heads[token] = _HEAD, token
            places[token] = place
    return places, phrase_heads


@kernel
def _detached_modifiers(
    heads: Array, relations: Array, tags: Array, joins_appositions: bool
) -> Array:
    """Returns a mask of the modifiers that are phrases in their own right."""
    is_detached = np.zeros(len(heads), np.bool_)
    for token in range(len(heads)):
        head, relation = heads[token], relations[token]
        if head < 0:
            continue
        if relation == _APPOSITION:
            is_detached[token] |= not (joins_appositions and tags[token] == _NOUN)
        elif relation == _NOMINAL_MODIFIER:  # `dont le père`
            is_detached[token] |= tags[token] == _PRONOUN
        elif relation == _POSSESSOR:  # `das Haus Peters`
            is_detached[token] |= token > head and tags[token] != _PRONOUN
        follows_its_head = heads[head] < head
        if token < head and relation in (_CASE, _DETERMINER):
            # A preposition or an article of its own begins a new noun phrase.
            is_prepositional = relation == _CASE and relations[head] == _NOMINAL_MODIFIER
            is_later_noun = follows_its_head and relations[head] in (_POSSESSOR, _APPOSITION)
            is_detached[head] |= is_prepositional or is_later_noun
        elif tags[head] == _ADJECTIVE and relations[head] == _MODIFIER and follows_its_head:
            # An adjective with a complement is a reduced clause: `a house full of flowers`.
            is_detached[head] |= relation in (_COMPLEMENT, _NOMINAL_MODIFIER)
    return is_detached


@inline
def _place_of_dependent(relation: Any, is_before: bool, character: Any) -> int:
    """Returns the place in the chunk of a direct dependent of the chunk's head."""
    if relation in (_DETERMINER, _MODIFIER, _POSSESSOR):
        return _BEFORE_HEAD if is_before else _AFTER_HEAD
    if is_before:
        if relation == _NOMINAL_MODIFIER:  # a genitive, as in `Peters Haus`
            return _BEFORE_HEAD
        return _FILLER if relation in (_PUNCTUATION, _ADVERB, _COORDINATOR) else _OUTSIDE
    if relation == _APPOSITION:
        return _AFTER_HEAD
    return _FILLER if character in _HYPHENS else _OUTSIDE


@inline
def _place_within_postmodifier(relation: Any, tag: Any, head_tag: Any) -> int:
    """Returns the place of a dependent of a modifier that follows the chunk's head."""
    if relation in (_DETERMINER, _MODIFIER, _ADVERB):
        return _AFTER_HEAD
    if relation == _CONJUNCT and head_tag == _ADJECTIVE and tag not in (_NOUN, _PRONOUN):
        return _AFTER_HEAD
    return _FILLER if relation in (_CASE, _COORDINATOR, _PUNCTUATION) else _OUTSIDE


@kernel
def _find_extents(
    places: Array, phrase_heads: Array, relations: Array, characters: Array, sentences: Array
) -> Array:
    """Returns the first token, the head and the last token of each chunk, in text order.

    A chunk is the unbroken run of its phrase's tokens around the head, so no two overlap.
    """
    size = len(places)
    chunks, count, previous_last = np.empty((size, 3), np.int64), 0, -1
    for head in range(size):
        if places[head] != _HEAD:
            continue
        first = last = head
        for token in range(head - 1, previous_last, -1):
            if phrase_heads[token] != head:
                break
            is_connective = relations[token] in (_PUNCTUATION, _COORDINATOR)
            if places[token] == _BEFORE_HEAD and not is_connective:
                first = token
        for token in range(head + 1, size):
            # A comma or a bracket sets a modifier off, unless it is in a list of adjectives.
            is_set_off = relations[token] == _PUNCTUATION and characters[token] not in _HYPHENS
            is_in_list = characters[token] == ord(",") and relations[last] in (_MODIFIER, _CONJUNCT)
            continues_list = is_in_list and token + 1 < size and relations[token + 1] == _CONJUNCT
            if phrase_heads[token] != head or (is_set_off and not continues_list):
                break
            if places[token] == _AFTER_HEAD:
                last = token
        first, last = _with_paired_mark(first, last, previous_last, places, characters, sentences)
        chunks[count, 0], chunks[count, 1], chunks[count, 2] = first, head, last
        count, previous_last = count + 1, last
    return chunks[:count]


@inline
def _with_paired_mark(
    first: Any, last: Any, previous_last: Any, places: Array, characters: Array, sentences: Array
) -> tuple[Any, Any]:
    """Widens a chunk that has half a pair of quotes or brackets, as `the "Sun` has."""
    is_unpaired = False
    for token in range(first, last + 1):
        is_unpaired ^= characters[token] in _PAIRED_MARKS
    for token in (first - 1, last + 1):
        is_free = previous_last < token < len(places) and places[token] != _HEAD
        is_mark = is_free and characters[token] in _PAIRED_MARKS
        if is_unpaired and is_mark and sentences[token] == sentences[first]:
            return min(first, token), max(last, token)
    return first, last
