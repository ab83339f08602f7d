"""What every command needs of its process: signals, and the standard streams."""

import codecs
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from types import FrameType
from typing import cast

# With a question mark for its minus sign, a number would be misread.
_IN_ASCII = str.maketrans(
    {"−": "-", "–": "-", "×": "x", "≥": ">=", "≤": "<=", "→": "->", "’": "'", "“": '"', "”": '"', "±": "+/-"}
)


class Terminated(BaseException):
    """Like KeyboardInterrupt, for the other signals that ask a process to end."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@contextmanager
def signals_as_exceptions() -> Iterator[None]:
    """So that a command removes its unfinished file of patients' rows, and stops its workers."""

    def terminate(number: int, frame: FrameType | None) -> None:
        # A server has its own way to stop, and its event loop would swallow an exception.
        if callable(own := signal.getsignal(signal.SIGTERM)) and own is not terminate:
            own(signal.SIGTERM, frame)
            return
        # A second signal must not cut the cleaning short.
        signal.signal(number, signal.SIG_IGN)
        raise Terminated(number)

    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    in_main_thread = threading.current_thread() is threading.main_thread()
    # Under nohup, SIGHUP stays ignored.
    numbers = [number for number in known if in_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in numbers:
            signal.signal(number, terminate)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def spell_out_what_cannot_be_encoded() -> None:
    """On Windows, output that goes to a file or a pipe has an encoding such as cp1252."""
    codecs.register_error("ovarisk.spell_out", _spelt_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="ovarisk.spell_out")


def _spelt_out(error: UnicodeError) -> tuple[str, int]:
    error = cast(UnicodeEncodeError, error)
    text = error.object[error.start : error.end].translate(_IN_ASCII)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def drop_what_cannot_be_written() -> None:
    """Python would try a full disk or a closed pipe again at exit, and replace the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
