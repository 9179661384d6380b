"""JAX's factorizations as Plait's library calls."""

import functools
from typing import Any

from jax._src.export import _export
from jax._src.interpreters import mlir
from jax._src.lax import linalg
from jax_plugins.plait import fallback
from jax_plugins.plait.calls import PLATFORM, custom_call

# For each primitive, the target of its custom call, and the parameters that become the digits of
# its configuration.
_CALLS = {
    "eig": ("plait.eig", "compute_left_eigenvectors", "compute_right_eigenvectors"),
    "eigh": ("Eigh", "lower"),
    "geqp3": ("plait.pivoted_qr",),
    "hessenberg": ("plait.hessenberg",),
    "lu": ("LuDecomposition",),
    "ormqr": ("plait.householder_multiply", "left", "transpose"),
    "schur": ("plait.schur",),
    "svd": ("plait.svd",),
    "tridiagonal": ("plait.tridiagonal", "lower"),
    "tridiagonal_solve": ("plait.tridiagonal_solve",),
}


def _lower(name: str, ctx: Any, *operands: Any, **parameters: Any) -> Any:
    if parameters.get("subset_by_index") not in (
        None,
        (0, min(ctx.avals_in[0].shape[-2:], default=0)),
    ):
        raise NotImplementedError("Plait does not support subset_by_index; slice the results")
    if parameters.get("perturb_singular") or parameters.get("sort_eig_vals"):
        return fallback.lower(getattr(linalg, f"{name}_p"), ctx, *operands, **parameters)
    target, *flags = _CALLS[name]
    digits = "".join(str(int(parameters[flag])) for flag in flags)
    return custom_call(target, operands, ctx.avals_out, digits)


def register() -> None:
    for name, (target, *_) in _CALLS.items():
        rule = functools.partial(_lower, name)
        mlir.register_lowering(getattr(linalg, f"{name}_p"), rule, platform=PLATFORM)
        # jax.export refuses targets that it does not know to be stable.
        _export._CUSTOM_CALL_TARGETS_GUARANTEED_STABLE.add(target)
