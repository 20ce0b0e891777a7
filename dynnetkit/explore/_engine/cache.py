"""Remember computed stages of one data set, within a bound on memory."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import is_dataclass
from typing import Any
from weakref import WeakValueDictionary

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.memory import available_memory
from dynnetkit.core.work import check_cancelled

ABSENT: Any = object()
_MOST_BYTES = 1_500_000_000
_SMALLEST_ENTRY = 20_000
_GRAPH_BYTES_PER_PART = 400


class Cache:
    """Least recently used values go first. Explorers of the same data may share one cache.

    If two threads want one value, one computes it and the other waits.
    """

    def __init__(self, max_bytes: int | None = None, *, is_private: bool = False) -> None:
        self.is_private = is_private  # it holds visitors' own data
        self.is_brief = False  # its jobs only read and check data, and so queue apart
        self.max_bytes = (
            min(_MOST_BYTES, available_memory() // 4) if max_bytes is None else max_bytes
        )
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()
        self._computing: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def get(self, key: Hashable) -> Any:
        """The value of ``key``, or ``ABSENT``."""
        with self._lock:
            if key not in self._entries:
                return ABSENT
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def compute(self, key: Hashable, function: Callable[[], Any]) -> Any:
        """The value of ``key``, from ``function`` if it is not known."""
        turn = self._turn(key)
        while not turn.acquire(timeout=0.05):
            check_cancelled()
        try:
            if (value := self.get(key)) is ABSENT:
                self.keep(key, value := function())
            return value
        finally:
            turn.release()

    def drop(self, is_unwanted: Callable[[Any], bool]) -> None:
        """Forget the values whose keys are unwanted."""
        with self._lock:
            for key in [key for key in self._entries if is_unwanted(key)]:
                self._bytes -= self._entries.pop(key)[1]

    def keep(self, key: Hashable, value: Any) -> None:
        """Remember a new value, if it fits."""
        size = _SMALLEST_ENTRY + size_of(value)
        if size > self.max_bytes:
            return
        with self._lock:
            self._entries[key] = value, size
            self._bytes += size
            while self._bytes > self.max_bytes:
                self._bytes -= self._entries.popitem(last=False)[1][1]

    def _turn(self, key: Hashable) -> threading.Lock:
        with self._lock:
            return self._computing.setdefault(key, threading.Lock())


class Shelf(Cache):
    """The part of a cache that holds one data set. All its shelves share its bound on memory."""

    def __init__(self, cache: Cache, name: Hashable) -> None:
        super().__init__(cache.max_bytes, is_private=cache.is_private)
        self._cache, self._name, self._is_closed = cache, name, False

    def get(self, key: Hashable) -> Any:
        return self._cache.get((self._name, key))

    def keep(self, key: Hashable, value: Any) -> None:
        if not self._is_closed:
            self._cache.keep((self._name, key), value)

    def close(self) -> None:
        """Forget everything, even what a running job still brings."""
        self._is_closed = True
        self._cache.drop(lambda key: key[0] == self._name)

    def _turn(self, key: Hashable) -> threading.Lock:
        return self._cache._turn((self._name, key))


def size_of(value: object) -> int:
    """Bytes in the arrays of ``value``, and of the containers and dataclasses within it."""
    if isinstance(value, np.ndarray | xr.DataArray | xr.Dataset):
        return value.nbytes
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage(deep=True).sum())
    if isinstance(value, nx.Graph):
        return _GRAPH_BYTES_PER_PART * (len(value) + value.number_of_edges())
    if hasattr(value, "obs_names"):  # AnnData, which need not be installed
        return sys.getsizeof(value)
    if isinstance(value, Mapping):
        return size_of(list(value.values()))
    if isinstance(value, tuple | list):
        return sum(map(size_of, value))
    return size_of(vars(value)) if is_dataclass(value) else 0
