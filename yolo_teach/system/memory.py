"""Keep freed memory for the next training step. Nothing here changes a result, so a reader can pass it by."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD = -1  # the numbers of glibc's settings
M_MMAP_THRESHOLD = -3
M_MMAP_MAX = -4


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Linux's allocator hands each large tensor back to the kernel, which must then clear new pages for the next.

    With a convolutional network's large early maps, that takes over a quarter of a step's time.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:  # back to what glibc settles on by itself
        libc.mallopt(M_MMAP_MAX, 65536)
        libc.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(M_TRIM_THRESHOLD, 64 * 2**20)
        libc.malloc_trim(0)
