"""Figures of module–trait relationships, gene significance and survival."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.coexpression._traits.association import effect_of, trait_test
from dynnetkit.coexpression._traits.survival import eigengene_survival
from dynnetkit.coexpression._wgcna.colors import color_values
from dynnetkit.coexpression._wgcna.labels import module_label
from dynnetkit.coexpression._wgcna.module_summary import standard_eigengenes
from dynnetkit.core.errors import check_choice
from dynnetkit.core.results import check_result, parameters
from dynnetkit.core.stats.significance import FDR
from dynnetkit.core.stats.survival import Survival
from dynnetkit.plot._coexpression.marks import (
    NO_MODULE,
    XY,
    blank,
    gene_points,
    guide,
    module_axis,
    module_bars,
    top_of,
)
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._style import (
    BLUE,
    DIVERGING,
    GREY,
    INK,
    LIGHT,
    VERMILION,
    Figure,
    shorten,
    styled,
)

_MOST_NUMBERED_TRAITS = 10


def module_traits(table: xr.Dataset) -> Figure:
    """Plot the module–trait relationships as a heatmap. Cells that pass the FDR are marked.

    A survival trait shows hazard ratios (HR), in red where the hazard rises with the eigengene.

    Parameters
    ----------
    table : xarray.Dataset
        A result of ``dnk.coexpression.module_traits``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.module_traits(dnk.coexpression.module_traits(result))
    """
    check_result(table, "coexpression.module_traits")
    modules, traits = table["module_color"].values, table["trait"].values
    r, fdr = table["correlation"].values, table["fdr"].values
    ratio = table.get("hazard_ratio", np.nan * table["correlation"]).values
    is_ratio = ~np.isnan(ratio)
    effect = np.where(is_ratio, np.char.mod("HR %.2f", ratio), np.char.mod("%.2f", r))
    # (HR - 1) / (HR + 1) puts a ratio and its inverse at opposite places between -1 and 1.
    r = np.where(is_ratio, (ratio - 1) / (ratio + 1), r)
    cells = image(r, "Correlation", cmap=DIVERGING, clim=(-1, 1))
    rows, columns = np.indices(r.shape).reshape(2, -1)

    numbered = len(traits) <= _MOST_NUMBERED_TRAITS
    text = np.where(fdr <= FDR, effect if numbered else "•", "").ravel()
    ink = np.where(np.abs(r) > 0.6, "#FFFFFF", INK).ravel()
    marks = hv.Labels((columns, -rows, text, ink), cells.kdims, ["text", "ink"])
    tips = hv.Points(
        (columns, -rows, modules[rows], traits[columns], effect.ravel(), fdr.ravel()),
        cells.kdims,
        ["Module", "Trait", "Effect", "FDR"],
    )
    key = hv.Points(
        (
            np.full(len(modules), -0.85),
            -np.arange(len(modules)),
            color_values(table["module"].values),
        ),
        cells.kdims,
        "color",
    )
    axes = named_axes(modules, traits)
    return styled(
        cells
        * marks.opts(text_color="ink", text_font_size="9pt")
        * tips.opts(alpha=0, size=14, hover_tooltips=["Module", "Trait", "Effect", "FDR"])
        * key.opts(color="color", line_color=GREY, marker="square", size=10),
        f"Modules and traits (marked: FDR ≤ {FDR:g} over all {np.isfinite(fdr).sum():,} cells)"
        if r.size
        else "No modules and traits to compare",
        xlabel="",
        ylabel="",
        **axes | {"xlim": (-1.25, axes["xlim"][1])},
    )


def eigengene_by_trait(result: xr.Dataset, module: int | str, trait: str) -> Figure:
    """Plot a trait against a module's eigengene or, for survival, Kaplan–Meier curves.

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
    eigengenes = standard_eigengenes(result)
    tested, _ = trait_test(result, trait)
    name, values = tested.name, tested.trait
    if isinstance(values, Survival):
        return kaplan_meier(eigengene_survival(result, module, name))
    row = result.get_index("module").get_loc(module_label(result, module))
    color, test = result["module_color"].values[row], tested.of(eigengenes[[row]])
    points = hv.Points((eigengenes[row], values, result["sample"].values), XY, "Sample")
    return styled(
        points.opts(color=BLUE, size=5, alpha=0.7, hover_tooltips=["Sample"]),
        f"{color.capitalize()}: {effect_of(test)}",
        xlabel="Eigengene (z-score)",
        ylabel=shorten(name),
    )


def kaplan_meier(curves: xr.Dataset) -> Figure:
    """Plot Kaplan–Meier curves with 95% bands. Crosses mark censored samples.

    Parameters
    ----------
    curves : xarray.Dataset
        A result of ``eigengene_survival``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3, survival=True)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.kaplan_meier(dnk.coexpression.eigengene_survival(result, "blue"))
    """
    check_result(curves, "coexpression.eigengene_survival")
    layers = []
    for half, color in (("low", BLUE), ("high", VERMILION)):
        one = curves.sel(half=half).isel(time=curves["at_risk"].sel(half=half).values > 0)
        time, level = one["time"].values, one["surviving"].values
        # Each level lasts from its own time to the next.
        x = np.repeat(time, 2)
        y, low, high = (
            np.append(1, np.repeat(np.nan_to_num(one[name].values), 2))[: len(x)]
            for name in ("surviving", "low", "high")
        )
        censored = one["censored"].values > 0
        layers += [
            hv.Area((x, low, high), "x", ["y", "y1"]).opts(color=color, alpha=0.12, line_alpha=0),
            hv.Curve((x, y), *XY, label=f"{half.capitalize()} eigengene").opts(color=color),
            hv.Scatter((time[censored], level[censored]), *XY).opts(
                color=color, marker="+", size=7
            ),
        ]
    ratio, lowest, highest = (curves[f"hazard_{end}"].item() for end in ("ratio", "low", "high"))
    options = parameters(curves)
    return styled(
        hv.Overlay(layers),
        f"{options['module'].capitalize()}: HR {ratio:.2f} ({lowest:.2f}–{highest:.2f}) per SD",
        xlabel=f"Time ({shorten(options['trait'])})",
        ylabel="Share without the event",
        legend_position="top_right",
        legend_opts={"background_fill_alpha": 0.5, "padding": 3, "margin": 3, "spacing": 0},
        ylim=(0, 1.03),
    )


