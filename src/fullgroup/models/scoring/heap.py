"""Lets a process on a CPU reuse one pass's memory for the next."""

import ctypes
import os
import platform
from functools import cache

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # glibc's names for them begin with M_


@cache
def keep_freed_memory() -> None:
    """glibc hands freed activations back to the system, and the next pass faults every page in again.

    This holds for the whole process. Blocks of over 32 MiB still go back, and a user's own settings stand.
    """
    chosen = any(name in os.environ for name in ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"))
    if platform.libc_ver()[0] == "glibc" and not chosen:
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_TRIM_THRESHOLD, -1)
