"""The pieces that kernels are made of.

Left to itself, numba optimizes each function together with all that it calls, and makes machine code of it, so the
time grows steeply with the depth of the calls. A piece is only ever run inside a kernel, so here it stays as LLVM's
intermediate code, and the kernel is optimized once.
"""

from collections.abc import Callable
from inspect import signature
from types import SimpleNamespace
from typing import Any, cast

from numba import config, njit, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_NOT_RUN = SimpleNamespace(set_env=lambda name, environment: None)


def inline[F: Callable[..., Any]](function: F) -> F:
    """Compiled into whichever kernel calls it."""
    return _piece(function, forceinline=True)


def routine[F: Callable[..., Any]](function: F) -> F:
    """One that is too long to be worth inlining."""
    return _piece(function, forceinline=False)  # or it would inherit that from its first caller


class _ForLinking(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return _NOT_RUN if self._finalized else self._codegen


class _PieceCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def _piece[F: Callable[..., Any]](function: F, **options: bool) -> F:
    if config.DISABLE_JIT:  # which a Simulation refuses in its own words
        return function
    piece = njit(no_cpython_wrapper=True, pipeline_class=_PieceCompiler, **options, **OPTIONS)(function)
    template_for = piece.get_call_template
    hints = [function.__annotations__.get(name) for name in signature(function).parameters]

    def for_general_types(arguments: Any, keywords: Any) -> Any:
        """Or it would be compiled anew for each constant that it is called with, and each width of integer."""
        kinds = [
            types.int64 if hint is int else types.unliteral(kind) for kind, hint in zip(arguments, hints, strict=True)
        ]
        return template_for(tuple(kinds), keywords)

    piece.get_call_template = for_general_types
    return cast(F, piece)
