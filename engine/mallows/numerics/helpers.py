# mypy: disable-error-code="misc"
"""A cheaper way for Numba to compile functions that only kernels call.

Numba optimises every function together with all that it calls, and turns it into machine code. A
helper five calls deep goes through that six times, and again for each constant that it is called
with. Here a helper stays LLVM code until a kernel links it in, and constants are plain numbers.
"""

from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class Helper(CPUDispatcher):
    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        options = {"nopython": True, "no_cpython_wrapper": True, **options}
        super().__init__(function, targetoptions=options, pipeline_class=_ToLLVM)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result


class _ToLLVM(Compiler):
    def compile_extra(self, function: Any) -> Any:
        context, name = self.state.targetctx, function.__qualname__
        self.state.flags.no_compile = True
        self.state.library = _Unfinished(context.codegen(), name)
        result = super().compile_extra(function)
        # With no machine code there is no entry point, but callers look the function up by one.
        result = result._replace(entry_point=object())
        context.insert_user_function(result.entry_point, result.fndesc, [result.library])
        return result


class _Unfinished(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
