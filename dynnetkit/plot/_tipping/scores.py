"""Figures of tipping-point scores through time, and of the evidence for their peak."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.results import check_result
from dynnetkit.core.stats.significance import LEVEL
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    LIGHT,
    ORANGE,
    SEQUENTIAL,
    VERMILION,
    Figure,
    polyline,
    styled,
)
from dynnetkit.tipping._arms import place_name, time_names
from dynnetkit.tipping._moments import means
from dynnetkit.tipping._peak_test.shuffles import (
    CHANCE,
    FIRST,
    LAST,
    MOVED,
    SLIGHT,
    UNTESTED,
    WARNING,
)
from dynnetkit.tipping._top_genes import METHODS, ranked_genes, time_position

_DIMS = "step", "score"
_MARKS = {
    CHANCE: (BLUE, "circle", 6),
    WARNING: (VERMILION, "circle", 11),
    MOVED: (ORANGE, "triangle", 11),
    SLIGHT: (GREY, "diamond", 11),
    FIRST: (GREY, "inverted_triangle", 10),
    LAST: (GREY, "square", 9),
}
HEATMAP_ROWS = 30
_MOST_TICKS, _MOST_LEVEL_LETTERS = 15, 60
LEGEND = {
    "legend_position": "top_left",
    "legend_opts": {
        "background_fill_alpha": 0.7,
        "border_line_color": None,
        "spacing": 0,
        "padding": 4,
        "margin": 4,
        "glyph_height": 13,
        "label_height": 13,
    },
}


def tipping_curves(result: xr.Dataset, *, time: float | str | None = None) -> Figure:
    """Plot the tested score through time with its band of chance, and each time's verdict.

    In 95% of shuffles, the fluctuation score stays under the top of the band at every time. So a
    time above the band has p ≤ 0.05. Its mark says whether it is an early warning, or why not. A
    result without a test is drawn by ``tipping_index``.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore``, ``dnb`` or ``landscape``.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_curves(result)
    """
    check_result(result, *METHODS)
    if "pair_score" not in result:
        return tipping_index(result, time=time)
    t, score = time_position(result, time), result["pair_score"].values
    steps, verdict, p = np.arange(len(score)), _verdicts(result), result["time_p_value"].values
    low, high = (result[name].item() for name in ("null_low", "null_high"))
    band = hv.Area(
        ([-0.5, len(score) - 0.5], [low] * 2, [high] * 2),
        "step",
        ["score", "top"],
        label="Chance (95% of shuffles)",
    )
    chosen = hv.Scatter(([t], score[[t]]), *_DIMS, label="Chosen time")
    layers = [
        band.opts(color=LIGHT, alpha=0.6, line_width=0, show_legend=True),
        hv.Curve((steps, score), *_DIMS).opts(color=BLUE, line_width=2),
        chosen.opts(size=17, fill_alpha=0, line_color=INK, line_width=1),
    ]
    for name, (color, marker, size) in _MARKS.items():
        if (own := verdict == name).any() or name == CHANCE:
            own |= (verdict == UNTESTED) & (name == CHANCE)
            label = "" if name == CHANCE else capital(name)
            points = hv.Scatter(
                (steps[own], score[own], p[own]), "step", ["score", "p"], label=label
            )
            layers.append(
                points.opts(color=color, marker=marker, size=size, hover_tooltips=["score", "p"])
            )
    said = verdict[t] + ("" if np.isnan(p[t]) else f", p = {p[t]:.2g}")
    return styled(
        hv.Overlay(layers),
        f"Test of the {result['score'].long_name} at {place_name(result, t)}: {said}",
        ylabel="Fluctuation score",
        ylim=headroom(score, high, share=1.15 + 0.1 * (len(layers) - 2)),
        **time_axis(result) | LEGEND,
    )


def _verdicts(result: xr.Dataset) -> np.ndarray:
    """Each time's verdict. Results of format 1 have only the p-values."""
    if "verdict" in result:
        return result["verdict"].values.astype(str)
    p = result["time_p_value"].values
    return np.select([p <= LEVEL, p > LEVEL], [WARNING, CHANCE], UNTESTED)


