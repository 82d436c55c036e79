"""The layers and features that annotators and formats share, each declared here once."""

from typing import NamedTuple

from ..errors import CaslineError


class Role(NamedTuple):
    """A layer or feature with a fixed name, such as `token` or `pos`, for type maps to map."""

    layer: str | None = None
    """The layer that it is a feature of; None for a layer."""
    kind: type = str
    """`object` for a reference."""
    stale: tuple[str, ...] = ()
    """What is removed with it when it is replaced."""
    is_zone: bool = False
    """Whether no token or sentence crosses its edges."""
    is_shown: bool = True
    """False for what only keeps a file's details."""


_CONFIDENCE_FEATURES = ("confidence", "alternatives", "candidates")
ROLES = {
    "token": Role(),
    "sentence": Role(),
    "name": Role(),
    "chunk": Role(),
    "paragraph": Role(is_zone=True),
    "heading": Role(is_zone=True),
    "zone": Role(is_zone=True),
    "section": Role(is_zone=True),
    "multiword": Role(is_shown=False),
    "inner_word": Role(is_shown=False),
    "enhanced": Role(is_shown=False),
    "empty_node": Role(is_shown=False),
    "empty_edge": Role(is_shown=False),
    "pos": Role("token", stale=("upos", *_CONFIDENCE_FEATURES)),
    "upos": Role("token", stale=("pos", *_CONFIDENCE_FEATURES)),
    "lemma": Role("token"),
    "stem": Role("token"),
    "morph": Role("token"),
    "confidence": Role("token", float),
    "alternatives": Role("token"),
    "candidates": Role("token"),
    "head": Role("token", object),
    "deprel": Role("token"),
    "form": Role("token", is_shown=False),
    "deps": Role("token", is_shown=False),
    "misc": Role("token", is_shown=False),
    "comments": Role("sentence", is_shown=False),
}
LAYERS = [name for name, role in ROLES.items() if role.layer is None]
ZONES = [name for name, role in ROLES.items() if role.is_zone]
SEGMENTS = ("token", "sentence")
RULE_FEATURE = "rule"
"""Under `--provenance`, the feature that names the rule which made an annotation."""
STEP_FOR_ROLE = {
    "name": ("named entities", "name_tagger"),
    "chunk": ("noun chunks", "noun_chunker"),
    "head": ("dependency trees", "parser"),
}
"""What users call the roles that only the `full` pipeline has, and the step that adds each."""


def missing_step_error(role: str) -> CaslineError:
    """Returns the error for a program that reads one of these roles although no step added it."""
    description, step = STEP_FOR_ROLE[role]
    return CaslineError(
        f"there are no {description}, since the step '{step}' has not run. "
        "Annotate with Pipeline.load('full'), or add that step to your pipeline."
    )


def is_feature_of(layer: str, name: str) -> bool:
    """Returns whether `name` is a built-in feature of this layer, as `pos` is of `token`."""
    return name in ROLES and ROLES[name].layer == layer


def is_shown(name: str) -> bool:
    """Returns whether a layer or feature is displayed, rather than only preserving a file's
    details.
    """
    return name not in ROLES or ROLES[name].is_shown
