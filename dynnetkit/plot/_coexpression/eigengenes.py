"""Figures of eigengenes: against one trait, and against one another."""

from collections.abc import Sequence
from itertools import cycle

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr
from scipy.cluster import hierarchy

from dynnetkit.coexpression._traits.association import effect_of, trait_test, traits_of
from dynnetkit.coexpression._traits.survival import eigengene_survival
from dynnetkit.coexpression._wgcna.colors import color_values
from dynnetkit.coexpression._wgcna.labels import module_label
from dynnetkit.coexpression._wgcna.linkage import Tree
from dynnetkit.coexpression._wgcna.module_summary import standard_eigengenes
from dynnetkit.core.course_results import by_array
from dynnetkit.core.data import labels, levels_of, trait_values
from dynnetkit.core.design.facts import design
from dynnetkit.core.errors import InputError
from dynnetkit.core.stats.survival import Survival
from dynnetkit.plot._coexpression.marks import XY, blank
from dynnetkit.plot._coexpression.survival import kaplan_meier
from dynnetkit.plot._dendrogram import branch_lines
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import (
    BLUE,
    DIVERGING,
    GREY,
    GROUP_COLORS,
    INK,
    Figure,
    p_text,
    shorten,
    styled,
    time_with_unit,
)

_EIGENGENE = "Eigengene (z-score)"
_MOST_BOXES = 12


def eigengene_by_trait(result: xr.Dataset, module: int | str, trait: str) -> Figure:
    """Plot a module's eigengene against a trait, in the way that suits the trait.

    A measurement gives a scatter plot, a category box plots, ``"time"`` a curve for each group,
    and survival Kaplan–Meier curves.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.coexpression.modules``.
    module : int or str
        A module's label or colour.
    trait : str
        The name of a sample annotation. For one level of a category, write ``"name=level"``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.eigengene_by_trait(result, "turquoise", "weight")
    """
    clock, result = time_with_unit(result), by_array(result)
    row = result.get_index("module").get_loc(module_label(result, module))
    level, samples = standard_eigengenes(result)[row], result["sample"].values
    color, columns = result["module_color"].values[row].capitalize(), trait_values(result)
    if trait == "time" and trait in columns and columns[trait].dtype.kind in "fiu":
        arms = columns.get(design(result).group or "", np.full(len(level), ""))
        return _curves(level, columns[trait], labels(arms), samples, f"{color} through time", clock)
    if trait in columns and columns[trait].dtype.kind in "OUS" and _is_category(columns[trait], 3):
        return _boxes(level, columns[trait], samples, f"{color} by {shorten(trait)}", trait, "")
    tested, _ = trait_test(result, trait)
    name, values = tested.name, tested.trait
    if isinstance(values, Survival):
        return kaplan_meier(eigengene_survival(result, module, name))
    test = tested.of(level[None])
    title = f"{color}: {effect_of(test)} with {shorten(name)}"
    note = f"p = {p_text(test['p_value'].item())}{tested.adjustment.in_words}, for this test alone."
    column = name if name in columns else name.partition("=")[0]
    if column in columns and (column != name or len(levels_of(columns[column])) == 2):
        return _boxes(level, columns[column], samples, title, column, note)
    known = np.isfinite(values + level)
    ends = np.unique(values[known])[[0, -1]] if np.unique(values[known]).size > 1 else np.empty(0)
    line = np.polynomial.Polynomial.fit(values[known], level[known], 1)(ends) if ends.size else ends
    points = hv.Points((values, level, samples), XY, "Sample")
    return styled(
        points.opts(color=BLUE, size=6, alpha=0.7, line_alpha=0, hover_tooltips=["Sample"])
        * hv.Curve((ends, line), *XY).opts(color=INK, line_width=1.5),
        title,
        note=f"{note} The line is a least-squares fit.",
        xlabel=shorten(name),
        ylabel=_EIGENGENE,
        padding=0.05,
    )


def _is_category(values: np.ndarray, fewest: int) -> bool:
    return fewest <= len(levels_of(values)) <= _MOST_BOXES


