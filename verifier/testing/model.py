"""Serves a model on loopback that answers each agent from its script."""

import json
import sys
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from verifier.testing.api import Api, Body
from verifier.testing.messages_api import answer_messages, messages_api
from verifier.testing.script import PARENT, Blocks, Request, Run, Scripts, say

_POLL_SECONDS = 0.02


class ScriptedModel:
    """The model serves at `url` inside a `with` block. An exception in a script is raised when the block ends."""

    def __init__(self, scripts: Scripts, api: Api = messages_api) -> None:
        self.run = Run()
        self._scripts = scripts
        self._failures: list[Exception] = []
        self._server = _Server(api, self._reply)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        if self._failures:
            raise self._failures[0]

    def answer(self, agent_id: str | None, body: Body) -> Blocks | int:
        """Return the reply to a request in the Messages API."""
        return answer_messages(agent_id, body, self._reply)

    def _reply(self, request: Request) -> Blocks | int:
        try:
            return self._next_reply(request)
        except Exception as failure:
            self._failures.append(failure)
            return HTTPStatus.BAD_REQUEST

    def _next_reply(self, request: Request) -> Blocks | int:
        if request.script not in self._scripts:
            raise LookupError(f"there is no script {request.script!r}; there are {sorted(self._scripts)}")
        replies = self._scripts[request.script]
        turn = sum(earlier.agent_id == request.agent_id for earlier in self.run.turns(request.script))
        self.run.requests.append(request)
        if turn >= len(replies) and request.script == PARENT and not request.agent_id:
            return say("Goodbye.")
        reply = replies[min(turn, len(replies) - 1)]
        return reply(request) if callable(reply) else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, api: Api, reply: Callable[[Request], Blocks | int]) -> None:
        super().__init__(("127.0.0.1", 0), _Endpoint)
        self.api, self.reply = api, reply

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a host that is stopped hangs up
            super().handle_error(request, client_address)


class _Endpoint(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        response = self.server.api(self.path.partition("?")[0], self.headers, body, self.server.reply)
        self.send_response(response.status)
        self.send_header("Content-Type", response.media_type)
        self.send_header("Content-Length", str(len(response.text)))  # json.dumps writes ASCII
        self.end_headers()
        self.wfile.write(response.text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing: requests are recorded in the Run, not on stderr."""
