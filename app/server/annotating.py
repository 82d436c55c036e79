"""`POST /annotate`: reads the request's document, annotates it and serializes the response."""

import io
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from email.message import Message
from functools import cache
from typing import Annotated, Any, Literal

import xxhash
from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from ...annotators.corpus.search import hit_offsets
from ...pipeline import CaslineError, Document, Pipeline, formats
from ...pipeline.cas.output import Output
from ...pipeline.config.tagsets import Tagset
from ...pipeline.errors import located
from ...pipeline.files.decoding import decode
from ...pipeline.formats.base import Input, ReadOptions, as_output
from ...pipeline.formats.page import page_content
from ...pipeline.formats.uima import looks_like_cas, read_xmi
from ...pipeline.inputs.notes import omission_note
from ...pipeline.inputs.reading import read_options
from ...pipeline.typesystem.maps import with_type_map
from ..options import split_commas
from . import inception
from .guard import HttpError
from .page import reword_for_page
from .uploads import one_of_several, read_upload

MAX_TEXT_CHARACTERS = 2_000_000
PAGE_FORMATS = ("page", "matches")
_SPOOL_BYTES = 1 << 22
_MAX_NOTES, _MAX_NOTE_CHARACTERS = 10, 400
_MEDIA_TYPES = dict.fromkeys(("xmi", "typesystem", "tei"), "application/xml")
_MEDIA_TYPES |= dict.fromkeys(("json", "jsonl", *PAGE_FORMATS), "application/json")
_MEDIA_TYPES |= {"parquet": "application/octet-stream"}
_CURL_MEDIA_TYPE = "application/x-www-form-urlencoded"
_JSON_OBJECT_START = re.compile(rb'\s*{\s*"[^"]*"\s*:')


class UploadedFile(BaseModel):
    name: Annotated[str, Field(max_length=255)]
    data: Base64Bytes


class AnnotateRequest(BaseModel):
    """Exactly one of `text`, `xmi` and `files` must be given."""

    model_config = ConfigDict(extra="forbid")
    text: str | None = None
    xmi: str | None = None
    typeSystem: str | None = None
    files: list[UploadedFile] | None = None
    index: Annotated[int, Field(ge=0, description="Which of the files' documents.")] = 0
    pipeline: Annotated[Literal["full"] | None, Field(description="Instead of the served one.")] = (
        None
    )
    language: str | None = None
    format: str | None = None
    encoding: str | None = None
    text_field: str | None = None
    columns: str | None = None
    query: Annotated[str, Field(max_length=5_000, description="For `to=matches`.")] = ""
    from_page: Annotated[bool, Field(description="Words the notes for the server's page.")] = False


def output_formats() -> list[str]:
    """Returns the valid values of the query parameter `to`."""
    writable = [name for name, format in formats.installed_formats().items() if format.write]
    return [*writable, "typesystem", *PAGE_FORMATS]


def annotate(
    pipeline: Pipeline,
    body: bytes,
    content_type: str,
    to: str,
    view: str | None,
    tagsets: Sequence[Tagset],
) -> Response:
    """Annotates the document in a request's body, and returns it in the format `to`.

    Notes from reading and writing go into the response header `Casline-Notes`.
    """
    request, document, count = _read_request(body, content_type, pipeline)
    subject = "The text" if request.files is None else document.name
    with one_of_several(count), located(subject) if request.files else nullcontext():
        if len(document.text) > MAX_TEXT_CHARACTERS:
            raise HttpError(413, f"the text is over {MAX_TEXT_CHARACTERS:,} characters. Split it.")
        document.language = request.language or document.language
        annotated = _run_full(document, pipeline) if request.pipeline else pipeline(document)
    selected_view = annotated.view(view) if view else annotated
    if to == "page":
        output = as_output(json.dumps(page_content(selected_view, tagsets) | {"count": count}))
    elif to == "matches":
        output = as_output(json.dumps(hit_offsets(request.query, selected_view)))
    else:
        output = _serialize(selected_view, to)
    omission = [omission_note(document.omitted)] if document.omitted.total() else []
    notes = [*omission, *document.notes, *output.notes]
    if request.from_page:
        notes = [reword_for_page(f"{subject}: {note}") for note in [*omission, *document.notes]]
        notes += [reword_for_page(f"The download: {note}") for note in output.notes]
    notes = [note[:_MAX_NOTE_CHARACTERS] for note in notes[:_MAX_NOTES]]
    headers = {"Casline-Notes": json.dumps(notes)} if notes else {}
    response = _spooled_response(output, headers, _MEDIA_TYPES.get(to, "text/plain"))
    document.close()
    return response


