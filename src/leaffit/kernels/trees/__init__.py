"""Kernels of the linear regressors and model trees. None allocates: callers pass preallocated buffers."""

from functools import partial
from typing import Any

from leaffit.kernels import jit

kernel = partial(jit.kernel, allocates=False)
inlined = partial(kernel, inline=True)
# The same options, for an implementation that `numba.extending.overload` compiles.
INLINED_OPTIONS: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
