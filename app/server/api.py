"""The routes."""

import asyncio
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from email.message import Message
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel, ConfigDict, ValidationError

from ...annotators.recommend.recommender import Recommender
from ...pipeline import CaslineError, Document, Pipeline, formats
from ...pipeline.arrays.strings import shrink_vocabularies
from ...pipeline.cas.output import Output
from ...pipeline.files.decoding import decode
from ...pipeline.formats.base import Input, ReadOptions
from ...pipeline.formats.page import viewer_page
from ...pipeline.formats.uima import looks_like_cas, read_xmi
from . import inception
from .guard import RefusalError
from .projects import Projects, Subject

T = TypeVar("T")
MAX_TEXT_CHARACTERS = 2_000_000
_SMALL_TEXT, _SMALL_XMI = 50_000, 1_000_000
_TRAINING_WAIT_SECONDS = 25
_CACHE_SHARE = 0.1
_LONG_RESULT = 1 << 22
_TEMPLATES = Path(__file__).parent.parent / "templates"
_MEDIA_TYPES = {"xmi": "application/xml", "typesystem": "application/xml", "conllu": "text/plain"}
To = Literal["xmi", "json", "jsonl", "conllu", "typesystem"]


class AnnotateRequest(BaseModel):
    """Either `text` or `xmi`."""

    model_config = ConfigDict(extra="forbid")
    text: str | None = None
    xmi: str | None = None
    typeSystem: str | None = None


_ANNOTATE_BODY = {
    "required": True,
    "content": {
        "text/plain": {"schema": {"type": "string"}},
        "application/xml": {"schema": {"type": "string"}},
        "application/json": {"schema": AnnotateRequest.model_json_schema()},
    },
}


def _json_body(model: type[BaseModel]) -> dict[str, Any]:
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})
    for field in schema["properties"].values():
        inner = field.get("items", field)
        inner |= definitions.get(inner.pop("$ref", "").rpartition("/")[2], {})
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


async def _trained(projects: Projects, subject: Subject) -> None:
    """Waits for the subject's training, but not so long that INCEpTION gives up."""
    deadline = time.monotonic() + _TRAINING_WAIT_SECONDS
    while (training := projects.training_of(subject)) and not training.done():
        if time.monotonic() > deadline:
            return
        await asyncio.sleep(0.01)


def _read(body: bytes, content_type: str, options: ReadOptions) -> Document:
    header = Message()
    header["content-type"] = content_type
    kind = header.get_content_type() if content_type else ""
    if kind == "application/json":
        sent = AnnotateRequest.model_validate_json(body)
        if (sent.text is None) == (sent.xmi is None):
            raise CaslineError("send either 'text' or 'xmi'.")
        if sent.xmi is None:
            return Document(sent.text or "")
        declared = inception.type_system(sent.typeSystem) if sent.typeSystem else None
        return read_xmi(Input(inception.xml_bytes(sent.xmi), "document", options, declared))
    if kind.startswith("multipart/"):
        raise RefusalError(415, "send the file itself as the body, as curl --data-binary does.")
    if kind.endswith(("xml", "xmi")) or (kind != "text/plain" and looks_like_cas(body)):
        return read_xmi(Input(body, "document", options))
    try:
        text, notes = decode(body, header.get_content_charset())
    except LookupError:
        raise RefusalError(415, "unknown charset. Send UTF-8.") from None
    document = Document(text)
    document.notes += notes
    return document


def _annotate(pipeline: Pipeline, body: bytes, content_type: str, to: str) -> Response:
    document = _read(
        body, content_type, ReadOptions(maps=(pipeline.types,) if pipeline.types else ())
    )
    if len(document.text) > MAX_TEXT_CHARACTERS:
        raise RefusalError(413, f"the text is over {MAX_TEXT_CHARACTERS:,} characters. Split it.")
    format = formats.format_named("xmi" if to == "typesystem" else to, writing=True)
    [output] = formats.write([pipeline(document)], format)
    if to == "typesystem" and output.types:
        output.pieces = [output.types.flattened().xml]
    notes = [note[:300] for note in [*document.notes, *output.notes]]
    headers = {"Casline-Notes": json.dumps(notes)} if notes else {}
    response = _spooled(output, headers, _MEDIA_TYPES.get(to, "application/json"))
    document.close()
    return response


def _spooled(output: Output, headers: dict[str, str], media_type: str) -> Response:
    """A result can be several hundred times as long as its text, so a long one waits on disk."""
    file = tempfile.SpooledTemporaryFile(_LONG_RESULT)  # noqa: SIM115
    output.write_to(file)
    size = file.tell()
    file.seek(0)

    def pieces() -> Iterator[bytes]:
        with file:
            while piece := file.read(_LONG_RESULT):
                yield piece

    if size < _LONG_RESULT:
        return Response(b"".join(pieces()), 200, headers, media_type)
    return StreamingResponse(pieces(), 200, headers | {"Content-Length": str(size)}, media_type)


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, RefusalError):
        return error.response()
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]  # without the input, which FastAPI would echo whole
        return RefusalError(
            422, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
        ).response()
    return RefusalError(400, str(error)).response()


def create_app(pipeline: Pipeline, state: Path) -> FastAPI:
    # The interactive documentation pages would load scripts from another site.
    app = FastAPI(
        title="casline",
        version=version("casline"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    for kind in (CaslineError, RefusalError, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _refusal)
    explaining, recommender, projects = (
        pipeline.with_probabilities(),
        Recommender(pipeline),
        Projects(state),
    )
    explaining.for_language(None).warm_up()
    page = viewer_page(_TEMPLATES / "index.html", _TEMPLATES / "index.js", title="casline")
    # Large documents queue for a thread of their own, so that small ones never wait behind them.
    small, large = (ThreadPoolExecutor(n, "", shrink_vocabularies, (_CACHE_SHARE,)) for n in (2, 1))

    async def work(is_small: bool, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(
            (small if is_small else large).submit(function, *arguments)
        )

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    async def index() -> str:
        return page

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {
            "status": "ok",
            "language": pipeline.language,
            "training": projects.is_training,
        }

    @app.post("/annotate", openapi_extra={"requestBody": _ANNOTATE_BODY})
    async def annotate(request: Request, to: To = "xmi", confidence: bool = False) -> Response:
        """Annotates text or XMI. `json` is UIMA JSON CAS, and `jsonl` a plain object of layers."""
        body, kind = request.state.body.read(), request.headers.get("content-type", "")
        is_small = len(body) < (_SMALL_XMI if b"xmi:XMI" in body else _SMALL_TEXT)
        return await work(
            is_small, _annotate, explaining if confidence else pipeline, body, kind, to
        )

    @app.post("/inception/predict", openapi_extra=_json_body(inception.PredictRequest))
    async def predict(request: Request) -> inception.PredictResponse:
        """Adds suggestions to a document, for the layer and feature that `metadata` names."""
        asked = inception.PredictRequest.model_validate_json(body := request.state.body.read())
        await _trained(projects, asked.subject)
        return await work(len(body) < _SMALL_XMI, inception.predict, asked, recommender, projects)

    @app.post("/inception/train", status_code=204, openapi_extra=_json_body(inception.TrainRequest))
    async def train(request: Request) -> None:
        """Queues learning from a user's annotations. That user's next prediction waits for it."""
        await asyncio.to_thread(inception.train, request.state.body, recommender, projects)

    return app
