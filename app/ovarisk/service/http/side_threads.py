"""Work that runs beside the event loop, for as long as its caller waits."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ovarisk.service.http.bodies import read_body

Result = TypeVar("Result")

_MOST_BYTES_ANSWERED_HERE = 2000
_MOST_BYTES_OF_A_USUAL_BODY = 20_000
# One thread each: however many bodies wait, the event loop has two rivals, and no usual body waits for a vast one.
_FOR_USUAL_BODIES, _FOR_VAST_BODIES = ThreadPoolExecutor(1), ThreadPoolExecutor(1)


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
