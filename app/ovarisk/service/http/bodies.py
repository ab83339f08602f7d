"""Reading request bodies within limits, and writing JSON."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from time import monotonic
from typing import Any, TypeVar

import jiter
import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from ovarisk.errors import Refusal
from ovarisk.problems import Problem
from ovarisk.service.http.errors import HttpError
from ovarisk.service.site import site_of

Result = TypeVar("Result")

LEAST_BYTES = 30_000
LONGEST_PAUSE_SECONDS = 30
LONGEST_BODY_SECONDS = 600
_MOST_BYTES_COPIED_HERE = 2**20
_MOST_BYTES_ANSWERED_HERE = 2000
_MOST_BYTES_OF_A_USUAL_BODY = 20_000
# One thread each: however many bodies wait, the event loop has two rivals, and no usual body waits for a vast one.
_FOR_USUAL_BODIES, _FOR_VAST_BODIES = ThreadPoolExecutor(1), ThreadPoolExecutor(1)


class JsonResponse(JSONResponse):
    def render(self, content: Any) -> bytes:
        return orjson.dumps(content)


class Pace:
    """A body must move `LEAST_BYTES` in every `LONGEST_PAUSE_SECONDS`, and end within `LONGEST_BODY_SECONDS`."""

    def __init__(self) -> None:
        self._started = self._last_step = monotonic()
        self._moved = 0

    def seconds_left(self, moved: int) -> float:
        """For the next piece, with this many bytes moved in all."""
        if moved >= self._moved + LEAST_BYTES:
            self._moved, self._last_step = moved, monotonic()
        return min(self._last_step + LONGEST_PAUSE_SECONDS, self._started + LONGEST_BODY_SECONDS) - monotonic()


async def read_body(request: Request, limit: int | None = None) -> bytes:
    """The whole body, in memory; 413 once it is declared or seen to pass `limit` (by default `max_body_bytes`)."""
    # One patient comes in one piece, and a timer for it would add a tenth to the time of a prediction.
    pace = Pace() if limit else None
    limit = limit or site_of(request).settings.max_body_bytes
    declared = next((int(value) for name, value in request.scope["headers"] if name == b"content-length"), 0)
    chunks, size = [], 0
    while declared <= limit and size <= limit:
        try:
            message = await (
                asyncio.wait_for(request.receive(), pace.seconds_left(size)) if pace else request.receive()
            )
        except TimeoutError:
            raise HttpError(408, Problem("service.requests.too_slow"), headers={"Connection": "close"}) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size += len(chunks[-1])
        if size <= limit and not message.get("more_body"):
            # Copying a large body would hold up single predictions.
            return await asyncio.to_thread(b"".join, chunks) if size > _MOST_BYTES_COPIED_HERE else b"".join(chunks)
        pace = pace or Pace()
    raise HttpError(413, Problem("service.requests.too_large", limit=limit))


async def answer_body(request: Request, answer: Callable[[Request, bytes], Response]) -> Response:
    """A long body, such as a chart of many scans, can take half a second. Other callers are served meanwhile."""
    body = await read_body(request)
    if len(body) <= _MOST_BYTES_ANSWERED_HERE:
        return answer(request, body)
    thread = _FOR_USUAL_BODIES if len(body) <= _MOST_BYTES_OF_A_USUAL_BODY else _FOR_VAST_BODIES
    return await while_caller_waits(request, thread.submit(answer, request, body))


async def while_caller_waits(request: Request, work: Future[Result]) -> Result:
    """The work's result. If the caller leaves first, work that has not begun never does. Read the body first."""
    # With the body read, the only message left to come is that the caller has gone.
    gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    done = asyncio.wrap_future(work)
    try:
        await asyncio.wait([done, gone], return_when=asyncio.FIRST_COMPLETED)
        if not done.done():
            raise ClientDisconnect
        return done.result()
    finally:
        done.cancel()
        gone.cancel()


def parse_json(body: bytes) -> Any:
    """Refuses a key that occurs twice, and nesting past 200 levels. NaN passes, for the checks to name its field."""
    try:
        # Only keys are cached, so that no value outlives its request.
        return jiter.from_json(body.removeprefix(b"\xef\xbb\xbf"), catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        raise Refusal(Problem("service.requests.not_json", cause=str(error))) from None
