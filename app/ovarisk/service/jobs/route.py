"""Routes that hand their work to a worker.

A page that sends `Ovarisk-Progress` hears how a long job goes, in the same exchange, so any replica can serve it.
The answer is then lines of JSON; the last has the true `status` and `headers`, and the true body follows it.
static/jobs.js reads that.
"""

import asyncio
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import orjson
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from ovarisk.service.http.bodies import Pace
from ovarisk.service.http.guard import AFTER_PROGRESS, TRUE_STATUS
from ovarisk.service.http.side_threads import while_caller_waits
from ovarisk.service.jobs.pool import Pool, busy
from ovarisk.service.jobs.worker import Job
from ovarisk.service.site import Site, site_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

PROGRESS_TYPE = b"application/x-ovarisk-progress"
LEAST_ROOM_BYTES = 400_000_000
_EXCHANGE = "ovarisk.exchange"
_SECONDS_BETWEEN_REPORTS = 0.3
# A prediction that arrives meanwhile waits for one piece (benchmarks/serving.py).
_BYTES_AT_ONCE = 2**16


class JobRoute(APIRoute):
    """An ordinary route whose endpoint may call `run_job`."""

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = scope[_EXCHANGE] = _Exchange(Request(scope, receive), send)
        exchange.pool.warm()
        try:
            await super().handle(scope, exchange.receive, exchange.send)
        finally:
            exchange.hold(-exchange.held)


async def run_job(
    request: Request,
    function: Callable[Concatenate[Site, Arguments], Result],
    *arguments: Arguments.args,
    **_: Arguments.kwargs,
) -> Result:
    """The result of `function(site, *arguments)`, which runs in a worker. Read the request's body first.

    The function must be importable, and start no process. Its `Refusal` is raised here, as is a 413 for a job past
    its memory or time. If the caller leaves, the job ends.
    """
    assert not _, "arguments go by position"
    exchange: _Exchange = request.scope[_EXCHANGE]
    job = Job((request.headers.get("authorization"), request.client and request.client.host), function, arguments)
    ended = asyncio.ensure_future(while_caller_waits(request, exchange.pool.submit(job)))
    try:
        while True:
            await asyncio.wait([ended], timeout=_SECONDS_BETWEEN_REPORTS)
            if ended.done():
                return ended.result()  # type: ignore[no-any-return]
            if "ovarisk-progress" in request.headers:
                await exchange.say({"waiting": exchange.pool.ahead_of(job), **job.progress._asdict()})
    finally:
        exchange.pool.withdraw(job)
        ended.cancel()


class _Exchange:
    """One request and its answer. A slow caller holds no worker, only the bytes on their way, and those are counted."""

    def __init__(self, request: Request, send: Send) -> None:
        self.pool: Pool = request.app.state.pool
        self.held = 0
        self._request, self._send = request, send
        self._settings = site_of(request).settings
        self._reporting = False

    def hold(self, size: int) -> None:
        self.held += size
        self.pool.bytes_held += size

    async def receive(self) -> Message:
        message = await self._request.receive()
        self.hold(size := len(message.get("body", b"")))
        is_full = self.pool.bytes_held > max(LEAST_ROOM_BYTES, 4 * self._settings.max_upload_bytes)
        # What any route would take always gets in, so a few vast files cannot keep a clinic's out.
        if size and is_full and self.held > self._settings.max_body_bytes:
            raise busy()
        return message

    async def say(self, line: dict[str, Any]) -> None:
        if not self._reporting:
            self._reporting, self._request.scope[AFTER_PROGRESS] = True, self.send
            headers = [(b"content-type", PROGRESS_TYPE), (b"x-accel-buffering", b"no")]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        await self._send_body(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE), more=True)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.body":
            await self._send_body(message.get("body", b""), message.get("more_body", False))
        elif self._reporting:
            self._request.scope.update({AFTER_PROGRESS: None, TRUE_STATUS: message["status"]})
            headers = [[part.decode("latin-1") for part in header] for header in message["headers"]]
            await self.say({"status": message["status"], "headers": headers})
        else:
            await self._send(message)

    async def _send_body(self, body: bytes, more: bool) -> None:
        """In pieces: handed over whole, it would stay in memory for as long as the caller did not read it."""
        self.hold(len(body))
        pace = Pace()
        try:
            for start in range(0, len(body) or 1, _BYTES_AT_ONCE):
                end = start + _BYTES_AT_ONCE
                piece = {"type": "http.response.body", "body": body[start:end], "more_body": more or end < len(body)}
                await asyncio.wait_for(self._send(piece), pace.seconds_left(start))
        except TimeoutError:
            raise ClientDisconnect from None
        finally:
            self.hold(-len(body))
