"""The `ovarisk` command. Each subcommand is a module here with `add_arguments(parser)` and `run(arguments)`."""

import atexit
import gc
import sys
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from ovarisk import __version__
from ovarisk.allocator import let_polars_keep_no_memory, reuse_freed_memory
from ovarisk.cli.process import (
    Terminated,
    drop_what_cannot_be_written,
    signals_as_exceptions,
    spell_out_what_cannot_be_encoded,
)
from ovarisk.errors import Refusal
from ovarisk.wording.readers import COMMAND

COMMANDS = {
    "serve": "Serve the calculator and its API",
    "predict": "Score every row of a spreadsheet",
    "validate": "Measure a model's discrimination, calibration and net benefit on patients with known outcomes",
    "recalibrate": "Adjust a model to a site's patients and write it as a local model file",
    "fit": "Fit a method to a site's patients and write it as a local model file",
    "compare": "Compare methods by repeated cross-validation",
    "simulate": "Draw fictional examinations that follow the published tables",
    "reconstruct": "Rebuild the lr-pc2 and ls-svm model files from a simulated cohort",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 if its input was refused or it failed, so 1 is the command's own."""
    # Searching the libraries' objects for garbage at exit would make a small job a fifth slower (benchmarks/files.py).
    atexit.register(gc.freeze)
    reuse_freed_memory()
    spell_out_what_cannot_be_encoded()
    try:
        with signals_as_exceptions():
            arguments = _parse(sys.argv[1:] if argv is None else argv)
            status = int(arguments.run(arguments))
            sys.stdout.flush()
            return status
    except SystemExit:
        raise
    except BrokenPipeError:
        return 141
    except Terminated as terminated:
        return 128 + terminated.signal_number
    except KeyboardInterrupt:
        return 130
    except BaseException as error:  # A panic in a Rust library is no Exception.
        with suppress(OSError):
            print(_last_words(error), file=sys.stderr)
        return 2
    finally:
        drop_what_cannot_be_written()


def _parse(argv: Sequence[str]) -> Namespace:
    parser = ArgumentParser(prog="ovarisk", description="Preoperative risk models for ovarian masses.")
    parser.add_argument("--version", action="version", version=f"ovarisk {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        # Only the chosen command is imported: the others' libraries take seconds to load.
        if name in argv[:1]:
            if name in ("validate", "recalibrate"):
                let_polars_keep_no_memory()
            module = _imported(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def _imported(name: str) -> ModuleType:
    """Libraries stay for good, and searching them for garbage takes a tenth of a small fit (benchmarks/fitting.py)."""
    if name in sys.modules:
        return sys.modules[name]
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _last_words(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return "\n".join(f"ovarisk: {COMMAND(problem)}" for problem in error.problems)
    # Libraries wrap a full disk in errors of their own.
    for cause in (error, error.__cause__ or error.__context__):
        if isinstance(cause, OSError):
            return f"ovarisk: {cause}"
    return "".join(traceback.format_exception(error)).rstrip()
