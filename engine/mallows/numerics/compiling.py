"""How kernels are compiled and cached.

Numba checks only a function's own file before it reuses cached code, so a caller would keep a stale
callee from another file. Kernels therefore call only kernels of their own package and the vector
types, and each package's cache folder is named after a hash of those sources.
"""

import hashlib
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays. It releases the GIL while it runs."""
    return _compile(function)


def hot_kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, so that calls need not count array references."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Compile a small helper that allocates nothing into each kernel that calls it."""
    return cast(Function, numba.njit(function, forceinline=True, **_POLICY, **_INTERNAL))


def subroutine(function: Function) -> Function:
    """Compile a function that allocates nothing and that only kernels call."""
    return cast(Function, numba.njit(function, **_POLICY, **_INTERNAL))


_NUMERICS = Path(__file__).parent
_POLICY = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL = {"_nrt": False, "no_cpython_wrapper": True}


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
        *sorted(_NUMERICS.glob("vector*.py")),
        *sorted(package.rglob("*.py")),
    ]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("mallows")
    return str(Path(root, f"{package.stem}-{digest.hexdigest()[:16]}"))
