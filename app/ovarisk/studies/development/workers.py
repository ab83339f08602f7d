"""Running many fits: in this process, on local cores or on a Dask cluster. The results are the same."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from itertools import islice
from threading import Thread
from typing import TypeVar

import psutil
from joblib import cpu_count
from joblib.externals import loky
from threadpoolctl import ThreadpoolController

from ovarisk import __version__
from ovarisk.errors import Refusal
from ovarisk.problems import Problem

Result = TypeVar("Result")

# A worker takes about a second to import scikit-learn.
_SECONDS_WORTH_WORKERS = 4
_SECONDS_TO_CONNECT = 10
_THREAD_POOLS = cache(ThreadpoolController)


def run_all(
    tasks: Sequence[Callable[[], Result]], workers: int | None, scheduler: str | None
) -> Iterator[tuple[int, Result]]:
    """Each task's place and result, as they finish. Without `workers`, all cores join in if the work proves long."""
    waiting = deque(partial(_numbered, place, task) for place, task in enumerate(tasks))
    if scheduler:
        yield from _on_cluster(waiting, scheduler)
        return
    started = time.process_time()
    while waiting and workers is None:
        yield waiting.popleft()()
        spent = time.process_time() - started
        to_come = spent / (len(tasks) - len(waiting)) * len(waiting)
        if spent > _SECONDS_WORTH_WORKERS / 8 and to_come > _SECONDS_WORTH_WORKERS:
            workers = cpu_count()
    if waiting and workers:
        yield from (task() for task in waiting) if workers == 1 else _on_cores(waiting, min(workers, len(waiting)))


def on_one_thread(task: Callable[[], Result]) -> Result:
    """Sums differ in their last bits with the number of threads, which could tip a selection."""
    with _THREAD_POOLS().limit(limits=1):
        return task()


def _numbered(place: int, task: Callable[[], Result]) -> tuple[int, Result]:
    return place, on_one_thread(task)


def _on_cores(tasks: Iterable[Callable[[], Result]], workers: int) -> Iterator[Result]:
    # Unlike the standard library's pool, this one needs no guard in the caller's script, and can kill its workers.
    pool = loky.ProcessPoolExecutor(workers, initializer=_end_with, initargs=[os.getpid()])
    try:
        waiting, given = iter(tasks), set[Future[Result]]()
        # No more than its own queue holds: it prints a traceback if it is killed with others waiting.
        while given := given | set(map(pool.submit, islice(waiting, 2 * workers - len(given)))):
            done, given = loky.wait(given, return_when=loky.FIRST_COMPLETED)
            yield from (each.result() for each in done)
    except loky.BrokenProcessPool:
        raise Refusal(Problem("fitting.study.worker_killed")) from None
    finally:
        pool.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """In a worker, whose parent may be killed before it can end it."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _on_cluster(tasks: Iterable[Callable[[], Result]], address: str) -> Iterator[Result]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise Refusal(Problem("fitting.study.no_dask")) from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise Refusal(Problem("fitting.study.no_scheduler", address=address, error=str(error))) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _SECONDS_TO_CONNECT)
        except TimeoutError:
            raise Refusal(Problem("fitting.study.no_workers", address=address)) from None
        versions = client.run(lambda: import_module("ovarisk").__version__, on_error="return")
        if others := [worker for worker, version in versions.items() if version != __version__]:
            raise Refusal(Problem("fitting.study.other_version", version=__version__, workers=others))
        try:
            # The data travel inside each task. Scattered ones would be lost when their worker stops.
            futures = [client.submit(task, pure=False) for task in tasks]
            yield from (each.result() for each in as_completed(futures, client.loop))  # type: ignore[no-untyped-call]
        except CancelledError:
            raise Refusal(Problem("fitting.study.cluster_lost", address=address)) from None
