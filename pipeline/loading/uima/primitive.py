"""One Java annotator of a descriptor, with its settings and its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...config.resources import Resources
from ...errors import CaslineError, located
from ...files.xml import parse_tree
from ...typesystem.maps import TypeMap
from ...typesystem.xml_form import child_text

Settings = dict[str, list[str]]
Steps = list[tuple[str, dict[str, Any]]]

_FOLDERS_ABOVE = 3


def settings_of(root: Any) -> Settings:
    return {
        child_text(pair, "name"): [
            (value.text or "").strip()
            for value in pair.iterfind("{*}value//*")
            if not len(value) and not value.tag.endswith("array")
        ]
        for pair in root.iterfind("{*}analysisEngineMetaData/*//{*}nameValuePair")
    }


@dataclass
class Primitive:
    root: Any
    path: Path
    settings: Settings
    resources: Resources
    types: TypeMap

    def value(self, name: str) -> str:
        return next(iter(self.settings.get(name, ())), "")

    def resource_file(self) -> str:
        return unquote(
            child_text(self.root, "resourceManagerConfiguration//{*}fileUrl").removeprefix("file:")
        )

    def find(self, name: str) -> Path | None:
        """Java searches its data path, which projects keep beside or above the descriptor."""
        folders = list(self.path.parents)[: _FOLDERS_ABOVE + 1]
        places = [folder / own / name for folder in folders for own in ("", "resources")]
        return next(
            (path for path in (*places, self.path.parent / Path(name).name) if path.is_file()), None
        )

    def file(self, name: str) -> Path:
        if path := self.find(name):
            return path
        raise CaslineError(f"'{name}' was not found. Put it beside or above {self.path.name}.")

    def tree(self, path: Path) -> Any:
        with located(path):
            return parse_tree(self.resources.read(path))

    def layer(self, type_name: str) -> str:
        return self.types.role_of(type_name)
