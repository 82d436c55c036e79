"""The HTTP server: its routes, and opening the port."""

import asyncio
import logging
import re
import socket
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ValidationError

from ...annotators.recommend.recommender import Recommender
from ...pipeline import CaslineError, Pipeline
from ...pipeline.arrays.strings import shrink_vocabularies
from ...pipeline.config.tagsets import Tagset
from ...pipeline.errors import suggest
from . import annotating, duui, inception
from .guard import AccessGuard, HttpError, is_loopback
from .page import index_page, reword_for_page
from .projects import ModelKey, ModelStore

T = TypeVar("T")
_SMALL_TEXT_BYTES, _SMALL_XMI_BYTES = 50_000, 1_000_000
_TRAINING_WAIT_SECONDS = 25
_CACHE_SHARE = 0.1
_TOKEN_ADVICE = "Set CASLINE_TOKEN to 16 or more letters, digits, '-' and '_'."


def _openapi_request_body(model: type[BaseModel], *other_media_types: str) -> dict[str, Any]:
    """Returns the OpenAPI description of a body that is `model` as JSON, or another media type.

    Nested models are inlined. FastAPI cannot derive this, since the routes parse their own bodies.
    """
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})
    for field in schema["properties"].values():
        value_schema = field.get("anyOf", [field])[0]
        value_schema = value_schema.get("items", value_schema)
        value_schema |= definitions.get(value_schema.pop("$ref", "").rpartition("/")[2], {})
    content = {media_type: {"schema": {"type": "string"}} for media_type in other_media_types}
    content["application/json"] = {"schema": schema}
    return {"requestBody": {"required": True, "content": content}}


async def _wait_for_training(store: ModelStore, key: ModelKey) -> None:
    """Waits until a model's training is done, but not so long that INCEpTION times out."""
    deadline = time.monotonic() + _TRAINING_WAIT_SECONDS
    while (training := store.training_job(key)) and not training.done():
        if time.monotonic() > deadline:
            return
        await asyncio.sleep(0.01)


def _error_response(_: Request, error: Exception) -> Response:
    """Converts an exception to a JSON response: its own status, 422 for invalid fields, or 400."""
    if isinstance(error, HttpError):
        return error.response()
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]  # without the input, which FastAPI would echo whole
        field = ".".join(map(str, first["loc"])) or "body"
        return HttpError(422, f"{field}: {first['msg']}").response()
    return HttpError(400, str(error)).response(advice=reword_for_page(str(error)))


def create_app(pipeline: Pipeline, state: Path, tagsets: Sequence[Tagset] = ()) -> FastAPI:
    """Returns the FastAPI application with all routes. Trained models are stored under `state`."""
    # The interactive documentation pages would load scripts from another site.
    app = FastAPI(
        title="casline",
        version=version("casline"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    for kind in (CaslineError, HttpError, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _error_response)
    with_confidence = pipeline.with_probabilities()
    recommender, store = Recommender(pipeline), ModelStore(state)
    with_confidence.for_language(None).warm_up()
    page = index_page(pipeline)
    # Large documents queue for a thread of their own, so that small ones never wait behind them.
    small_pool, large_pool = (
        ThreadPoolExecutor(n, "", shrink_vocabularies, (_CACHE_SHARE,)) for n in (2, 1)
    )

    async def run_in_pool(is_small: bool, function: Callable[..., T], *arguments: Any) -> T:
        pool = small_pool if is_small else large_pool
        return await asyncio.wrap_future(pool.submit(function, *arguments))

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    async def index() -> str:
        return page

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {
            "status": "ok",
            "language": pipeline.language,
            "languages": pipeline.languages,
            "training": store.is_training,
        }

    annotate_body = _openapi_request_body(
        annotating.AnnotateRequest, "text/plain", "application/xml"
    )

    @app.post("/annotate", openapi_extra=annotate_body)
    async def annotate(
        request: Request, to: str = "xmi", confidence: bool = False, view: str | None = None
    ) -> Response:
        """Annotates text, XMI or files. `to` is a format that casline writes, or `typesystem`."""
        if to not in annotating.output_formats():
            raise HttpError(422, f"to: no such format. {suggest(to, annotating.output_formats())}")
        body, kind = request.state.body.read(), request.headers.get("content-type", "")
        is_small = len(body) < (_SMALL_XMI_BYTES if b"xmi:XMI" in body else _SMALL_TEXT_BYTES)
        annotator = with_confidence if confidence or to in ("page", "html") else pipeline
        return await run_in_pool(
            is_small, annotating.annotate, annotator, body, kind, to, view, tagsets
        )

    @app.post("/inception/predict", openapi_extra=_openapi_request_body(inception.PredictRequest))
    async def predict(request: Request) -> inception.PredictResponse:
        """Adds suggestions to a document, for the layer and feature that `metadata` names."""
        body = request.state.body.read()
        prediction = inception.PredictRequest.model_validate_json(body)
        await _wait_for_training(store, prediction.key)
        return await run_in_pool(
            len(body) < _SMALL_XMI_BYTES, inception.predict, prediction, recommender, store
        )

    @app.post(
        "/inception/train",
        status_code=204,
        openapi_extra=_openapi_request_body(inception.TrainRequest),
    )
    async def train(request: Request) -> None:
        """Queues training on a user's annotations. That user's next prediction waits for it."""
        await asyncio.to_thread(inception.train, request.state.body, recommender, store)

    duui_component = duui.DuuiComponent(pipeline)

    @app.get("/v1/communication_layer", status_code=404)
    async def communication_layer() -> None:
        """Answers 404, upon which DUUI sends XMI itself and needs no Lua script."""
        raise HttpError(404, "there is no Lua layer. Send XMI to /v1/process.")

    @app.get("/v1/typesystem")
    async def typesystem() -> Response:
        """Returns the UIMA type system of all that the pipeline writes."""
        xml = await run_in_pool(False, duui_component.type_system_xml)
        return Response(xml, media_type="application/xml")

    @app.post("/v1/process", openapi_extra=_openapi_request_body(duui.ProcessRequest))
    async def process(request: Request) -> Response:
        """Annotates the CAS that DUUI sends, and returns all of it."""
        body = request.state.body.read()
        answer = await run_in_pool(len(body) < _SMALL_XMI_BYTES, duui_component.process, body)
        return Response(answer, media_type="application/json")

    return app


def listen(
    pipeline: Pipeline, host: str, port: int, token: str | None, state: Path, tagsets: list[Tagset]
) -> None:
    """Serves the pipeline until it is interrupted. Any host but loopback requires a token."""
    if not token and not is_loopback(host):
        raise CaslineError(f"serving on {host} needs a token. {_TOKEN_ADVICE}")
    if token and not re.fullmatch(r"[\w-]{16,}", token, re.ASCII):
        raise CaslineError(f"the token is too short, or does not fit in a URL. {_TOKEN_ADVICE}")
    app = AccessGuard(create_app(pipeline, state, tagsets), token)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise CaslineError(
            f"cannot listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url_host = f"[{host}]" if ":" in host else host
    address = f"http://{url_host}:{listener.getsockname()[1]}"
    root = f"{address}/TOKEN" if token else address
    logging.getLogger("casline").info(f"serving on {root}/ (for INCEpTION: {root}/inception)")
    # Java's client asks to upgrade to HTTP/2, upon which httptools would drop the request's body.
    config = uvicorn.Config(
        app, http="h11", ws="none", lifespan="off", access_log=False, log_level="error"
    )
    uvicorn.Server(config).run([listener])
