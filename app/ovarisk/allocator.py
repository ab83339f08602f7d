"""What a process of ovarisk's own does with the memory that it frees. Python callers' processes are left alone."""

import ctypes
import os
import sys

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGEST_BLOCK_REUSED, _MOST_BYTES_KEPT = 2**24, 2**26


def reuse_freed_memory() -> None:
    """Otherwise glibc fetches each large array anew, a tenth of a file's or a fit's time (benchmarks/files.py)."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK_REUSED)
        mallopt(_M_TRIM_THRESHOLD, _MOST_BYTES_KEPT)
        mallopt(_M_ARENA_MAX, 1)


def let_polars_keep_no_memory() -> None:
    """Otherwise a study of a million patients passes 500 MB (benchmarks/validation.py).

    Call it before polars is imported. A parent process that uses polars has set the variable too, so it is replaced.
    """
    os.environ["_RJEM_MALLOC_CONF"] = "dirty_decay_ms:0,muzzy_decay_ms:0"
