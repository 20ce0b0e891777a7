"""Figures that show why subnetworks rank as they do, and how far to trust them."""

from collections.abc import Iterable

import holoviews as hv
import numpy as np
import xarray as xr
from matplotlib.ticker import MaxNLocator

from dynnetkit.core.data import gene_names, select
from dynnetkit.core.results import check_result
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.stats.significance import LEVEL
from dynnetkit.plot._bands import sample_bands
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import (
    BLUE,
    DIVERGING,
    GREY,
    INK,
    LIGHT,
    ORANGE,
    VERMILION,
    Figure,
    shorten,
    styled,
)
from dynnetkit.subnetworks._classes import as_cossy_takes
from dynnetkit.subnetworks._results import RANKINGS, subnetwork_names

_BINS = 50


def subnetwork_significance(result: xr.Dataset) -> Figure:
    """Plot each subnetwork's entropy or score against the best that each permutation reached.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``cossy`` or ``active``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> result = dnk.subnetworks.cossy(expr, network, top=3, permutations=19)
    >>> figure = dnk.plot.subnetwork_significance(result)
    """
    check_result(result, *RANKINGS)
    measure = "entropy" if "entropy" in result else "score"
    observed = result.get("tested_entropy", result[measure]).values
    null = result[f"null_{measure}"].values
    low, high = (0, 1) if measure == "entropy" else (0, max(*observed, *null, 1) * 1.05)
    heights, edges = np.histogram(null.clip(min=low), _BINS, (low, high))
    tallest = max(int(heights.max()), 4)
    bars = hv.Rectangles(
        (edges[:-1], 0 * heights, edges[1:], heights),
        [measure, "runs", "x1", "y1"],
    )
    p_value = result["p_value"].values
    # The golden ratio spreads the points evenly over their strip.
    depth = -tallest * (0.05 + 0.25 * (np.arange(len(observed)) * 0.618 % 1))
    table = np.rec.fromarrays([observed, depth, result["subnetwork"].values, p_value])
    figure = bars.opts(color=LIGHT, line_color=GREY, line_width=0.5)
    passes = p_value <= LEVEL
    matters = result["network_matters"].values if "network_matters" in result else passes & False
    key = [Mark("Best of each shuffled run", LIGHT, "square")]
    for label, which, color in (
        ("Other subnetworks", ~passes, GREY),
        (f"Family-wise p ≤ {LEVEL:g}", passes & ~matters, ORANGE),
        ("And beats shuffled gene names", matters, VERMILION),
    ):
        key += [Mark(label, color)] if which.any() else []
        columns = tuple(table[name][which] for name in table.dtype.names or ())
        points = hv.Points(columns, [measure, "runs"], ["Subnetwork", "p"])
        size = 7 if len(observed) < 100 else 4
        figure *= points.opts(color=color, size=size, alpha=0.8, hover_tooltips=["Subnetwork", "p"])
    return styled(
        figure,
        f"{measure.capitalize()} against chance" + ("" if len(null) else " (no shuffles were run)"),
        xlabel="Entropy (0 separates the classes, 1 mixes them)"
        if measure == "entropy"
        else "Score",
        ylabel="Shuffled runs",
        xlim=(low - 0.03 * high, 1.03 * high),
        ylim=(-0.35 * tallest, 1.1 * tallest),
        yticks=list(map(int, MaxNLocator(4, integer=True).tick_values(0, tallest))),
        key=key,
        note=f"The family-wise p covers all {len(observed):,} subnetworks.",
    )


