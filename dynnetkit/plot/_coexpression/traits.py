"""Figures of module–trait relationships and gene significance."""

from collections.abc import Sequence

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.labels import module_label
from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_choice, count, some
from dynnetkit.core.results import check_result, parameters
from dynnetkit.core.stats.significance import FDR
from dynnetkit.plot._coexpression.marks import (
    NO_MODULE,
    XY,
    blank,
    gene_points,
    guide,
    module_axis,
    module_bars,
    module_swatches,
    top_of,
)
from dynnetkit.plot._fitting import SECOND_LINE_KEY
from dynnetkit.plot._heatmap import cell_texts, image, named_axes, pale
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import (
    BLUE,
    DIVERGING,
    INK,
    LIGHT,
    VERMILION,
    Figure,
    p_text,
    point_names,
    shorten,
    styled,
)

_CORRELATIONS, _HAZARDS = pale(DIVERGING), pale("PuOr_r", 0.22, 0.78)


def module_traits(table: xr.Dataset, *, traits: str | Sequence[str] | None = None) -> Figure:
    """Plot the module–trait relationships as a heatmap, with r and p in each cell.

    A star marks the cells that pass the FDR. A survival trait shows hazard ratios (HR), on a colour
    scale of their own. Where the cells are too small, the p-values are left out, and then r.

    Parameters
    ----------
    table : xarray.Dataset
        A result of ``dnk.coexpression.module_traits``.
    traits : str or list of str, optional
        The traits to show, in this order. The FDR still covers all that were tested.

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
    tests, tested = int(np.isfinite(table["fdr"].values).sum()), table["trait"].values.tolist()
    if traits is not None:
        table = table.isel(trait=_columns(tested, [traits] if isinstance(traits, str) else traits))
    modules, names = table["module_color"].values, table["trait"].values
    r, p, fdr = (table[name].values for name in ("correlation", "p_value", "fdr"))
    ratio = table.get("hazard_ratio", np.nan * table["correlation"]).values
    is_ratio = ~np.isnan(ratio)
    figure = image(np.where(is_ratio, np.nan, r), "Correlation r", cmap=_CORRELATIONS, clim=(-1, 1))
    key = []
    if is_ratio.any():
        doublings = np.log2(ratio)
        reach = float(np.clip(np.ceil(np.nanmax(np.abs(doublings))), 1, 4))
        ticks = [(step, f"{2**step:.2g}") for step in (-reach, 0.0, reach)]
        scale: dict = {"cmap": _HAZARDS, "clim": (-reach, reach), "cticks": ticks}
        hazards = image(doublings, "Hazard ratio per SD", dimension="hazard", **scale)
        if np.isnan(r[~is_ratio]).all():
            figure = hazards
        else:  # a figure has one colour bar, so this scale goes into the key
            figure *= hazards.opts(colorbar=False)
            for step in np.linspace(-1, 1, 5).tolist():
                color = _HAZARDS[round((step + 1) / 2 * (len(_HAZARDS) - 1))]
                key.append(Mark(f"HR {2 ** (step * reach):.2g}", color, "square"))
    effect = np.where(is_ratio, np.char.mod("HR %.2f", ratio), np.char.mod("%.2f", r.round(2) + 0))
    text = [
        "" if np.isnan(chance) else f"{size}{'*' if passes else ''}\n({p_text(chance, 1)})"
        for size, passes, chance in zip(effect.flat, (fdr <= FDR).flat, p.flat, strict=True)
    ]
    rows, columns = np.indices(r.shape).reshape(2, -1)
    about = ["Module", "Trait", "Effect", "p", "FDR"]
    tips = (modules[rows], names[columns], effect.ravel(), p.ravel(), fdr.ravel())
    swatches, left = module_swatches(table["module"].values, len(names))
    axes = named_axes(modules, names)
    part = f" {len(names)} of {len(tested)} traits are shown." if len(names) < len(tested) else ""
    return styled(
        figure
        * cell_texts(np.array(text, str).reshape(r.shape))
        * hv.Points((columns, -rows, *tips), ["column", "row"], about).opts(
            alpha=0, size=14, hover_tooltips=about
        )
        * swatches,
        "Module–trait relationships" if r.size else "No modules and traits to compare",
        note=f"{SECOND_LINE_KEY}* FDR ≤ {FDR:g} over all {tests:,} module–trait tests.{part}",
        key=key,
        xlabel="",
        ylabel="",
        min_height=max(150 + 25 * len(modules), 260),
        **axes | {"xlim": (left, axes["xlim"][1])},
    )


def _columns(tested: list[str], wanted: Sequence[str]) -> list[int]:
    """The places of the ``wanted`` traits. A category's name stands for all of its levels."""
    places = []
    for name in wanted:
        own = [i for i, trait in enumerate(tested) if name in (trait, trait.partition("=")[0])]
        if not own:
            raise InputError(f"{name!r} is not among the traits tested: {some(tested, 12)}.")
        places += own
    return list(dict.fromkeys(places))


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
        f"Module significance for {shorten(options['trait'])}" if len(mean) else NO_MODULE,
        note=f"★ FDR ≤ {FDR:g} over {count(len(mean), 'module')}.",
        ylabel=f"Mean gene significance, {options['measure']}",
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
    k, significance = one["k_within"].values, one["significance"].values
    hubs = np.argsort(-k)[:5]
    return styled(
        gene_points(one, k, significance, size=5)
        * point_names(k[hubs], significance[hubs], gene_names(one)[hubs]),
        f"Hubs of {one['module_color'].item()}: Spearman {one['hub_correlation'].item():.2f}",
        xlabel="Intramodular connectivity",
        ylabel=f"Gene significance for {shorten(options['trait'])}, {options['measure']}",
        padding=0.1,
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
        yticks=[0, 25, 50, 75, 100],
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
        note="k is connectivity, and GS gene significance.",
        xlabel="Power" if thresholding == "soft" else "Hard threshold",
        ylabel="Spearman of k and GS",
        ylim=(min(both.min(), 0) - 0.05, max(both.max(), 0) + 0.05),
    )
