"""UIMA's `tagger.properties`, which says what to train on and what to evaluate."""

from dataclasses import dataclass
from pathlib import Path

from ...pipeline import CaslineError
from ...pipeline.config.resources import Resources
from ...pipeline.config.tagmap import read_properties

_READERS = {"BrownReader": "slash", "TT_FormatReader": "columns"}
_MAPPINGS = {"TagMappingBrown": "brown-simple", "GrobMappingTueba": "stts-coarse"}


@dataclass
class TaggerProperties:
    path: Path
    values: dict[str, tuple[str, int]]

    @staticmethod
    def named_by(names: list[str] | None) -> "TaggerProperties | None":
        if not names or len(names) > 1 or not names[0].lower().endswith(".properties"):
            return None
        resources = Resources()
        return TaggerProperties(
            Path(names[0]), read_properties(resources.text(resources.find(names[0])))
        )

    def _get(self, key: str) -> tuple[str, str]:
        value, line = self.values.get(key, ("", 1))
        return value.strip(), f"{self.path}:{line}"

    def file(self, key: str) -> str:
        value, place = self._get(key)
        if not value:
            raise CaslineError(f"{place}: {key} is empty. Set it to a path.")
        return str(self.path.parent / value)

    @property
    def model(self) -> str:
        """Java's `.dat` is left alone; ours lies beside it."""
        path = Path(self.file("MODEL_FILE"))
        return str(path.with_suffix(".model") if path.suffix.lower() == ".dat" else path)

    @property
    def format(self) -> str | None:
        return self._stand_in("CORPUS_READER", _READERS, "Remove it, and casline tells the format.")

    @property
    def tag_map(self) -> str | None:
        if self._get("DO_MAPPING")[0].lower() != "true":
            return None
        return self._stand_in("MAPPING", _MAPPINGS, "Write a tag map, and pass it with --tag-map.")

    @property
    def order(self) -> int:
        value, place = self._get("N")
        if value not in ("", "1", "2", "3"):
            raise CaslineError(f"{place}: N cannot be '{value}'. Use 2 or 3.")
        return int(value or 3)

    def _stand_in(self, key: str, known: dict[str, str], remedy: str) -> str | None:
        value, place = self._get(key)
        if value and value.rpartition(".")[2] not in known:
            raise CaslineError(f"{place}: the Java class '{value}' is not supported. {remedy}")
        return known.get(value.rpartition(".")[2])
