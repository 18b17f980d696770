"""Checks of the arguments that are not arrays, which name the one at fault."""

import operator
from typing import SupportsIndex, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import Overflow

T = TypeVar("T")


def instance(value: T, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def integer(value: SupportsIndex, name: str) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not -(2**31) <= (number := operator.index(value)) < 2**31:
        raise Overflow(f"{name} is {number}, which does not fit 32 bits")
    return number


def is_wide(dtype: DTypeLike, name: str, family: str) -> bool:
    """Whether NumPy's or PyTorch's type is the 64-bit one of "float" or "int"."""
    text = str(dtype)
    text = text.removeprefix("torch.") if text.startswith("torch.") else np.dtype(dtype).name
    if text not in (f"{family}32", f"{family}64"):
        raise TypeError(f"{name} must be {family}32 or {family}64, not {text}")
    return text.endswith("64")


def widths(dtype: DTypeLike, index_dtype: DTypeLike) -> _core.Widths:
    return _core.Widths(
        is_wide(dtype, "dtype", "float"), is_wide(index_dtype, "index_dtype", "int")
    )
