"""Opening the port."""

import logging
import re
import socket
from pathlib import Path

import uvicorn

from ...pipeline import CaslineError, Pipeline
from ...pipeline.config.tagsets import Tagset
from .api import create_app
from .guard import Guard, is_loopback

_ADVICE = "Set CASLINE_TOKEN to 16 or more letters, digits, '-' and '_'."


def listen(
    pipeline: Pipeline, host: str, port: int, token: str | None, state: Path, tagsets: list[Tagset]
) -> None:
    if not token and not is_loopback(host):
        raise CaslineError(f"serving on {host} needs a token. {_ADVICE}")
    if token and not re.fullmatch(r"[\w-]{16,}", token, re.ASCII):
        raise CaslineError(f"the token is too short, or does not fit in a URL. {_ADVICE}")
    app = Guard(create_app(pipeline, state, tagsets), token)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise CaslineError(
            f"cannot listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    root = f"{address}/TOKEN" if token else address
    logging.getLogger("casline").info(f"serving on {root}/ (for INCEpTION: {root}/inception)")
    # Java's client asks to upgrade to HTTP/2, upon which httptools would drop the request's body.
    config = uvicorn.Config(
        app, http="h11", ws="none", lifespan="off", access_log=False, log_level="error"
    )
    uvicorn.Server(config).run([listener])
