"""Apache UIMA's own analysis engine descriptors, for the three Java classes that we replace."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..config.resources import Resources
from ..errors import CaslineError, located, suggest
from ..files.xml import parse_tree
from ..typesystem.imports import imported_file, load_type_system
from ..typesystem.maps import LayerMap, TypeMap
from ..typesystem.types import TypeSystem
from ..typesystem.xml_form import child_text
from .descriptor import Descriptor, Step

_TOKENIZER = "org.apache.uima.annotator.WhitespaceTokenizer"
_TAGGER = "org.apache.uima.examples.tagger.HMMTagger"
_STEMMER = "org.apache.uima.annotator.SnowballAnnotator"
_PARAMETERS = {
    _TOKENIZER: {"SofaNames"},
    _TAGGER: {"NGRAM_SIZE", "ModelFile", "InputView", "SentenceType", "TokenFeaturePath"},
    _STEMMER: set(),
}
Settings = dict[str, list[str]]


@dataclass
class _Reader:
    resources: Resources
    types: TypeMap
    steps: list[Step] = field(default_factory=list)
    declared: TypeSystem = field(default_factory=TypeSystem)

    def engine_file(self, path: Path, overrides: Settings, trail: tuple[Path, ...]) -> None:
        if path in trail:
            raise CaslineError(f"{path} imports itself. Remove the import.")
        with located(path):
            root = parse_tree(self.resources.read(path))
        if not root.tag.endswith(("analysisEngineDescription", "taeDescription")):
            raise CaslineError(f"{path}: not an analysis engine descriptor. Name one with -p.")
        self.engine(root, path, overrides, (*trail, path))

    def engine(self, root: Any, path: Path, overrides: Settings, trail: tuple[Path, ...]) -> None:
        settings: Settings = {
            child_text(pair, "name"): [
                (value.text or "").strip()
                for value in pair.iterfind("{*}value//*")
                if not len(value) and not value.tag.endswith("array")
            ]
            for pair in root.iterfind("{*}analysisEngineMetaData/*//{*}nameValuePair")
        } | overrides
        delegates = root.findall("{*}delegateAnalysisEngineSpecifiers/{*}delegateAnalysisEngine")
        if delegates:
            self.aggregate(root, {d.get("key"): d for d in delegates}, path, settings, trail)
        else:
            self.primitive(root, path, settings)

    def aggregate(
        self,
        root: Any,
        delegates: dict[str, Any],
        path: Path,
        settings: Settings,
        trail: tuple[Path, ...],
    ) -> None:
        for unsupported in root.iterchildren("{*}flowController", "{*}sofaMappings"):
            if len(unsupported):
                raise CaslineError(
                    f"{path}:{unsupported.sourceline}: flow controllers and sofa mappings are "
                    "not supported. Use a fixed flow, with SofaNames and InputView."
                )
        passed: dict[str, Settings] = {key: {} for key in delegates}
        metadata = "{*}analysisEngineMetaData/*//"
        for parameter in root.iterfind(metadata + "{*}configurationParameter"):
            name = child_text(parameter, "name")
            for target in parameter.iterfind("{*}overrides/{*}parameter"):
                key, _, inner = (target.text or "").strip().rpartition("/")
                if name in settings and key in passed:
                    passed[key][inner] = settings[name]
        nodes = root.findall(metadata + "{*}node")
        if not nodes:
            raise CaslineError(f"{path}:{root.sourceline}: no flow. Add a <fixedFlow>.")
        for node in nodes:
            key = (node.text or "").strip()
            if key not in delegates or not len(delegates[key]):
                raise CaslineError(
                    f"{path}:{node.sourceline}: no delegate '{key}'. {suggest(key, delegates)}"
                )
            inner = delegates[key][0]
            if inner.tag.endswith("import"):
                self.engine_file(imported_file(inner, path), passed[key], trail)
            else:
                self.engine(inner, path, passed[key], trail)

    def primitive(self, root: Any, path: Path, settings: Settings) -> None:
        element = root.find("{*}annotatorImplementationName")
        java_class = child_text(root, "annotatorImplementationName")
        place = f"{path}:{(root if element is None else element).sourceline}"
        if java_class not in _PARAMETERS:
            raise CaslineError(
                f"{place}: the Java class '{java_class}' is not supported. casline stands in for "
                f"{', '.join(_PARAMETERS)}. Run other classes in Java, before or after."
            )
        for name in sorted(settings.keys() - _PARAMETERS[java_class]):
            hint = suggest(name, _PARAMETERS[java_class])
            raise CaslineError(f"{place}: unknown parameter '{name}'. {hint}")
        for description in root.iterfind("{*}analysisEngineMetaData/{*}typeSystemDescription"):
            self.declared.merge(load_type_system(path, self.resources, description))
        value = {name: values[0] for name, values in settings.items() if values and values[0]}
        steps: dict[str, dict[str, Any]] = {"stemmer": {"lowercase": False}}
        views = settings.get("SofaNames", [value["InputView"]] if "InputView" in value else [])
        if java_class == _TOKENIZER:
            steps = {
                "whitespace_tokenizer": {"rules": "uima"},
                "sentence_splitter": {"mode": "uima"},
            }
        elif java_class == _TAGGER:
            url = child_text(root, "resourceManagerConfiguration//{*}fileUrl")
            model = value.get("ModelFile") or unquote(url.removeprefix("file:")) or None
            if (order := value.get("NGRAM_SIZE", "3")) not in ("1", "2", "3"):
                raise CaslineError(
                    f"{place}: NGRAM_SIZE cannot be {order!r}. "
                    "Set it to 1, 2 or 3, here or in the descriptor that overrides it."
                )
            steps = {"hmm_tagger": {"model": model, "order": order, "upos": False}}
            self.retype(value, place)
        self.steps += [Step(*step, place, path.parent, tuple(views)) for step in steps.items()]

    def retype(self, value: dict[str, str], place: str) -> None:
        layers = dict(self.types.layers)
        if "SentenceType" in value:
            layers["sentence"] = LayerMap(type=value["SentenceType"])
        if "TokenFeaturePath" in value:
            token, _, feature = value["TokenFeaturePath"].partition(":")
            if not token or not feature:
                raise CaslineError(f"{place}: write TokenFeaturePath as 'type.name:feature'.")
            layers["token"] = LayerMap(type=token, features={"pos": feature, "stem": "stem"})
        self.types = self.types.model_copy(update={"layers": layers})


def read_uima_descriptor(path: Path, resources: Resources) -> Descriptor:
    reader = _Reader(resources, TypeMap.load("uima", resources))
    reader.engine_file(path, {}, ())
    types = reader.types.model_copy(update={"declared": reader.declared})
    segments = any(step.name == "whitespace_tokenizer" for step in reader.steps)
    return Descriptor(reader.steps, types=types, given=() if segments else ("token", "sentence"))
