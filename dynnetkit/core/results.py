"""What data and results say about themselves: method, parameters, finding, cautions and steps."""

import contextlib
import json
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.core.design.facts import settled
from dynnetkit.core.display import as_result
from dynnetkit.core.errors import Caution, InputError

Labelled = xr.Dataset | xr.DataArray
_VERSION = version("dynnetkit")
_NOT_THE_USER = (str(Path(__file__).parents[1]), contextlib.__file__)
# Where the data came from and what was done to them travels into every result.
_INHERITED = ("source", "citation", "preprocessing")
_quiet: ContextVar[bool] = ContextVar("quiet", default=False)


def finish(
    result: xr.Dataset,
    method: str,
    *,
    data: Labelled,
    parameters: Mapping[str, Any],
    finding: str,
    cautions: Iterable[str] = (),
    seed: int | None = None,
) -> xr.Dataset:
    """Describe ``result`` in its attributes and raise its cautions as warnings.

    ``method`` is the public name, such as ``"coexpression.modules"``; ``data`` is the input;
    ``finding`` is the sentence that explorers and reports put first.
    """
    assumed = data.attrs.get("normalized", "")
    cautions = list(filter(None, dict.fromkeys([assumed, *cautions])))
    result.attrs = {
        **{name: data.attrs[name] for name in _INHERITED if name in data.attrs},
        "design": settled(data),
        "method": method,
        "parameters": _json(dict(parameters)),
        "finding": finding,
        "cautions": _json(cautions),
        "dynnetkit_version": _VERSION,
        **({} if seed is None else {"seed": seed}),
    }
    for caution in cautions:
        warn(caution)
    return as_result(result)


def _json(value: object) -> str:
    """JSON that a person can read too: log₂ stays log₂."""
    return json.dumps(value, ensure_ascii=False, default=lambda item: np.asarray(item).tolist())


def parameters(result: Labelled) -> dict[str, Any]:
    """Give the options that made a result, defaults included.

    Parameters
    ----------
    result : xarray.Dataset or xarray.DataArray
        A result.

    Returns
    -------
    dict
        Each option by name, with the value that was used.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.parameters(result)["power"]
    4
    """
    return json.loads(result.attrs.get("parameters", "{}"))


def cautions(result: Labelled) -> list[str]:
    """List what to know before trusting a result.

    Parameters
    ----------
    result : xarray.Dataset or xarray.DataArray
        A result, or data.

    Returns
    -------
    list of str
        The cautions, in plain sentences.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=200, samples=10)
    >>> dnk.cautions(dnk.coexpression.correlate(expr))
    ['With only 10 samples, correlations are very uncertain; 15 or more are advised.']
    """
    return json.loads(result.attrs.get("cautions", "[]"))


def check_result(result: object, *methods: str) -> None:
    """Refuse anything but a result of one of ``methods``."""
    made_by = result.attrs.get("method") if isinstance(result, xr.Dataset) else None
    if made_by not in methods:
        wanted = " or ".join(f"dnk.{method}" for method in methods)
        given = f"one of dnk.{made_by}" if made_by else f"a {type(result).__name__}"
        raise InputError(f"This needs a result of {wanted}, not {given}.")


def warn(caution: str) -> None:
    """Raise a ``Caution`` that points at the user's own line."""
    if _quiet.get():
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_NOT_THE_USER):
        frame, level = frame.f_back, level + 1
    warnings.warn(caution, Caution, stacklevel=level)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Leave cautions in results without warning, for a caller that shows them itself.

    Unlike ``warnings.catch_warnings``, this affects only the present thread.
    """
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def steps(data: Labelled) -> list[str]:
    """List the preprocessing behind data or a result.

    Parameters
    ----------
    data : xarray.Dataset or xarray.DataArray
        Data, or a result.

    Returns
    -------
    list of str
        A sentence for each step, in order.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.preprocess.steps(dnk.preprocess.z_score(expr))
    ['Scaled each gene to mean 0 and deviation 1.']
    """
    return json.loads(data.attrs.get("preprocessing", "[]"))


def recorded(data: xr.DataArray, *done: str, cautions: Iterable[str] = ()) -> xr.DataArray:
    """``data`` with the steps ``done`` and the ``cautions``, which are raised, added to it."""
    notes = {}
    if done:
        notes["preprocessing"] = _json([*steps(data), *done])
    if cautions := list(dict.fromkeys(cautions)):
        notes["cautions"] = _json([*json.loads(data.attrs.get("cautions", "[]")), *cautions])
    for caution in cautions:
        warn(caution)
    return data.assign_attrs(notes)