def tipping_index(result: xr.Dataset, *, time: float | str | None = None) -> Figure:
    """Plot the published index through time: the I-score, composite index, Ic or landscape score.

    The chosen candidate's curve is highlighted, and the control arm is drawn beside it. Bars span
    the scores with a replicate left out. Every index has a peak: ``tipping_curves`` shows the test.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore``, ``dnb`` or ``landscape``.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_index(result)
    """
    check_result(result, *METHODS)
    t, score = time_position(result, time), result["score"].values
    steps = np.arange(len(score))
    layers, heights = [], [score]

    def curve(values: np.ndarray, label: str = "", **options: object) -> hv.Curve:
        return hv.Curve((steps, values), *_DIMS, label=label).opts(**options)

    if "control_score" in result:
        heights.append(result["control_score"].values)
        layers.append(curve(heights[-1], "Control arm", color=GREEN, line_width=2))

    lit = np.where(steps <= t, score, np.nan)
    if "candidate_score" in result:
        curves = result["candidate_score"].reindex(candidate=result["time"].values).values
        lines = hv.Curve(
            polyline(np.tile(steps, (len(curves), 1)), curves), *_DIMS, label="Other candidates"
        )
        layers.append(lines.opts(color=BLUE, line_width=1, alpha=0.6))
        lit = curves[t]
        heights.append(curves)
    else:
        layers.append(curve(score, "All times", color=BLUE, line_width=1.5))
    layers.append(curve(lit, "Chosen candidate", color=VERMILION, line_width=3))
    if "score_low" in result:
        heights.append(result["score_high"].values)
        bars = hv.Segments(
            (steps, result["score_low"].values, steps, heights[-1]),
            [*_DIMS, "step1", "score1"],
            label="A replicate left out",
        )
        layers.append(bars.opts(color=INK, line_width=1, show_legend=True))
    is_lit = steps == t
    points = hv.Scatter(
        (steps, score, np.where(is_lit, VERMILION, BLUE), np.where(is_lit, 11, 6)),
        "step",
        ["score", "ink", "size"],
    )
    layers.append(points.opts(color="ink", size="size", hover_tooltips=["score"]))

    label = capital(result["score"].long_name)
    verdict = f"{score[t]:.3g}" + ("" if "pair_score" in result else ", untested")
    return styled(
        hv.Overlay(layers),
        f"{label} at {place_name(result, t)}: {'no score' if np.isnan(score[t]) else verdict}",
        ylabel=label,
        ylim=headroom(*heights, share=1.45),
        **time_axis(result) | LEGEND,
    )


def tipping_parts(result: xr.Dataset) -> Figure:
    """Plot the parts of a tipping score through time.

    For ``dnb`` these are the module's SD, and its |r| inside and outside. Otherwise they are the
    shares of genes and edges that were gained or lost.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore``, ``dnb`` or ``landscape``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_parts(result)
    """
    check_result(result, *METHODS)
    if "member" in result:
        deviation = result["module_deviation"].values
        title, unit = "The three parts of each time's module", "Mean |r|, or SD / largest SD"
        parts = {
            "SD": deviation / np.nanmax(deviation),
            "|r| inside": result["inside"].values,
            "|r| outside": result["outside"].values,
        }
    else:
        nodes, edges = result["node_change"].values, result["edge_change"].values
        title, unit = "The differential network through time", "Share of the network (%)"
        flags = {"Nodes gained": nodes > 0, "Edges gained": edges > 0, "Edges lost": edges < 0}
        is_scored = np.where(np.isnan(result["score"].values), np.nan, 100)
        parts = {name: is_scored * each.sum(0) / max(len(each), 1) for name, each in flags.items()}
    curves = [
        hv.Curve((np.arange(len(values)), values), *_DIMS, label=name).opts(color=color)
        for (name, values), color in zip(parts.items(), (INK, ORANGE, BLUE), strict=True)
    ]
    return styled(
        hv.Overlay(curves),
        title,
        ylabel=unit,
        ylim=headroom(*parts.values(), share=1.35),
        **time_axis(result) | LEGEND,
    )


def tipping_null(result: xr.Dataset, *, time: float | str | None = None) -> Figure:
    """Plot the permutation test of a tipping point: each shuffle's peak, and the observed value.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore``, ``dnb`` or ``landscape``.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_null(result)
    """
    check_result(result, *METHODS)
    t = time_position(result, time)
    null, observed, p = np.array([]), np.nan, np.nan
    if "null_peak" in result:
        null = result["null_peak"].values
        observed, p = (result[name].values[t] for name in ("pair_score", "time_p_value"))
    counts, ends = np.histogram(null, 25)
    limits = headroom(counts, share=1.3)
    bars = hv.Rectangles(
        (ends[:-1], 0 * counts, ends[1:], counts),
        ["statistic", "shuffles", "right", "top"],
        label="Peak of each shuffle",
    )
    line = hv.Curve(([observed] * 2, [0, 0.8 * limits[1]]), *bars.kdims[:2], label="Observed")
    span = np.hstack([ends, observed])
    margin = 0.04 * (np.nanmax(span) - np.nanmin(span))
    return styled(
        bars.opts(color=LIGHT, line_color=GREY, show_legend=True) * line.opts(color=VERMILION),
        f"Permutation test at {place_name(result, t)}: "
        + ("none" if np.isnan(p) else f"p = {p:.2g}"),
        xlabel="Fluctuation score",
        ylabel="Shuffles",
        xlim=(np.nanmin(span) - margin, np.nanmax(span) + margin),
        ylim=limits,
        **LEGEND,
    )