def representative_heatmap(
    result: xr.Dataset, expr: xr.DataArray, subnetworks: str | Iterable[str] | None = None
) -> Figure:
    """Plot the representative genes of subnetworks as a heatmap, with the samples by class.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``cossy`` or ``active``.
    expr : xarray.DataArray
        The data that were analysed.
    subnetworks : str or list of str, optional
        Their names. By default, the selected ones.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> result = dnk.subnetworks.cossy(expr, network, top=3, permutations=19)
    >>> figure = dnk.plot.representative_heatmap(result, expr)
    """
    names = subnetwork_names(result, subnetworks)
    ids = result["representative"].sel(subnetwork=names).values.astype(str)
    rows = result.indexes["gene"].astype(str).get_indexer(ids[ids != ""])
    shown = select(as_cossy_takes(expr), result.isel(gene=rows), "gene")
    axes = named_axes(gene_names(shown), shown["sample"].values, most=60)
    borders: np.ndarray = np.empty(0)
    if "sample_class" in result:
        classes = result["class_name"].values
        label = result.indexes["class_name"].get_indexer(result["sample_class"].values)
        shown = select(shown, result.isel(sample=np.argsort(label, kind="stable")), "sample")
        sizes = np.bincount(label)
        borders, middles = np.cumsum(sizes)[:-1] - 0.5, np.cumsum(sizes) - (sizes + 1) / 2
        ticks = [f"{shorten(name)} ({size})" for name, size in zip(classes, sizes, strict=True)]
        axes |= {"xticks": list(zip(middles.tolist(), ticks, strict=True))}
        axes |= {"xlim": (-0.5, len(label) - 0.5), "xrotation": 0 if len(classes) < 5 else 50}
    z = z_scores(shown.values)
    steps = 0.5 - np.cumsum((ids != "").sum(axis=1))[:-1]
    lines: list[tuple] = [(x, axes["ylim"][0], x, 0.5) for x in borders]
    lines += [(-0.5, y, axes["xlim"][1], y) for y in steps]
    dividers = hv.Segments(lines, ["column", "row", "x1", "y1"]).opts(color=INK, line_width=1)
    bands = sample_bands(shown)
    axes |= {"yticks": axes["yticks"] + bands.ticks, "ylim": (axes["ylim"][0], bands.top)}
    return styled(
        image(z, "z-score", cmap=DIVERGING, clim=(-2.5, 2.5)) * dividers * bands.layer,
        "Representative genes" if names else "Nothing is chosen",
        note=f"Subnetworks, from the top: {', '.join(map(shorten, names))}." if names else "",
        key=bands.key,
        min_height=max(150 + 12 * len(rows), 260),
        xlabel="Samples",
        ylabel="",
        **axes,
    )


def class_votes(result: xr.Dataset) -> Figure:
    """Plot the classifier's vote for each sample: for its true class if known, else for the winner.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``cross_validate`` or ``predict``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> result = dnk.subnetworks.cossy(expr, network, top=3, permutations=19)
    >>> figure = dnk.plot.class_votes(dnk.subnetworks.predict(result, expr))
    """
    check_result(result, "subnetworks.cross_validate", "subnetworks.predict")
    is_known = "sample_class" in result
    classes = result.indexes["class_name"]
    label = classes.get_indexer(result["sample_class" if is_known else "predicted"].values)
    vote = result["vote"].values[np.arange(len(label)), label]
    place = np.argsort(np.lexsort((-vote, label))) + 3 * label
    predicted = result["predicted"].values
    is_right = predicted == classes.values[label]
    figure = hv.HLine(1 / len(classes)).opts(color=GREY, line_dash="dashed", line_width=1)
    kinds = [("Right", is_right, BLUE, "circle"), ("Wrong", ~is_right, VERMILION, "triangle")]
    for name, which, color, marker in kinds[: 1 + is_known]:
        columns = place[which], vote[which], result["sample"].values[which], predicted[which]
        points = hv.Points(columns, ["place", "vote"], ["Sample", "Predicted"], label=name)
        figure *= points.opts(
            color=color, marker=marker, size=8, hover_tooltips=["Sample", "Predicted"]
        )
    return styled(
        figure,
        "Votes on held-out samples" if is_known else "Votes on new samples",
        note="The dashed line is an even vote.",
        xlabel=f"Samples, by {'true' if is_known else 'predicted'} class",
        ylabel="Share of the vote for that class",
        xticks=[(float(place[label == c].mean()), shorten(classes[c])) for c in np.unique(label)],
        xlim=(place.min() - 2, place.max() + 2),
        ylim=(-0.03, 1.05),
        show_legend=is_known,
        legend_position="bottom_left",
    )
