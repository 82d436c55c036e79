"""INCEpTION's protocol for external recommenders."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import IO, Annotated, Any

import ijson
from pydantic import BaseModel, Field

from ...annotators.recommend.corrections import SEPARATOR, Target
from ...annotators.recommend.recommender import Recommender
from ...annotators.tag.pos import confidence_column
from ...pipeline import CaslineError, Document
from ...pipeline.cas.xmi_writer import write_xmi
from ...pipeline.data.column import Column, from_text
from ...pipeline.errors import located
from ...pipeline.formats.base import Input
from ...pipeline.formats.uima import read_xmi
from ...pipeline.typesystem.maps import FeatureName, TypeName
from ...pipeline.typesystem.types import TypeSystem, element_range
from ...pipeline.typesystem.xml_form import parse_type_system
from .guard import RefusalError
from .projects import Projects, Subject

_BLOCK_BYTES = 16 << 20
"""ijson starts a string again with each block, so a block should hold whole documents."""
_DECLARATION = re.compile(r"""\A(\ufeff?<\?xml[^>]{0,100}?encoding\s*=\s*["'])[\w.-]+""")


class Metadata(BaseModel):
    layer: TypeName
    feature: FeatureName
    projectId: Annotated[int, Field(ge=-(2**63), lt=2**63)]
    anchoringMode: str = "tokens"
    crossSentence: bool = False

    @property
    def target(self) -> Target:
        return Target(self.layer, self.feature, self.anchoringMode == "singleToken")


class Sent(BaseModel):
    xmi: str
    documentId: int | None = None
    userId: str | None = None


class PredictRequest(BaseModel):
    typeSystem: str
    document: Sent
    metadata: Metadata

    @property
    def subject(self) -> Subject:
        return Subject(self.metadata.projectId, self.document.userId, self.metadata.target)


class PredictResponse(BaseModel):
    document: str


class TrainRequest(BaseModel):
    typeSystem: str
    documents: list[Sent]
    metadata: Metadata


def xml_bytes(text: str) -> bytes:
    """XML that came as a JSON string is no longer in the encoding that it declares."""
    return _DECLARATION.sub(r"\1UTF-8", text).encode(errors="replace")


_cached_types = lru_cache(8)(parse_type_system)


def type_system(text: str) -> TypeSystem:
    """Its imports are never followed: no request can name a file."""
    with located("typeSystem"):
        return (_cached_types if len(text) < 2_000_000 else parse_type_system)(xml_bytes(text))


def _read(sent: Sent, types: TypeSystem) -> Document:
    with located(f"document {sent.documentId}"):
        return read_xmi(Input(xml_bytes(sent.xmi), "document", declared=types))


def _checked_types(text: str, metadata: Metadata) -> TypeSystem:
    types = type_system(text)
    if metadata.feature not in types.features(metadata.layer):
        raise CaslineError(f"the type system has no feature {metadata.layer}:{metadata.feature}.")
    features = types.features(metadata.layer)
    feature = features[metadata.feature]
    if {"Governor", "Dependent"} <= features.keys() or not types.kind(
        element_range(feature) or feature.range
    ):
        raise CaslineError(
            f"casline suggests spans' labels, but {metadata.layer}:{metadata.feature} belongs "
            "to a relation or a link. Choose another recommender for it."
        )
    return types


def predict(
    request: PredictRequest, recommender: Recommender, projects: Projects
) -> PredictResponse:
    metadata = request.metadata
    types = _checked_types(request.typeSystem, metadata)
    document, target = _read(request.document, types), metadata.target
    found = recommender.suggest(document, target, projects.learned(request.subject))
    if found:  # people's annotations go back untouched, and the suggestions stand beside them
        begin, end, labels, scores = zip(*sorted(found))
        feature = types.features(target.layer)[target.feature]
        kind = types.kind(element_range(feature) or feature.range) or str
        values = [[from_text(each, kind) for each in label.split(SEPARATOR)] for label in labels]
        features = {
            target.feature: values if element_range(feature) else Column.of_text(labels, kind),
            f"{target.feature}_score": confidence_column(scores),
            "inception_internal_predicted": True,
        }
        document.add(target.layer, list(zip(begin, end)), **features)
    return PredictResponse(document=write_xmi([document])[0].data.decode())


def train(body: IO[bytes], recommender: Recommender, projects: Projects) -> None:
    """The body may be too large to hold, so its documents are read one by one."""
    try:
        head = {name: next(_parts(body, name), None) for name in ("typeSystem", "metadata")}
        request = TrainRequest.model_validate(head | {"documents": []})
        metadata, target = request.metadata, request.metadata.target
        types = _checked_types(request.typeSystem, metadata)
        by_user: dict[str | None, list[Document]] = defaultdict(list)
        for sent in map(Sent.model_validate, _parts(body, "documents.item")):
            by_user[sent.userId].append(target.excerpt(_read(sent, types)))
    except (ijson.JSONError, UnicodeError) as error:
        raise RefusalError(422, f"body: invalid JSON: {str(error).splitlines()[0]}") from None
    for user, documents in by_user.items():
        subject = Subject(metadata.projectId, user, target)
        projects.queue(subject, partial(recommender.learn, documents, target))


def _parts(body: IO[bytes], path: str) -> Iterator[Any]:
    body.seek(0)
    yield from ijson.items(body, path, buf_size=_BLOCK_BYTES, use_float=True)
