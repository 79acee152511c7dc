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

    def __call__(self, *arguments: Any) -> Any:
        """Python runs the function as it is written, which suits those on plain numbers."""
        return self.py_func(*arguments)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result


class Method(Helper):
    """Stands for the helper of the same name in its first argument's class."""

    def compile(self, arguments: Any) -> None:
        helper = getattr(arguments[0].instance_class, self.py_func.__name__)
        helper.compile(arguments)
        self.overloads[arguments] = helper.overloads[arguments]


class OnePass(Compiler):
    """For kernels that count no references, which is all that Numba's earlier passes serve."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _OptimisedOnce(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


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


class _OptimisedOnce(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Unfinished(_OptimisedOnce):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
