"""What runs inside a worker process. Pickles come on standard input, and go out on standard output."""

import ctypes
import faulthandler
import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from math import inf
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, BinaryIO, NamedTuple

from ovarisk.allocator import reuse_freed_memory
from ovarisk.errors import Refusal


class Progress(NamedTuple):
    share: float | None = None
    step: str = ""


@dataclass(eq=False)
class Job:
    caller: object
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    progress: Progress = Progress()  # noqa: RUF009
    unwanted_from: float = inf
    """When its caller has left: the time after which it may no longer run."""


class JobFailed(Exception):
    """A fault in a job. Its arguments are the exception's type and its places in the code, never its message."""


def described(failure: BaseException) -> tuple[str, list[str]]:
    """An exception's message can quote a patient's value; its type and its places in the code cannot."""
    if isinstance(failure, JobFailed):
        return failure.args
    frames = traceback.extract_tb(failure.__traceback__)
    return type(failure).__name__, [f"{frame.filename}:{frame.lineno}" for frame in frames]


class _Line:
    """The way back to the server."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._lock = stream, Lock()
        self.last_progress = (0.0, "")

    def send(self, message: bytes) -> None:
        with self._lock:
            self._stream.write(message)
            self._stream.flush()


_line: _Line | None = None
_PR_SET_PDEATHSIG = 1
_SECONDS_BETWEEN_REPORTS = 0.1


def report_progress(share: float | None, step: str = "") -> None:
    """Tell the page how much of the job is done, from 0 to 1, and what it is doing. Outside a job it does nothing."""
    if _line is not None:
        when, last_step = _line.last_progress
        if step != last_step or time.monotonic() > when + _SECONDS_BETWEEN_REPORTS:
            _line.last_progress = time.monotonic(), step
            _line.send(pickle.dumps(Progress(None if share is None else float(share), step)))


def main() -> None:
    global _line
    # Ctrl-C in a terminal reaches every process, and the server lets its jobs finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    incoming, _line = os.fdopen(os.dup(0), "rb"), _Line(os.fdopen(os.dup(1), "wb"))
    # Libraries must find the standard streams empty. On Windows, loading one can wait for a read on standard input.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):
        os.dup2(nowhere, stream)
    most_bytes, most_seconds, modules, site = pickle.load(incoming)
    _confine(most_bytes)
    reuse_freed_memory()
    for module in modules:
        import_module(module)
    # On Windows, the process that the server started is only a launcher.
    _line.send(pickle.dumps(os.getpid()))
    jobs: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(incoming, jobs), daemon=True).start()
    while True:
        _line.send(_outcome(site, most_seconds, *jobs.get()))


def _confine(most_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        # A core dump would put patients' values on a disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # Single predictions come first.
        os.nice(5)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        # The server watches the memory in use. This stops one vast allocation, and leaves room for what is reserved.
        ceiling, inherited = 2 * most_bytes + 2**30, resource.getrlimit(resource.RLIMIT_DATA)[0]
        if inherited == resource.RLIM_INFINITY or ceiling < inherited:
            resource.setrlimit(resource.RLIMIT_DATA, (ceiling, ceiling))


def _listen(incoming: BinaryIO, jobs: SimpleQueue[Any]) -> None:
    """The pipe closes however the server ends, and this process ends with it."""
    try:
        while True:
            jobs.put((pickle.load(incoming), pickle.load(incoming)))
    finally:
        os._exit(0)


def _outcome(site: object, most_seconds: float, function: bytes, arguments: tuple[Any, ...]) -> bytes:
    # On Windows and macOS, only this ends a worker whose server is killed while a library holds the interpreter.
    faulthandler.dump_traceback_later(most_seconds + 5, exit=True)
    try:
        call: Callable[..., Any] = pickle.loads(function)
        return pickle.dumps((call(site, *arguments), None), pickle.HIGHEST_PROTOCOL)
    except Refusal as refusal:
        return pickle.dumps((None, refusal))
    except MemoryError:
        os._exit(1)
    except BaseException as failure:  # A panic in a Rust library is no Exception.
        return pickle.dumps((None, JobFailed(*described(failure))))
    finally:
        faulthandler.cancel_dump_traceback_later()
