"""Who may ask, and how much: checked before any route sees a request."""

import asyncio
import ipaddress
import logging
import secrets
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 64 << 20
MAX_REQUESTS = 64
LARGE_BODY_BYTES = 1 << 20
MAX_LARGE_REQUESTS = 4
BODY_SECONDS = 60
_HEADERS = [
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cache-control", b"no-store"),
]


class RefusalError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail

    def response(self) -> JSONResponse:
        headers = {"Retry-After": "1"} if self.status in (429, 503) else {}
        return JSONResponse(
            {"detail": self.detail.encode(errors="replace").decode()}, self.status, headers
        )


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _busy(limit: int, what: str) -> RefusalError:
    return RefusalError(503, f"over the limit of {limit} {what} at once. Try again shortly.")


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token
        self.active = self.large = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        started, status = time.monotonic(), 0

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        self.active += 1
        try:
            self._admit(scope, Headers(scope=scope))
            await self._forward(scope, receive, reply)
        except RefusalError as refusal:
            await refusal.response()(scope, receive, reply)
        finally:
            self.active -= 1
        # The route, never the path as it was typed, which may hold the token or a slip of it.
        route, seconds = getattr(scope.get("route"), "path", "-"), time.monotonic() - started
        logging.getLogger("casline").info(f"{scope['method']} {route} {status} {seconds:.3f} s")

    def _admit(self, scope: Scope, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            hostname, source = urlsplit(f"//{host}").hostname, origin and urlsplit(origin).netloc
        except ValueError:
            raise RefusalError(400, "the Host or Origin header is malformed.") from None
        if self.token:
            self._check_token(scope, headers, self.token.encode())
        # A token also stops other sites' pages; without one, only these two checks do.
        elif not is_loopback(hostname):
            raise RefusalError(403, "foreign Host header. Use 127.0.0.1, or serve with a token.")
        elif origin is not None and source != host:
            raise RefusalError(403, "requests from other sites' pages are refused.")
        if self.active > MAX_REQUESTS:
            raise _busy(MAX_REQUESTS, "requests")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise self._too_large()

    @staticmethod
    def _check_token(scope: Scope, headers: Headers, token: bytes) -> None:
        first, _, rest = scope["path"][1:].partition("/")
        bearer = headers.get("authorization", "").partition(" ")[2]
        if secrets.compare_digest(first.encode(errors="replace"), token):
            if scope["path"].count("/") == 1:
                raise RefusalError(404, "add a slash after the token.")
            scope["path"] = f"/{rest}"
        elif not secrets.compare_digest(bearer.encode(errors="replace"), token):
            raise RefusalError(401, "send the token as a bearer token, or start the path with it.")

    @staticmethod
    def _too_large() -> RefusalError:
        return RefusalError(
            413, f"the body is over the limit of {MAX_BODY_BYTES >> 20} MB. Split it."
        )

    async def _forward(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, is_large, more = bytearray(), False, True
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while more:
                    message = await receive()
                    body += message.get("body", b"")
                    more = message.get("more_body", False)
                    if len(body) > MAX_BODY_BYTES:
                        raise self._too_large()
                    if len(body) > LARGE_BODY_BYTES and not is_large:
                        is_large, self.large = True, self.large + 1
                        if self.large > MAX_LARGE_REQUESTS:
                            raise _busy(MAX_LARGE_REQUESTS, "large requests")
            pending: list[Message] = [{"type": "http.request", "body": bytes(body)}]
            body.clear()

            async def replay() -> Message:
                return pending.pop() if pending else await receive()

            await self.app(scope, replay, send)
        except TimeoutError:
            raise RefusalError(408, f"the body did not arrive within {BODY_SECONDS} s.") from None
        finally:
            self.large -= is_large
