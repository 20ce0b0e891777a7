"""Changepoints and coefficients along the time axis."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names, select
from dynnetkit.core.results import parameters
from dynnetkit.dynamic._shared.edges import (
    arrow,
    check_network,
    choose_edge,
    genes_of,
    regulator_positions,
)
from dynnetkit.dynamic._shared.transitions import transitions_of
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Figure,
    polyline,
    shorten,
    styled,
    time_with_unit,
)

MOST_LANES = 12
_LANE_HEIGHT = 0.85
_MOST_RAW_TIMES, _SMOOTHED_POINTS = 120, 25


def lanes(result: xr.Dataset, target: str | None = None) -> np.ndarray:
    """The positions of the genes to trace: ``target``, and those that change most."""
    interest = result["edge_score"].values.max(axis=0) + _changepoints(result).sum(axis=1)
    if target:
        interest[choose_edge(result, target=target)[1]] = np.inf
    return np.sort(np.argsort(-interest, kind="stable")[:MOST_LANES])


def changepoint_traces(
    result: xr.Dataset,
    course: xr.DataArray,
    *,
    target: str | None = None,
    time: float | None = None,
) -> Figure:
    """Plot each gene's expression over its changepoint probabilities.

    A bar that fills its lane is probability 1. Of more than 12 genes, those with the most
    changepoints are shown.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    course : xarray.DataArray
        The time course that was analysed.
    target : str, optional
        A gene that must be shown.
    time : float, optional
        A time to mark.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit(genes=5, series=2)
    >>> result = dnk.dynamic.nhdbn(course, tolerance=0.03)
    >>> figure = dnk.plot.changepoint_traces(result, course)
    """
    check_network(result)
    shown, genes = lanes(result, target), genes_of(result)
    series = parameters(result).get("series", "aligned")
    design = transitions_of(select(course, genes, "gene"), series=series)
    values, floor = design.course.values[shown], -np.arange(len(shown))
    window = values.shape[-1] // _SMOOTHED_POINTS if values.shape[-1] > _MOST_RAW_TIMES else 1
    if window > 1:  # so many points would make a black block
        rolling = xr.DataArray(values).rolling(dim_2=window, center=True, min_periods=1)
        values = np.where(np.isnan(values), np.nan, rolling.mean().values)
    low = np.fmin.reduce(values, axis=(1, 2), keepdims=True)
    span = np.fmax.reduce(values, axis=(1, 2), keepdims=True) - low
    heights = floor[:, None, None] + _LANE_HEIGHT * (values - low) / np.where(span > 0, span, 1)
    clock = design.course["time"].values + design.offset[:, None]
    # Missing values go to the end of each line, so that it joins the measured ones.
    order = np.argsort(np.isnan(heights), axis=-1, kind="stable")
    x, y = (np.take_along_axis(part, order, -1) for part in np.broadcast_arrays(clock, heights))
    traces = hv.Curve(polyline(*(part.reshape(-1, part.shape[-1]) for part in (x, y))), "time", "y")

    probability = _changepoints(result)[shown]
    ends = result["time"].values if "time" in result.dims else design.times
    starts = np.append(ends[0] - design.step.min(), ends[:-1])
    if window > 1 and "changepoint_probability" in result:  # a change may fall at any of its times
        first = np.arange(0, len(ends), window)
        probability = np.add.reduceat(probability, first, axis=1).clip(max=1)
        starts, ends = starts[first], np.append(starts[first[1:]], ends[-1])
    lane, step = np.nonzero(probability > 0.005)
    top = floor[lane] + _LANE_HEIGHT * probability[lane, step]
    bars = hv.Rectangles((starts[step], floor[lane], ends[step], top), ["time", "y", "end", "top"])
    names = gene_names(genes)[shown]
    has_bars = "changepoint_probability" in result
    notes = {
        "A bar that fills its lane is probability 1.": has_bars,
        f"Expression is averaged, and probability summed, over {window} times.": window > 1,
        f"The {len(shown)} of {genes.sizes['gene']:,} genes that change most are shown.": (
            len(shown) < genes.sizes["gene"]
        ),
    }
    key = [Mark("Expression", INK, "solid", 5), Mark("Changepoint probability", ORANGE, "square")]
    return styled(
        bars.opts(color=ORANGE, line_color=None, alpha=0.85)
        * traces.opts(color=INK, line_width=0.8, alpha=min(2.5 / values.shape[1], 0.7) + 0.05)
        * _now(ends, time),
        "Expression and changepoints" if has_bars else "Expression",
        note=" ".join(note for note, holds in notes.items() if holds),
        key=key if has_bars else [],
        min_height=max(120 + 22 * len(shown), 260),
        xlabel=time_with_unit(course)
        + ("" if series == "aligned" else ", with the series end to end"),
        ylabel="",
        yticks=[(0.4 - lane, shorten(name)) for lane, name in enumerate(names)],
        xlim=(float(x[np.isfinite(y)].min()), float(ends[-1])),
        ylim=(0.9 - len(shown), 1),
    )


def edge_coefficient(
    result: xr.Dataset,
    regulator: str | None = None,
    target: str | None = None,
    *,
    time: float | None = None,
) -> Figure:
    """Plot one edge's coefficient through time, with its 95% interval if the model gives one.

    For a model without coefficients, it shows the edge's score.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    regulator : str, optional
        The edge's regulator. By default, that of the best edge.
    target : str, optional
        The edge's target. By default, that of the best edge.
    time : float, optional
        A time to mark.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit(genes=5, series=2)
    >>> result = dnk.dynamic.nhdbn(course, tolerance=0.03)
    >>> figure = dnk.plot.edge_coefficient(result)
    """
    row, column = choose_edge(result, regulator, target)
    names = gene_names(genes_of(result))
    score = result["edge_score"].values[row, column]
    source = names[regulator_positions(result)[row]]
    edge = f"{source} {arrow(result)} {names[column]} (score {score:.2f})"
    name = next((name for name in ("coefficient", "edge_score_at") if name in result), None)
    times = result["time"].values if name else np.array([0.0, 1.0])
    mean = result[name].values[:, row, column] if name else np.full(2, score)
    low, high = (
        result[end].values[:, row, column] if end in result else mean
        for end in ("coefficient_low", "coefficient_high")
    )
    least, most = min(low.min(), mean.min(), 0), max(high.max(), mean.max(), 0)
    margin = 0.08 * (most - least) or 1
    notes = ["The band is the 95% interval."] if "coefficient_low" in result else []
    if "edge_supported" in result:
        is_supported = result["edge_supported"].values[row, column]
        notes.insert(0, "A supported edge." if is_supported else "Only a candidate edge.")
    band = hv.Area((times, low, high), "time", ["low", "high"])
    return styled(
        band.opts(color=BLUE, alpha=0.2, line_color=None)
        * hv.HLine(0).opts(color=GREY, line_width=1)
        * hv.Curve((times, mean), "time", "low").opts(color=BLUE, line_width=2)
        * _now(times, time if name else None),
        edge if name else f"{edge}: constant",
        note=" ".join(notes),
        xlabel=time_with_unit(result) if name else "Share of the course",
        ylabel="Coefficient" if name == "coefficient" else "Edge score",
        ylim=(float(least - margin), float(most + margin)),
    )


def _changepoints(result: xr.Dataset) -> np.ndarray:
    """(target, time), also if the genes share their changepoints or have none."""
    found = result["changepoint_probability"].values if "changepoint_probability" in result else 0
    return np.broadcast_to(found, (result.sizes["target"], result.sizes.get("time", 1)))


def _now(times: np.ndarray, time: float | None) -> hv.VLine:
    """A mark at ``time``; without one it lies unseen, far before the start."""
    place = times[0] - 1e3 * (np.ptp(times) + 1) if time is None else time
    return hv.VLine(float(place)).opts(
        color=GREY, line_width=1.5, line_dash="dashed", apply_ranges=False
    )