def _run_full(document: Document, served: Pipeline) -> Document:
    """Annotates a document with `full`, under the served pipeline's language and type map."""
    _load_full(served.overrides.language, served.overrides.probabilities)(document)
    if served.types:
        document.types = with_type_map(document.types, served.types)
    return document


@cache
def _load_full(language: str | None, has_probabilities: bool) -> Pipeline:
    """Returns the pipeline `full`. Its two variants share their models."""
    if has_probabilities:
        return _load_full(language, False).with_probabilities()
    return Pipeline.load("full", language=language)


def _is_json(body: bytes, media_type: str) -> bool:
    """Returns whether a body is JSON: by its media type or, if that says nothing, by its start."""
    if media_type in ("", _CURL_MEDIA_TYPE):
        return bool(_JSON_OBJECT_START.match(body))
    return media_type == "application/json"


def _read_request(
    body: bytes, content_type: str, pipeline: Pipeline
) -> tuple[AnnotateRequest, Document, int]:
    """Parses a JSON, XMI or plain text body.

    Returns the request's fields, the document to annotate, and the number of documents sent.
    """
    header = Message()
    header["content-type"] = content_type
    media_type = header.get_content_type() if content_type else ""
    is_json = _is_json(body, media_type)
    request = AnnotateRequest.model_validate_json(body) if is_json else AnnotateRequest()
    read_settings: dict[str, Any] = request.model_dump(include={"format", "encoding", "text_field"})
    options = read_options(columns=split_commas(request.columns), **read_settings)
    options = replace(options, maps=(pipeline.types,) if pipeline.types else ())
    if is_json:
        return request, *_read_json_request(request, options)
    if media_type.startswith("multipart/"):
        raise HttpError(415, "send the file itself as the body, as curl --data-binary does.")
    if media_type.endswith(("xml", "xmi")) or (media_type != "text/plain" and looks_like_cas(body)):
        return request, read_xmi(Input(body, "document", options)), 1
    try:
        text, notes = decode(body, header.get_content_charset())
    except LookupError:
        raise HttpError(415, "unknown charset. Send UTF-8.") from None
    document = Document(text, _document_name(text))
    document.notes += notes
    return request, document, 1


def _read_json_request(request: AnnotateRequest, options: ReadOptions) -> tuple[Document, int]:
    """Returns the document in a request's `text`, `xmi` or `files`, and the number of documents."""
    if [request.text, request.xmi, request.files].count(None) != 2:
        raise CaslineError("send either 'text' or 'xmi' or 'files'.")
    if request.files is not None:
        return read_upload(
            [(file.name, file.data) for file in request.files], options, request.index
        )
    if request.xmi is None:
        return Document(request.text or "", _document_name(request.text or "")), 1
    declared = inception.parse_request_types(request.typeSystem) if request.typeSystem else None
    return read_xmi(Input(inception.xml_as_utf8(request.xmi), "document", options, declared)), 1


def _document_name(text: str) -> str:
    """Returns a stable name for a text: its first three words and a checksum."""
    words = re.findall(r"[^\W_]+", text[:40].lower())[:3]
    return "-".join([*words, xxhash.xxh32_hexdigest(text.encode(errors="replace"))])


def _serialize(document: Document, to: str) -> Output:
    """Returns the document in the format `to`, or its XMI's type system for `typesystem`."""
    format = formats.format_named("xmi" if to == "typesystem" else to, writing=True)
    [output] = formats.write([document], format)
    if to == "typesystem" and output.types:
        output.pieces = [output.types.flattened().xml]
    if format.join:
        table, part = io.BytesIO(), output.data
        format.join(lambda: [part], table, True)
        output.pieces = [table.getvalue()]
    return output


def _spooled_response(output: Output, headers: dict[str, str], media_type: str) -> Response:
    """Returns the output as a response, which is streamed from a temporary file if it is large.

    An output can be several hundred times as long as its text.
    """
    file = tempfile.SpooledTemporaryFile(_SPOOL_BYTES)  # noqa: SIM115
    output.write_to(file)
    size = file.tell()
    file.seek(0)

    def pieces() -> Iterator[bytes]:
        with file:
            while piece := file.read(_SPOOL_BYTES):
                yield piece

    if size < _SPOOL_BYTES:
        return Response(b"".join(pieces()), 200, headers, media_type)
    return StreamingResponse(pieces(), 200, headers | {"Content-Length": str(size)}, media_type)
