"""Share the cores between the kit's threads and those of BLAS."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 - loads SciPy's own BLAS, so that the controller sees it
from threadpoolctl import ThreadpoolController

from dynnetkit.core.control_groups import cpu_quotas

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def thread_count() -> int:
    """As many threads as BLAS would use, so that ``OMP_NUM_THREADS`` holds, within any quota."""
    blas = max((library["num_threads"] for library in _blas().info()), default=os.cpu_count() or 1)
    return min([blas, *map(math.ceil, cpu_quotas())])


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread per call. The last of overlapping holders restores the setting."""
    global _holders
    thread_count()  # read before it is lowered
    with _lock:
        if _holders == 0:
            _limit.enter_context(_blas().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
