"""INCEpTION's protocol for external recommenders."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import IO, Annotated, Any

import ijson
from pydantic import BaseModel, Field

from ...annotators.recommend.recommender import Recommender
from ...annotators.recommend.target import (
    LABEL_SEPARATOR,
    SOURCE,
    TARGET,
    AllowedLabels,
    Suggestion,
    TargetFeature,
    WorkingCopy,
)
from ...annotators.tag.pos import confidence_column
from ...pipeline import Annotation, CaslineError, Document
from ...pipeline.cas.xmi_writer import write_xmi
from ...pipeline.data.column import Column, from_text
from ...pipeline.errors import located
from ...pipeline.formats.base import Input
from ...pipeline.formats.uima import read_xmi
from ...pipeline.typesystem.descriptors import parse_type_system
from ...pipeline.typesystem.maps import FeatureName, TypeName
from ...pipeline.typesystem.types import TypeSystem, element_range
from .guard import HttpError
from .projects import ModelKey, ModelStore

_BLOCK_BYTES = 16 << 20
"""ijson starts a string again with each block, so a block should hold whole documents."""
_MAX_CACHED_CHARACTERS = 2_000_000
_LOWEST_SCORE = 0.001
"""INCEpTION takes a score of 0 for none."""
_DECLARATION = re.compile(r"""\A(\ufeff?<\?xml[^>]{0,100}?encoding\s*=\s*["'])[\w.-]+""")


class RecommenderMetadata(BaseModel):
    """The project, layer and feature that a request concerns, under INCEpTION's field names."""

    layer: TypeName
    feature: FeatureName
    projectId: Annotated[int, Field(ge=-(2**63), lt=2**63)]
    anchoringMode: str = "tokens"
    crossSentence: bool = False

    @property
    def target(self) -> TargetFeature:
        return TargetFeature(self.layer, self.feature, self.anchoringMode, self.crossSentence)


class InceptionDocument(BaseModel):
    xmi: str
    documentId: int | None = None
    userId: str | None = None


class InceptionTag(BaseModel):
    tag: str | None = None


class FeatureHandle(BaseModel):
    type: str | None = None
    feature: str | None = None


class InceptionTagset(BaseModel):
    """The tags that the features in `targets` may have."""

    tags: list[InceptionTag] | None = None
    targets: list[FeatureHandle] | None = None


class PredictRequest(BaseModel):
    typeSystem: str
    document: InceptionDocument
    metadata: RecommenderMetadata
    tagsets: list[InceptionTagset] | None = None

    @property
    def tags(self) -> list[str]:
        """The tags of the requested feature; none if the request has no tagset for it."""
        handle = FeatureHandle(type=self.metadata.layer, feature=self.metadata.feature)
        tagsets = (tagset for tagset in self.tagsets or () if handle in (tagset.targets or ()))
        return [entry.tag for tagset in tagsets for entry in tagset.tags or () if entry.tag]

    @property
    def key(self) -> ModelKey:
        """The key of the model that answers this request."""
        return ModelKey(self.metadata.projectId, self.document.userId, self.metadata.target)


class PredictResponse(BaseModel):
    document: str


class TrainRequest(BaseModel):
    typeSystem: str
    documents: list[InceptionDocument]
    metadata: RecommenderMetadata


def xml_as_utf8(text: str) -> bytes:
    """Encodes XML from a JSON string as UTF-8, and corrects the encoding that it declares."""
    return _DECLARATION.sub(r"\1UTF-8", text).encode(errors="replace")


_cached_types = lru_cache(8)(parse_type_system)


def parse_request_types(text: str) -> TypeSystem:
    """Parses a request's type system. Imports are ignored, so no request can name a file."""
    with located("typeSystem"):
        parse = _cached_types if len(text) < _MAX_CACHED_CHARACTERS else parse_type_system
        return parse(xml_as_utf8(text))


def _read_document(sent: InceptionDocument, types: TypeSystem) -> Document:
    """Parses the XMI of a request's document. Errors name the document's id."""
    with located(f"document {sent.documentId}"):
        return read_xmi(Input(xml_as_utf8(sent.xmi), "document", declared=types))


def _validated_types(text: str, metadata: RecommenderMetadata) -> TypeSystem:
    """Parses a request's type system, and checks that the target feature is a label.

    Raises CaslineError if the feature is missing, or is a link to other annotations.
    """
    types = parse_request_types(text)
    feature = types.features(metadata.layer).get(metadata.feature)
    if feature is None:
        raise CaslineError(f"the type system has no feature {metadata.layer}:{metadata.feature}.")
    if not types.kind(element_range(feature) or feature.range):
        raise CaslineError(
            f"casline suggests the labels of spans and relations, but {metadata.layer}:"
            f"{metadata.feature} is a link. Choose another recommender for it."
        )
    return types


def predict(
    request: PredictRequest, recommender: Recommender, store: ModelStore
) -> PredictResponse:
    """Returns the request's document as XMI, with the suggestions added as new annotations."""
    target = request.metadata.target
    types = _validated_types(request.typeSystem, request.metadata)
    document = _read_document(request.document, types)
    feature = types.features(target.layer)[target.feature]
    value_range = document.schema.describe(element_range(feature) or feature.range)
    value_type = value_range.kind or str
    allowed = AllowedLabels(request.tags or value_range.allowed, value_type)
    copy = WorkingCopy.of(document, target)
    suggestions = recommender.suggest(copy, store.load(request.key), allowed)
    if suggestions:  # people's annotations go back untouched, and the suggestions stand beside them
        labels = [suggestion.label for suggestion in suggestions]
        scores = [max(suggestion.confidence, _LOWEST_SCORE) for suggestion in suggestions]
        features = _relation_features(document, copy, suggestions) | {
            target.feature: _values(labels, value_type, is_array=bool(element_range(feature))),
            f"{target.feature}_score": confidence_column(scores),
            "inception_internal_predicted": True,
        }
        offsets = [(suggestion.begin, suggestion.end) for suggestion in suggestions]
        document.add(target.layer, offsets, **features)
    return PredictResponse(document=write_xmi([document])[0].data.decode())


def _values(labels: list[str], value_type: type, is_array: bool) -> Column | list[list[Any]]:
    """Converts labels to the values of a feature. An empty label gives no value."""
    if not is_array:
        return Column.of_text([label or None for label in labels], value_type)
    arrays = (filter(None, label.split(LABEL_SEPARATOR)) for label in labels)
    return [[from_text(item, value_type) for item in array] for array in arrays]


def _relation_features(
    document: Document, copy: WorkingCopy, suggestions: list[Suggestion]
) -> dict[str, Any]:
    """Returns the ends of suggested relations, which are the document's spans; none for spans."""
    if copy.argument_layers is None:
        return {}
    layers = map(document.select, copy.argument_layers)
    spans: dict[Any, Annotation]
    spans = {(span.begin, span.end): span for layer in layers for span in layer}
    ends = {
        SOURCE: [spans[suggestion.source] for suggestion in suggestions],
        TARGET: [spans[suggestion.begin, suggestion.end] for suggestion in suggestions],
    }
    return {"flavor": "basic", **ends} if copy.target.is_tree else ends


def train(body: IO[bytes], recommender: Recommender, store: ModelStore) -> None:
    """Reads a training request, and queues one training job for each user in it.

    The body may be too large for memory, so its documents are read one by one.
    """
    try:
        header_fields = {
            name: next(_stream_json_values(body, name), None) for name in ("typeSystem", "metadata")
        }
        request = TrainRequest.model_validate(header_fields | {"documents": []})
        metadata, target = request.metadata, request.metadata.target
        types = _validated_types(request.typeSystem, metadata)
        by_user: dict[str | None, list[WorkingCopy]] = defaultdict(list)
        for sent in map(
            InceptionDocument.model_validate, _stream_json_values(body, "documents.item")
        ):
            by_user[sent.userId].append(WorkingCopy.of(_read_document(sent, types), target))
    except (ijson.JSONError, UnicodeError) as error:
        raise HttpError(422, f"body: invalid JSON: {str(error).splitlines()[0]}") from None
    for user, copies in by_user.items():
        key = ModelKey(metadata.projectId, user, target)
        store.queue_training(key, partial(recommender.learn, copies))


def _stream_json_values(body: IO[bytes], path: str) -> Iterator[Any]:
    """Yields the values at an ijson path, such as `documents.item`, from the start of the body."""
    body.seek(0)
    yield from ijson.items(body, path, buf_size=_BLOCK_BYTES, use_float=True)