def tipping_influence(result: xr.Dataset, *, time: float | str | None = None) -> Figure:
    """Plot the tipping score without each replicate, to see whether one animal makes the peak.

    For ``landscape``, it shows each sample's own score.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore``, ``dnb`` or ``landscape``.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_influence(result)
    """
    check_result(result, *METHODS)
    t, score = time_position(result, time), result["score"].values
    is_left_out = "score_without" in result
    values = result["score_without" if is_left_out else "sample_score"].values[:, t]
    names, values = result["sample"].values[~np.isnan(values)], values[~np.isnan(values)]
    axes, dims = named_axes([], names, 20), ("replicate", "score")

    def level(value: float, label: str, **options: object) -> hv.Curve:
        return hv.Curve((list(axes["xlim"]), [value] * 2), *dims, label=label).opts(**options)

    rival = np.fmax.reduce(np.delete(score, t))
    points = hv.Scatter((np.arange(len(values)), values), *dims)
    return styled(
        level(score[t], "All replicates", color=VERMILION)
        * level(rival, "Highest other time", color=GREY, line_dash="dashed")
        * points.opts(color=BLUE, size=9),
        f"Score at {place_name(result, t)} {'without' if is_left_out else 'of'} each replicate",
        xlabel="Replicate left out" if is_left_out else "Replicate",
        ylabel="Score",
        ylim=headroom(values, score, share=1.35),
        **{name: axes[name] for name in ("xticks", "xlim", "xrotation")} | LEGEND,
    )


def tipping_heatmap(
    result: xr.Dataset, *, time: float | str | None = None, top: int = HEATMAP_ROWS
) -> Figure:
    """Plot the local scores of one time's top genes through time, as a heatmap.

    The genes were picked for being high in the framed column, so that column always looks hot.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore``, ``dnb`` or ``landscape``.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.
    top : int, default 30
        The most genes to show.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_heatmap(result)
    """
    check_result(result, *METHODS)
    check_number("top", top, 1, whole=True)
    t = time_position(result, time)
    rows = result[["local_score"]].isel(gene=ranked_genes(result, t)[:top])
    values = rows["local_score"].values
    cells = image(
        values if values.size else np.zeros((1, result.sizes["time"])),
        "Relative SD" if "member" in result else "Local score",
        cmap=SEQUENTIAL,
        clim=headroom(result["local_score"].values, share=1),
    )
    axes = named_axes(gene_names(rows), [])
    bottom, top_edge = axes["ylim"]
    corners = (
        t + np.array([-0.5, 0.5, 0.5, -0.5, -0.5]),
        [bottom, bottom, top_edge, top_edge, bottom],
    )
    frame = hv.Path([corners], cells.kdims)
    return styled(
        cells * frame.opts(color=INK, line_width=1.5),
        f"{'Top genes' if values.size else 'No gene scores'} at {place_name(result, t)}",
        ylabel="",
        **axes | time_axis(result),
    )


def tipping_arms(result: xr.Dataset, *, time: float | str | None = None, top: int = 30) -> Figure:
    """Plot the local scores of one time's top genes through time, in the case and control arms.

    Each point is a gene, and the lines join the means. The genes were picked for being high in the
    case arm at that time, so only the test can say whether the gap there is more than chance.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore`` or ``dnb`` with a control arm.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.
    top : int, default 30
        The most genes to show.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40, control=True)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_arms(result)
    """
    check_result(result, *METHODS)
    check_number("top", top, 1, whole=True)
    if "control_local_score" not in result:
        raise InputError("This needs a result of iscore or dnb with a control arm: give control=.")
    t, steps = time_position(result, time), np.arange(result.sizes["time"])
    genes = ranked_genes(result, t)[:top]
    names, layers, heights = np.repeat(gene_names(result)[genes], len(steps)), [], []
    for name, label, color, side in (
        ("control_local_score", "Control arm", GREEN, -0.15),
        ("local_score", "Case arm", VERMILION, 0.15),
    ):
        heights.append(scores := result[name].values[genes])
        places = steps + side + np.linspace(-0.08, 0.08, len(genes))[:, None]
        points = hv.Scatter((places.ravel(), scores.ravel(), names), "step", ["score", "Gene"])
        layers += [
            points.opts(color=color, alpha=0.45, size=4, hover_tooltips=["Gene", "score"]),
            hv.Curve((steps + side, means(scores)), *_DIMS, label=label).opts(color=color),
        ]
    return styled(
        hv.Overlay(layers),
        f"The top {len(genes)} genes at {place_name(result, t)}, and their mean",
        note="The genes were chosen for their high scores at that time, so a gap there is no test.",
        ylabel="Relative SD" if "member" in result else "Local I-score",
        ylim=headroom(*heights, share=1.3),
        **time_axis(result) | LEGEND,
    )


def time_axis(result: xr.Dataset) -> dict[str, Any]:
    """Options for an x axis on which the t-th time lies at t."""
    axes = named_axes([], time_names(result), _MOST_TICKS)
    is_crowded = sum(len(name) + 1 for _, name in axes["xticks"]) > _MOST_LEVEL_LETTERS
    return {
        "xticks": axes["xticks"],
        "xlim": axes["xlim"],
        "xrotation": 25 * is_crowded,
        "xlabel": "Stage" if "stage" in result.coords else "Time",
    }


def headroom(*values: np.ndarray | float, share: float = 1.1) -> tuple[float, float]:
    """Limits from zero to a little above the highest of ``values``."""
    return 0, share * (np.nanmax(np.hstack([0, *map(np.ravel, values)])) or 1)


def capital(text: str) -> str:
    """``text`` as the start of a title."""
    return text[:1].upper() + text[1:]
