"""Keep other web sites away from the server, and the page away from other hosts."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Gradio needs its inline scripts, and compiles templates in the browser.
_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'; form-action 'self'"
)
_OWN_NAMES = ("127.0.0.1", "localhost")


class OwnPageOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope)):
            await self._app(scope, receive, send_with_policy)
        else:
            await PlainTextResponse("Only the page itself may ask.", 403)(scope, receive, send)


def _is_own(headers: Headers) -> bool:
    """A site can point its own name at 127.0.0.1, so the name counts as well as the origin."""
    host = headers.get("host", "")
    return host.partition(":")[0] in _OWN_NAMES and headers.get("origin") in (None, f"http://{host}")