def module_significance(table: xr.Dataset) -> Figure:
    """Plot each module's mean gene significance. A star marks those that pass the FDR.

    Parameters
    ----------
    table : xarray.Dataset
        A result of ``dnk.coexpression.module_significance``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> table = dnk.coexpression.module_significance(result, expr, "weight")
    >>> figure = dnk.plot.module_significance(table)
    """
    check_result(table, "coexpression.module_significance")
    mean, fdr, options = table["mean_significance"].values, table["fdr"].values, parameters(table)
    passing = np.flatnonzero(fdr <= FDR)
    stars = hv.Scatter((passing, mean[passing] + 0.05 * mean.max(initial=0)), *XY)
    return styled(
        module_bars(table, mean, {"Mean": mean, "FDR": fdr})
        * stars.opts(marker="star", color=INK, size=7),
        f"Module significance (★ FDR ≤ {FDR:g} over modules)" if len(mean) else NO_MODULE,
        ylabel=f"Mean {options['measure']}, {shorten(options['trait'], 14)}",
        ylim=(0, top_of(mean, 0.1)),
        **module_axis(table),
    )


def significance_by_connectivity(table: xr.Dataset, module: int | str | None = None) -> Figure:
    """Plot gene significance against intramodular connectivity, for one module's genes.

    Parameters
    ----------
    table : xarray.Dataset
        A result of ``dnk.coexpression.module_significance``.
    module : int or str, optional
        A module's label or colour. By default, the most significant module.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> table = dnk.coexpression.module_significance(result, expr, "weight")
    >>> figure = dnk.plot.significance_by_connectivity(table)
    """
    check_result(table, "coexpression.module_significance")
    if table.sizes["module"] == 0:
        return blank(NO_MODULE)
    if module is None:
        module = int(table["mean_significance"].to_series().idxmax())
    label, options = module_label(table, module), parameters(table)
    one = table.sel(module=label).isel(gene=table["label"].values == label)
    return styled(
        gene_points(one, one["k_within"].values, one["significance"].values, size=5),
        f"Hubs of {one['module_color'].item()}: Spearman {one['hub_correlation'].item():.2f}",
        xlabel="Intramodular connectivity",
        ylabel=f"{options['measure']}, {shorten(options['trait'], 18)}",
    )


def screening_rates(screen: xr.Dataset) -> Figure:
    """Plot the share of each screening strategy's genes that validated, beside all genes.

    Parameters
    ----------
    screen : xarray.Dataset
        A result of ``screen_hubs``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.screening_rates(dnk.coexpression.screen_hubs(result, expr, "weight"))
    """
    check_result(screen, "coexpression.screen_hubs")
    rates = 100 * np.append(screen["validation_rate"].values, screen["background_rate"].item())
    x, heights = np.arange(3), np.nan_to_num(rates)
    bars = hv.Rectangles(
        (x - 0.35, 0 * x, x + 0.35, heights, [VERMILION, BLUE, LIGHT]), [*XY, "x1", "y1"], "fill"
    )
    text = ["none chosen" if np.isnan(rate) else f"{rate:.0f}%" for rate in rates]
    labels = hv.Labels((x, heights + 5, text), XY, "text")
    return styled(
        bars.opts(color="fill", line_alpha=0) * labels.opts(text_font_size="9pt", text_color=INK),
        f"Validation of {int(screen['chosen'][0].sum())} genes by each strategy",
        xlabel="",
        ylabel="Validated (%)",
        xticks=list(enumerate(["Hubs", "By p-value", "All genes"])),
        xlim=(-0.6, 2.6),
        ylim=(0, 112),
    )


def signal_robustness(sweep: xr.Dataset, thresholding: str = "soft") -> Figure:
    """Plot the correlation of connectivity and gene significance at each threshold.

    Parameters
    ----------
    sweep : xarray.Dataset
        A result of ``robustness``.
    thresholding : {"soft", "hard"}, default "soft"
        Which thresholds to show. Both figures share one scale.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.signal_robustness(dnk.coexpression.robustness(result, expr, "weight"))
    """
    check_result(sweep, "coexpression.robustness")
    check_choice("thresholding", thresholding, ("soft", "hard"))
    signal = sweep[f"{thresholding}_signal"]
    points = signal[signal.dims[0]].values, signal.values
    both = np.nan_to_num(np.append(sweep["soft_signal"], sweep["hard_signal"]))
    return styled(
        hv.Curve(points, *XY).opts(color=BLUE, padding=0.05)
        * hv.Scatter(points, *XY).opts(color=BLUE, size=4, padding=0.05)
        * guide(0),
        f"Signal in {parameters(sweep)['module']}, {thresholding} thresholds",
        xlabel="Power" if thresholding == "soft" else "Hard threshold",
        ylabel="Spearman of k and significance",
        ylim=(min(both.min(), 0) - 0.05, max(both.max(), 0) + 0.05),
    )
