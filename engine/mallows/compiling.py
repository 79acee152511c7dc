"""How kernels are compiled and cached.

Numba checks only a function's own file before it reuses cached code, so a caller would keep a stale
callee from another file. Kernels therefore call only kernels of their own package, and each
package's cache folder is named after a hash of its sources.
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
    """The child of the engine's folder, be it a package or one module, that holds this file."""
    root = Path(__file__).parent
    return root / source.relative_to(root).parts[0]


@cache
def _cache_folder(package: Path) -> str:
    sources = sorted(package.rglob("*.py")) if package.is_dir() else [package]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in [Path(__file__), *sources]))
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("mallows")
    return str(Path(root, f"{package.stem}-{digest.hexdigest()[:16]}"))
