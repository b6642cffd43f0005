"""Keeps the resident size down."""

import ctypes
import platform

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """glibc gives each thread a heap, whose freed memory no other can use. Ours take turns to run anyway."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """glibc keeps the pages that were freed in the middle of its heap until it is asked for them."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
