"""How kernels are compiled and cached.

Numba checks only a function's own file before it reuses cached code, so a caller would keep a stale
callee from another file. Kernels therefore call only kernels of their own package and the vector
types, and each package's cache folder is named after a hash of those sources.
"""

import hashlib
import inspect
import os
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

from mallows.numerics.helpers import Helper

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays. It releases the GIL while it runs."""
    return _compile(function)


def hot_kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, so that calls need not count array references."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a small helper that allocates nothing into each kernel that calls it."""
    return cast(Function, Helper(function, {**_POLICY, "_nrt": False, "forceinline": True}))


def subroutine(function: Function) -> Function:
    """Compile a function that allocates nothing and that only kernels call."""
    return cast(Function, Helper(function, {**_POLICY, "_nrt": False}))


def seconds_compiling() -> float:
    """For how long some thread of this process has been compiling or loading kernels."""
    return _STOPWATCH.seconds


class _Stopwatch(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.seconds, self._began, self._depth, self._lock = 0.0, 0.0, 0, threading.Lock()

    def on_start(self, _: object) -> None:
        with self._lock:
            self._began = self._began if self._depth else time.monotonic()
            self._depth += 1

    def on_end(self, _: object) -> None:
        with self._lock:
            self._depth -= 1
            self.seconds += 0 if self._depth else time.monotonic() - self._began


_STOPWATCH = _Stopwatch()
event.register("numba:compiler_lock", _STOPWATCH)

_NUMERICS = Path(__file__).parent
_POLICY = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _compile(function: Function, **options: bool) -> Function:
    source = Path(inspect.getfile(function))
    # Numba reads the folder once, when it decorates; other users of Numba keep their own.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder(_package_of(source))
    try:
        return cast(Function, numba.njit(function, cache=True, **_POLICY, **options))
    finally:
        numba.config.CACHE_DIR = theirs


def _package_of(source: Path) -> Path:
    """The model or the layer that holds this file."""
    parts = source.relative_to(_NUMERICS.parent).parts
    return _NUMERICS.parent.joinpath(*parts[: 2 if parts[0] == "models" else 1])


@cache
def _cache_folder(package: Path) -> str:
    sources = [
        Path(__file__),
        _NUMERICS / "helpers.py",
        *sorted(_NUMERICS.glob("vector*.py")),
        *sorted(package.rglob("*.py")),
    ]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("mallows")
    return str(Path(root, f"{package.stem}-{digest.hexdigest()[:16]}"))
