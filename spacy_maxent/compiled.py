"""Compiling hot loops with Numba, and running them on threads.

This is the one file that uses private names of Numba, each for the gain that its comment gives.
Check them against Numba's source before raising its cap in pyproject.toml.
"""

import contextlib
import gc
import os
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from enum import EnumMeta
from functools import cache
from numbers import Number
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types import unliteral
from numba.extending import intrinsic, is_jitted

_CACHE_ERRORS = OSError, EOFError, UnpicklingError


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, without the GIL or bounds checks. A kernel cannot allocate."""
    return _compile(function)


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that only kernels can call. It compiles faster, and is inlined into each caller."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True)


def vector_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they can use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compile(function: Any, **options: Any) -> Any:
    # Numba names a cache file after the function and renews it only when that function's own
    # file changes. Stamping the name renews it when an imported kernel or constant does too.
    frozen = "".join(map(_frozen_form, function.__globals__.values()))
    stamp = zlib.crc32(frozen.encode(), _source_stamp(function.__code__.co_filename))
    function.__qualname__ += f"_{stamp:08x}"
    # Kernels fill arrays that they are given. Without Numba's runtime, which would let them
    # allocate, no references are counted, and a call on a short text costs a fifth less.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    compiled = cast(Any, numba.njit(pipeline_class=_Compiler, **options)(function))
    # Or a helper would be compiled again for each constant that a kernel passes it.
    find_call = compiled.get_call_template
    compiled.get_call_template = lambda types, named: find_call([*map(unliteral, types)], named)
    # With no writable cache folder Numba raises, and each process compiles for itself.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Left to the passes over the whole module, which saves a tenth of the compiling."""
        module.data_layout = self._codegen._data_layout


class _Compiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        # Compiling makes many objects, and collections of spaCy's would take an eighth of it.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class _Cache(FunctionCache):
    """What `enable_caching` sets, except that a full disk or a broken file costs only time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports all of its compiler, which takes a quarter of a second.
        # Of that, compiled code needs only the symbols of the runtime and of string hashing, which
        # no kernel uses.
        try:
            return self._load_overload(sig, target_context)
        except _CACHE_ERRORS:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(*_CACHE_ERRORS):
            super().save_overload(sig, data)


def _frozen_form(value: Any) -> str:
    """What Numba would compile into a kernel of one of its module's globals."""
    if is_jitted(value):
        return cast(Any, value).__qualname__
    if isinstance(value, EnumMeta):
        return repr(list(value.__members__.items()))
    return str(np.asarray(value).tolist()) if isinstance(value, Number | np.ndarray) else ""


@cache
def _source_stamp(filename: str) -> int:
    return zlib.crc32(Path(filename).read_bytes())


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In a kernel, start loading `array.flat[index]` of a contiguous array. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        for_reading, keep_close, is_data = int32(0), int32(3), int32(1)
        builder.call(function, [address, for_reading, keep_close, is_data])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


prefetch: Any = intrinsic(_prefetch)


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS where that is set."""
    default = cast(Any, numba.config).NUMBA_DEFAULT_NUM_THREADS
    return int(os.environ.get("NUMBA_NUM_THREADS") or default)


def map_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Apply `function` to each item on a thread pool, keeping the order.

    The pool lives for one call, so the fork behind `n_process` never meets it. Cut work into
    items by its size, never by the number of threads, so that results do not depend on that.
    """
    items = list(items)
    workers = min(thread_count(), len(items))
    if workers <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))
