"""Figures of ``dynamic.score``."""

from collections.abc import Mapping
from itertools import cycle

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.core.results import check_result, parameters
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import BLUE, GREEN, GREY, ORANGE, VERMILION, Figure, styled

_GUESSING = "The dashed line is guessing."
_AREAS = {"auroc": "AUROC", "average_precision": "Average precision"}
_UNIT_SQUARE = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}


def roc_curve(scores: xr.Dataset) -> Figure:
    """Plot the ROC curve of a network against the known one. The diagonal is guessing.

    Parameters
    ----------
    scores : xarray.Dataset
        A result of ``dnk.dynamic.score``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> figure = dnk.plot.roc_curve(dnk.dynamic.score(result, truth))
    """
    x, y = _corners(scores, "false_positive_rate", "recall")
    return styled(
        _guessing([0, 1]) * hv.Curve((x, y)).opts(color=BLUE),
        f"ROC curve: area {scores['auroc'].item():.2f}",
        note=_GUESSING,
        xlabel="False-positive rate",
        ylabel="True-positive rate",
        **_UNIT_SQUARE,
    )


def precision_recall(scores: xr.Dataset) -> Figure:
    """Plot the precision–recall curve of a network. The dashed line is guessing.

    Parameters
    ----------
    scores : xarray.Dataset
        A result of ``dnk.dynamic.score``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> figure = dnk.plot.precision_recall(dnk.dynamic.score(result, truth))
    """
    x, y = _corners(scores, "recall", "precision")
    return styled(
        _guessing([scores["chance_precision"].item()] * 2)
        * hv.Curve((x, y)).opts(color=BLUE, interpolation="steps-pre"),
        f"Average precision {scores['average_precision'].item():.2f}",
        note=_GUESSING,
        xlabel="Recall",
        ylabel="Precision",
        **_UNIT_SQUARE,
    )


def area_by_prior(scores: xr.Dataset | Mapping[str, xr.Dataset], *, area: str = "auroc") -> Figure:
    """Plot the accuracy of ``nhdbn`` against its changepoint prior.

    Parameters
    ----------
    scores : xarray.Dataset or dict
        The ``score`` of a result with several priors; or several such scores by label, a line for
        each.
    area : {"auroc", "average_precision"}, default "auroc"
        The measure of accuracy.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit(genes=4, series=2, times=10)
    >>> result = dnk.dynamic.nhdbn(course, coupling="none", changepoint_prior=[0, 0.02, 0.1])
    >>> figure = dnk.plot.area_by_prior(dnk.dynamic.score(result, truth))
    """
    check_choice("area", area, _AREAS)
    if isinstance(scores, xr.Dataset):
        scores = {parameters(scores).get("coupling", "model"): scores}
    for each in scores.values():
        check_result(each, "dynamic.score")
    if not scores or any("changepoint_prior" not in each.dims for each in scores.values()):
        raise InputError("This needs scores of nhdbn(course, changepoint_prior=[...]).")
    areas = {label: each[area].to_series() for label, each in scores.items()}
    return _area_lines(areas, area, "the changepoint prior", "Changepoint prior (0 is homogeneous)")


def area_by_setting(
    scores: Mapping[str, Mapping[float, xr.Dataset]], setting: str, *, area: str = "auroc"
) -> Figure:
    """Plot the accuracy of several models against a setting of a simulation, such as ε or the SNR.

    Parameters
    ----------
    scores : dict
        For each model's name, a result of ``dnk.dynamic.score`` at each value of the setting.
    setting : str
        The setting's name, for the axis.
    area : {"auroc", "average_precision"}, default "auroc"
        The measure of accuracy.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> runs = {n: dnk.simulate.gene_circuit(genes=5, series=n) for n in (1, 4)}
    >>> scores = {n: dnk.dynamic.score(dnk.dynamic.dbn(c), truth) for n, (c, truth) in runs.items()}
    >>> figure = dnk.plot.area_by_setting({"DBN": scores}, "Series")
    """
    check_choice("area", area, _AREAS)
    if not isinstance(scores, Mapping) or not scores or not all(map(len, scores.values())):
        raise InputError('Give scores by model and setting, as in {"DBN": {1: first, 3: second}}.')
    for each in (each for runs in scores.values() for each in runs.values()):
        check_result(each, "dynamic.score")
    areas = {
        label: pd.Series({value: each[area].mean().item() for value, each in runs.items()})
        for label, runs in scores.items()
    }
    return _area_lines(areas, area, setting, setting)


def _area_lines(areas: Mapping[str, pd.Series], area: str, against: str, xlabel: str) -> Figure:
    """A line for each model, over evenly spaced values."""
    values = np.unique(np.concatenate([each.index for each in areas.values()]))
    lines, key = [], []
    looks = cycle([(ORANGE, "square"), (GREEN, "triangle"), (BLUE, "circle"), (VERMILION, "star")])
    for (label, each), (color, marker) in zip(areas.items(), looks, strict=False):
        each = each.sort_index()
        points = np.searchsorted(values, each.index), each.to_numpy()
        lines.append(hv.Curve(points).opts(color=color, padding=0.06))
        lines.append(hv.Scatter(points).opts(color=color, marker=marker, size=7))
        key.append(Mark(str(label), color, marker))
    return styled(
        hv.Overlay(lines),
        f"{_AREAS[area]} against {against}",
        key=key,
        xlabel=xlabel,
        ylabel=_AREAS[area],
        ylim=(0, 1.02),  # a closer view would make much of differences that are chance
        xticks=[(place, f"{value:g}") for place, value in enumerate(values)],
        xrotation=45,
    )


def _corners(scores: xr.Dataset, x: str, y: str) -> tuple[np.ndarray, np.ndarray]:
    """The points at and beside a change of recall: the rest lie on straight runs."""
    check_result(scores, "dynamic.score")
    if stacked := scores["auroc"].dims:
        raise InputError(f"These score several networks. Choose with .sel({stacked[0]}=...).")
    rises = np.diff(scores["recall"].values) > 0
    is_corner = np.append(True, rises) | np.append(rises, True)
    return scores[x].values[is_corner], scores[y].values[is_corner]


def _guessing(heights: list[float]) -> hv.Curve:
    return hv.Curve(([0, 1], heights)).opts(color=GREY, line_dash="dashed", line_width=1)