def _boxes(
    level: np.ndarray, values: np.ndarray, samples: np.ndarray, title: str, name: str, note: str
) -> Figure:
    names = levels_of(values)
    place = pd.Index(names).get_indexer(labels(values))
    known = (place >= 0) & np.isfinite(level)
    frame = pd.DataFrame({"place": place, "y": level, "Sample": samples})[known]
    groups = frame.groupby("place")["y"]
    x, (low, median, high) = groups.size().index, (groups.quantile(q) for q in (0.25, 0.5, 0.75))
    # The golden ratio spreads the points evenly over their box.
    frame["x"] = frame["place"] + 0.44 * (groups.cumcount() * 0.618 % 1 - 0.5)
    dims = [*XY, "x1", "y1"]
    sizes = np.bincount(frame["place"], minlength=len(names))
    return styled(
        hv.Rectangles((x - 0.32, low, x + 0.32, high), dims).opts(
            color=BLUE, fill_alpha=0.12, line_color=GREY
        )
        * hv.Points(frame, XY, "Sample").opts(
            color=BLUE, size=6, alpha=0.7, line_alpha=0, hover_tooltips=["Sample"]
        )
        * hv.Segments((x - 0.32, median, x + 0.32, median), dims).opts(color=INK, line_width=2),
        title,
        note=f"{note} Boxes show the median and quartiles.".strip(),
        xlabel=shorten(name),
        ylabel=_EIGENGENE,
        xticks=[(i, f"{shorten(text)} ({sizes[i]})") for i, text in enumerate(names)],
        xrotation=45 if len(names) > 4 else 0,
        xlim=(-0.6, len(names) - 0.4),
        ylim=(frame["y"].min() - 0.2, frame["y"].max() + 0.2),
    )


def _curves(
    level: np.ndarray,
    time: np.ndarray,
    arms: np.ndarray,
    samples: np.ndarray,
    title: str,
    clock: str,
) -> Figure:
    layers, key = [], []
    for arm, color in zip(levels_of(arms) or [""], cycle(GROUP_COLORS)):
        own = (arms == arm) | (arms == "")  # a baseline that the arms share has no group
        mean = pd.Series(level[own]).groupby(time[own]).mean()
        points = hv.Points((time[own], level[own], samples[own]), XY, "Sample")
        layers += [
            points.opts(color=color, size=5, alpha=0.45, line_alpha=0, hover_tooltips=["Sample"]),
            hv.Curve((mean.index, mean.to_numpy()), *XY).opts(color=color, line_width=2),
        ]
        key += [Mark(shorten(arm), color, "solid")] if arm else []
    return styled(
        hv.Overlay(layers),
        title,
        note="Points are samples, and lines their means.",
        key=key,
        xlabel=clock,
        ylabel=_EIGENGENE,
        padding=0.04,
    )


def eigengene_network(result: xr.Dataset, traits: str | Sequence[str] = ()) -> Figure:
    """Plot the eigengene network: the eigengenes' tree over a heatmap of their correlations.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.coexpression.modules``.
    traits : str or list of str, optional
        Sample annotations to place among the eigengenes.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.eigengene_network(result, "weight")
    """
    result = by_array(result)
    rows = list(standard_eigengenes(result))
    names, colors = list(result["module_color"].values), list(color_values(result["module"].values))
    for name, values in (traits_of(result, traits, None, None)[0] if len(traits) else {}).items():
        if isinstance(values, Survival):
            raise InputError(f"{name} is a survival trait, which has no correlation. Leave it out.")
        rows.append(values)
        names.append(name)
        colors.append("#FFFFFF")
    if len(rows) < 2:
        return blank("An eigengene network needs two modules")
    r = pd.DataFrame(np.transpose(rows)).corr().to_numpy()
    joins = hierarchy.linkage(1 - np.nan_to_num(r[np.triu_indices(len(r), 1)]), "average")
    order, size = hierarchy.leaves_list(joins), len(rows)
    tree = Tree(joins[:, :2].astype(np.int64), joins[:, 2])
    x, height = branch_lines(tree, np.argsort(order), hang=2)
    foot, reach = 0.6 + 0.04 * size, 0.22 * size
    cells = image(r[np.ix_(order, order)], "Correlation r", cmap=DIVERGING, clim=(-1, 1))
    place, fill = np.arange(size), np.array(colors)[order]
    band = hv.Rectangles(
        (place - 0.5, 0 * place + 0.55, place + 0.5, 0 * place + foot, fill),
        ["column", "row", "x1", "y1"],
        "fill",
    )
    branches = (x, foot + reach * height.clip(min=0) / max(tree.height.max(), 1e-9))
    ordered = np.array(names)[order]
    return styled(
        cells
        * band.opts(color="fill", line_color=GREY, line_width=0.3)
        * hv.Curve(branches, "column", "row").opts(color=INK, line_width=1),
        "Eigengene network",
        note="The tree is by average linkage on 1 − r.",
        xlabel="",
        ylabel="",
        min_height=220 + 16 * size,
        **named_axes(ordered, ordered) | {"ylim": (0.5 - size, foot + 1.03 * reach)},
    )
