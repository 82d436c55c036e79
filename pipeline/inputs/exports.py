"""The layout of INCEpTION's project exports, which hold a version of a document for each user."""

import json
import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass

from .. import formats
from ..errors import CaslineError, suggest
from ..files.archives import SUFFIX
from ..formats.base import ReadOptions
from .type_systems import Reader

CURATED, INITIAL = "CURATION_USER", "INITIAL_CAS"
STATES = ("new", "in-progress", "finished", "ignore")
_PROJECT_FILE = re.compile(r"(.*/)?exportedproject\d*\.json")
_TELLING_VERSION = re.compile(rf"(.*/)?(annotation|curation)/[^/]+/({CURATED}|{INITIAL})\.\w+")
_VERSIONS = ("annotation", "curation")
_SERIALIZED = ("annotation_ser", "curation_ser")


def user_of(name: str) -> str:
    """Whose version a file is. A user's name may have dots in it."""
    user = posixpath.basename(name)
    while formats.suffix_of(user) and formats.format_of_name(user):
        user = posixpath.splitext(user)[0]
    return user


def may_be_export(names: Collection[str]) -> bool:
    """By the names at the top of a folder."""
    return any(name in _VERSIONS or _PROJECT_FILE.fullmatch(name) for name in names)


@dataclass
class Export:
    names: dict[str, str]
    """The files that are documents, and what to call each: `DOCUMENT/USER.xmi` for a version."""
    states: dict[tuple[str, str], str] | None
    """Of each document and user, if the export tells."""

    @staticmethod
    def of(paths: Collection[str], read: Reader, options: ReadOptions) -> "Export | None":
        marks = [
            m for p in paths if (m := _PROJECT_FILE.fullmatch(p) or _TELLING_VERSION.fullmatch(p))
        ]
        if not marks:
            return None
        top = marks[0][1] or ""
        project = next((mark[0] for mark in marks if _PROJECT_FILE.fullmatch(mark[0])), None)
        inside = {path: path.removeprefix(top).split("/") for path in paths if path.startswith(top)}
        with_sources = not options.tagged and not options.is_filtered
        return Export(_names(inside, with_sources), _states(read(project)) if project else None)

    def state(self, name: str) -> str | None:
        document = posixpath.basename(posixpath.dirname(name))
        return (self.states or {}).get((document, user_of(name)))


def _names(inside: dict[str, list[str]], with_sources: bool) -> dict[str, str]:
    names = {}
    for path, parts in inside.items():
        if parts[0] in _VERSIONS and parts[2:] and formats.suffix_of(path) != ".ser":
            # An inner zip is only a wrapper: the file in it bears the user's name.
            names[path] = f"{parts[1]}/" + ("" if SUFFIX.search(path) else parts[-1])
    covered = {name.partition("/")[0] for name in names.values()}
    # A `.ser` file with nothing in its place is read, so that its message says how to export.
    others = (*_VERSIONS, *_SERIALIZED, "source") if with_sources else (*_VERSIONS, *_SERIALIZED)
    for path, parts in inside.items():
        if parts[0] in others and parts[1:] and parts[1] not in covered:
            names[path] = "/".join(parts[1:])
    return names


def _states(data: bytes | None) -> dict[tuple[str, str], str] | None:
    try:
        project = json.loads(data or b"")
        found = {(d["name"], d["user"]): d["state"] for d in project["annotation_documents"]}
        for document in project.get("source_documents", ()):
            if document["state"].startswith("CURATION_"):
                found[document["name"], CURATED] = document["state"].removeprefix("CURATION_")
        return {key: state_named(state) for key, state in found.items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def state_named(name: str) -> str:
    return re.sub("^in.?progress$", "in-progress", name.strip().lower())


class Filter:
    """--user and --state."""

    def __init__(self, options: ReadOptions) -> None:
        self.users, self.states = options.users, options.states
        self._met: set[str] = set()

    def admits(self, export: Export, name: str) -> bool:
        user = user_of(name)
        self._met.add(user)
        if self.states and export.states is None:
            raise CaslineError("--state needs the export's exportedproject.json, which lists them.")
        is_wanted = not self.users or user in self.users
        return is_wanted and (not self.states or export.state(name) in self.states)

    def check_names(self) -> None:
        """Call it once all the inputs were seen."""
        if (self.users or self.states) and not self._met:
            raise CaslineError(
                "--user and --state are for INCEpTION's exports, and no input is one."
            )
        for user in self.users:
            if user not in self._met:
                raise CaslineError(f"--user {user}: no such user. {suggest(user, self._met)}")
