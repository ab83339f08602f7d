"""Reading request bodies within limits, and writing JSON."""

import asyncio
from time import monotonic
from typing import Any

import jiter
import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from ovarisk.errors import Refusal
from ovarisk.problems import Problem
from ovarisk.service.http.errors import HttpError
from ovarisk.service.site import site_of

LEAST_BYTES = 30_000
LONGEST_PAUSE_SECONDS = 30
LONGEST_BODY_SECONDS = 600
_MOST_BYTES_COPIED_HERE = 2**20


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


def parse_json(body: bytes) -> Any:
    """Refuses a key that occurs twice, and nesting past 200 levels. NaN passes, for the checks to name its field."""
    try:
        # Only keys are cached, so that no value outlives its request.
        return jiter.from_json(body.removeprefix(b"\xef\xbb\xbf"), catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        raise Refusal(Problem("service.requests.not_json", cause=str(error))) from None
