"""Choose among the compiled vector kernels at run time."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from svmhtk_kernels import cpu

from svmhtk.errors import mismatch


def available() -> list[str]:
    """Return the instruction sets that this machine can run, fastest first."""
    return list(cpu.instruction_sets())


def chosen() -> str:
    """Return the instruction set in use: the fastest, unless SVMHTK_SIMD names another."""
    return _checked(os.environ.get("SVMHTK_SIMD", ""))


@cache
def _checked(wanted: str) -> str:
    names = available()
    name = wanted.lower() or names[0]
    if name not in names:
        raise mismatch("SVMHTK_SIMD", f"one that this machine runs ({', '.join(names)})", name)
    return name


def vector_kernels() -> ModuleType:
    """Return the compiled module for the instruction set in use."""
    return _module_for(chosen())


@cache
def _module_for(name: str) -> ModuleType:
    return import_module(f"svmhtk_kernels.simd_{name}")


class _ChosenKernels:
    """Stands for the module that ``vector_kernels`` gives at each use."""

    def __getattr__(self, name: str) -> object:
        return getattr(vector_kernels(), name)


if TYPE_CHECKING:
    from svmhtk_kernels import simd_baseline

    kernels = simd_baseline  # whose stub types the others too
else:
    kernels = _ChosenKernels()


@cache
def use_winograd() -> bool:
    """Tell whether trading multiplications for additions pays here (margins.pxi)."""
    return bool(cpu.has_separate_adders())
