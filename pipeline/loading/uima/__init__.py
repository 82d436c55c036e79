"""Reading UIMA analysis engine descriptors, for the Java annotators that casline replaces."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...config.languages import default_language
from ...config.resources import Resources
from ...errors import CaslineError, located, suggest
from ...files.xml import parse_tree
from ...typesystem.descriptors import child_text, imported_file, load_type_system
from ...typesystem.maps import LayerMap, TypeMap
from ...typesystem.types import TypeSystem
from ..descriptor import Descriptor, Step
from .addons import (
    PARAMETERS,
    ParameterSettings,
    PrimitiveEngine,
    Steps,
    concept_mapper_steps,
    dictionary_steps,
    offset_tokenizer,
    regex_steps,
    settings_of,
)
from .dkpro import JavaAnnotator, advice_on, is_dkpro

_TOKENIZER = "org.apache.uima.annotator.WhitespaceTokenizer"
_TAGGER = "org.apache.uima.examples.tagger.HMMTagger"
_STEMMER = "org.apache.uima.annotator.SnowballAnnotator"
_REGEX = "org.apache.uima.annotator.regex.impl.RegExAnnotator"
_DICTIONARY = "org.apache.uima.annotator.dict_annot.impl.DictionaryAnnotator"
_CONCEPT_MAPPER = "org.apache.uima.conceptMapper.ConceptMapper"
_OFFSET_TOKENIZER = "org.apache.uima.conceptMapper.support.tokenizer.OffsetTokenizer"
_OFFSET_TOKEN = "org.apache.uima.conceptMapper.support.tokenizer.TokenAnnotation"
_PARAMETERS = {
    _TOKENIZER: {"SofaNames"},
    _TAGGER: {"NGRAM_SIZE", "ModelFile", "InputView", "SentenceType", "TokenFeaturePath"},
    _STEMMER: set(),
    _REGEX: {"ConceptFiles"},
    _DICTIONARY: PARAMETERS["dictionary"],
    _CONCEPT_MAPPER: PARAMETERS["concept_mapper"],
    _OFFSET_TOKENIZER: {"caseMatch", "tokenDelimiters"},
}


@dataclass
class _DescriptorReader:
    """Collects the steps and types of a descriptor and of all that it imports."""

    resources: Resources
    types: TypeMap
    steps: list[Step] = field(default_factory=list)
    declared: TypeSystem = field(default_factory=TypeSystem)
    unsupported: list[JavaAnnotator] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What else keeps the descriptor from running. Reading goes on, so that all are named."""

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        """Adds the message of an error in the block to `problems`, instead of raising it."""
        try:
            yield
        except CaslineError as error:
            self.problems.append(str(error))

    def check(self) -> None:
        """Raises one error that names all unsupported classes and other problems, if any."""
        classes = [
            f"{annotator.place}: the Java class '{annotator.java_class}' is not supported."
            for annotator in self.unsupported
        ]
        if lines := [*dict.fromkeys([*classes, *self.problems]), *advice_on(self.unsupported)]:
            raise CaslineError("\n".join(lines))

    def add_engine_file(
        self, path: Path, overrides: ParameterSettings, importers: tuple[Path, ...]
    ) -> None:
        """Adds the steps of the descriptor at `path`. `importers` detects import cycles."""
        if path in importers:
            raise CaslineError(f"{path} imports itself. Remove the import.")
        with located(path):
            root = parse_tree(self.resources.read(path))
        if not root.tag.endswith(("analysisEngineDescription", "taeDescription")):
            raise CaslineError(f"{path}: not an analysis engine descriptor. Name one with -p.")
        self.add_engine(root, path, overrides, (*importers, path))

    def add_engine(
        self, root: Any, path: Path, overrides: ParameterSettings, importers: tuple[Path, ...]
    ) -> None:
        """Adds the steps of an aggregate or primitive engine, with `overrides` applied."""
        settings = settings_of(root) | overrides
        delegates = root.findall("{*}delegateAnalysisEngineSpecifiers/{*}delegateAnalysisEngine")
        if delegates:
            self.add_aggregate(
                root,
                {delegate.get("key"): delegate for delegate in delegates},
                path,
                settings,
                importers,
            )
        else:
            self.add_primitive(root, path, settings)

    def add_aggregate(
        self,
        root: Any,
        delegates: dict[str, Any],
        path: Path,
        settings: ParameterSettings,
        importers: tuple[Path, ...],
    ) -> None:
        """Adds the steps of each delegate in the flow's order, passing on overridden parameters."""
        for unsupported in root.iterchildren("{*}flowController", "{*}sofaMappings"):
            if len(unsupported):
                self.problems.append(
                    f"{path}:{unsupported.sourceline}: flow controllers and sofa mappings are "
                    "not supported. Use a fixed flow, with SofaNames and InputView."
                )
        overrides: dict[str, ParameterSettings] = {key: {} for key in delegates}
        metadata = "{*}analysisEngineMetaData/*//"
        for parameter in root.iterfind(metadata + "{*}configurationParameter"):
            name = child_text(parameter, "name")
            for target in parameter.iterfind("{*}overrides/{*}parameter"):
                key, _, inner = (target.text or "").strip().rpartition("/")
                if name in settings and key in overrides:
                    overrides[key][inner] = settings[name]
        nodes = root.findall(metadata + "{*}node")
        flow = [((node.text or "").strip(), node.sourceline) for node in nodes]
        if not flow:
            self.problems.append(f"{path}:{root.sourceline}: no flow. Add a <fixedFlow>.")
        for key, line in flow or [(key, root.sourceline) for key in delegates]:
            with self.noting_problems():
                if key not in delegates or not len(delegates[key]):
                    raise CaslineError(
                        f"{path}:{line}: no delegate '{key}'. {suggest(key, delegates)}"
                    )
                self.add_delegate(delegates[key][0], path, overrides[key], importers)

    def add_delegate(
        self, element: Any, path: Path, overrides: ParameterSettings, importers: tuple[Path, ...]
    ) -> None:
        """Adds the steps of a delegate, which is an engine's description or an `<import>`."""
        if not element.tag.endswith("import"):
            self.add_engine(element, path, overrides, importers)
            return
        try:
            file = imported_file(element, path)
        except CaslineError:
            if not is_dkpro(name := element.get("name", "")):
                raise
            # DKPro's jars have a descriptor under the name of each class.
            language = next(iter(overrides.get("language", ())), None)
            self.unsupported.append(JavaAnnotator(name, f"{path}:{element.sourceline}", language))
        else:
            self.add_engine_file(file, overrides, importers)

    def add_primitive(self, root: Any, path: Path, settings: ParameterSettings) -> None:
        """Checks a primitive engine's class and parameters, and adds its types and steps."""
        element = root.find("{*}annotatorImplementationName")
        java_class = child_text(root, "annotatorImplementationName")
        place = f"{path}:{(root if element is None else element).sourceline}"
        if not java_class:
            raise CaslineError(f"{place}: the engine names no Java class. Run it in Java UIMA.")
        if java_class not in _PARAMETERS:
            language = next(iter(settings.get("language", ())), None)
            self.unsupported.append(JavaAnnotator(java_class, place, language))
            return
        for name in sorted(settings.keys() - _PARAMETERS[java_class]):
            hint = suggest(name, _PARAMETERS[java_class])
            raise CaslineError(f"{place}: unknown parameter '{name}'. {hint}")
        for description in root.iterfind("{*}analysisEngineMetaData/{*}typeSystemDescription"):
            self.declared.merge(load_type_system(path, self.resources, description))
        with located(place):
            engine = PrimitiveEngine(root, path, settings, self.resources, self.types)
            steps = self._steps_for(java_class, engine)
        views = settings.get("SofaNames") or list(filter(None, [engine.value("InputView")]))
        self.steps += [Step(*step, place, path.parent, tuple(views)) for step in steps]

    def _steps_for(self, java_class: str, engine: PrimitiveEngine) -> Steps:
        """Returns the steps that do the work of a Java annotator class."""
        if java_class == _TOKENIZER:
            return [
                ("whitespace_tokenizer", {"rules": "uima"}),
                ("sentence_splitter", {"mode": "uima"}),
            ]
        if java_class == _STEMMER:
            return [("stemmer", {"lowercase": False})]
        if java_class == _TAGGER:
            return self._tagger(engine)
        if java_class == _OFFSET_TOKENIZER:
            self._map_layers(token=LayerMap(type=_OFFSET_TOKEN))
            return [("whitespace_tokenizer", offset_tokenizer(engine))]
        if java_class == _CONCEPT_MAPPER:
            has_tokenizer = any(step.name == "whitespace_tokenizer" for step in self.steps)
            return concept_mapper_steps(engine, self.declared, has_tokenizer)
        return regex_steps(engine) if java_class == _REGEX else dictionary_steps(engine)

    def _tagger(self, engine: PrimitiveEngine) -> Steps:
        """Returns the step for HMMTagger, and maps tokens and sentences to the types it names."""
        if (order := engine.value("NGRAM_SIZE") or "3") not in ("1", "2", "3"):
            raise CaslineError(
                f"NGRAM_SIZE cannot be {order!r}. "
                "Set it to 1, 2 or 3, here or in the descriptor that overrides it."
            )
        if sentence := engine.value("SentenceType"):
            self._map_layers(sentence=LayerMap(type=sentence))
        if path := engine.value("TokenFeaturePath"):
            token, _, feature = path.partition(":")
            if not token or not feature:
                raise CaslineError("write TokenFeaturePath as 'type.name:feature'.")
            self._map_layers(token=LayerMap(type=token, features={"pos": feature, "stem": "stem"}))
        model = engine.value("ModelFile") or engine.resource_file() or None
        return [("hmm_tagger", {"model": model, "order": order, "upos": False})]

    def _map_layers(self, **layers: LayerMap) -> None:
        """Changes the UIMA types to which these layers are mapped."""
        self.types = self.types.model_copy(update={"layers": self.types.layers | layers})


def read_uima_descriptor(path: Path, resources: Resources) -> Descriptor:
    """Reads an analysis engine descriptor, and returns the equivalent pipeline descriptor."""
    reader = _DescriptorReader(resources, TypeMap.load("uima", resources))
    reader.add_engine_file(path, {}, ())
    reader.check()
    types = reader.types.model_copy(update={"declared": reader.declared})
    has_tokenizer = any(step.name == "whitespace_tokenizer" for step in reader.steps)
    has_model = any(step.name in ("hmm_tagger", "stemmer") for step in reader.steps)
    # Java's rules can ask for the language, and its tools give a text this one.
    language = None if has_model else default_language()
    return Descriptor(
        reader.steps, language, types, given=() if has_tokenizer else ("token", "sentence")
    )
