"""The figure of an enrichment test."""

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import check_number, count
from dynnetkit.core.main_table import names_along
from dynnetkit.core.results import check_result
from dynnetkit.core.stats.significance import FDR
from dynnetkit.plot._heatmap import COLOR_BAR, NO_TICK, named_axes
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import BLUE, GREY, INK, LIGHT, Figure, shorten, styled

_TITLES = {True: "Enriched gene sets{}", False: "The closest gene sets{}: none is enriched"}


def enrichment(result: xr.Dataset, *, top: int | None = None, fdr: float = 0.05) -> Figure:
    """Plot the most enriched gene sets: as bars for one list, and as a dot plot for all modules.

    Sets that pass the FDR are in colour, and the best of the others are grey. Of sets with nearly
    the same genes, only the best is shown.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.enrich``.
    top : int, optional
        The most sets to show. By default 12 for one list, and 30 for several.
    fdr : float, default 0.05
        The FDR that a set must pass.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> sets = dnk.simulate.module_gene_sets(expr)
    >>> result = dnk.enrich(expr.gene[expr.planted == 1], sets, background=expr)
    >>> figure = dnk.plot.enrichment(result)
    """
    check_result(result, "enrich")
    check_number("fdr", fdr, 1e-300, 1)
    if top is not None:
        check_number("top", top, 1, whole=True)
    is_listed = (result["shown"] if "shown" in result else result["hits"] > 0).values
    passes = result["fdr"].values <= fdr
    if "enriched" in result:
        # Subnetworks are only described: their FDR is small, and yet nothing is enriched.
        passes &= result["enriched"].values | (result["fdr"].values > FDR)
    names = result.get("set_name", result["gene_set"]).values
    if "module" in result.dims:
        return _dots(result, names, is_listed, passes, top or 30, fdr)
    order = np.argsort(result["p_value"].values, kind="stable")
    best = order[is_listed[order]][: top or 12]
    y, length, line = -np.arange(len(best)), _strength(result)[best], -np.log10(fdr)
    hits, fill = result["hits"].values[best], np.where(passes[best], BLUE, LIGHT)
    bars = hv.Rectangles(
        (0 * length, y - 0.35, length, y + 0.35, fill, names[best], hits),
        vdims=["fill", "Set", "Hits"],
    )
    sizes = zip(y.tolist(), names[best], hits, result["set_size"].values[best], strict=True)
    family = " and all modules" if "module" in result.coords else ""
    merged = int((passes & ~is_listed).sum())
    alike = (
        f" Left out: {count(merged, 'enriched set')} with much the same genes." if merged else ""
    )
    owner = f" in {result['module_color'].item()}" if "module_color" in result.coords else ""
    return styled(
        bars.opts(color="fill", line_alpha=0, hover_tooltips=["Set", "Hits"])
        * hv.VLine(line).opts(color=GREY, line_dash="dashed", line_width=1),
        _TITLES[bool(passes.any())].format(owner),
        note=f"The best {count(len(best), 'set')}, with hits / size. Dashed: FDR = {fdr:g} over "
        f"{count(len(names), 'set')}{family}.{alike}",
        xlabel="−log₁₀ FDR",
        ylabel="",
        yticks=[(at, f"{_whole(name)} ({k}/{n})") for at, name, k, n in sizes] or [NO_TICK],
        xlim=(0, 1.05 * np.nanmax(length, initial=2 * line or 1)),
        ylim=(0.4 - max(len(best), 6), 0.6),
        min_height=max(110 + 25 * len(best), 260),
    )


def _strength(result: xr.Dataset) -> np.ndarray:
    return -np.log10(result["fdr"].values.clip(min=1e-300))


def _whole(name: str) -> str:
    return shorten(name, 200)


def _dots(
    result: xr.Dataset,
    names: np.ndarray,
    is_listed: np.ndarray,
    passes: np.ndarray,
    top: int,
    fdr: float,
) -> Figure:
    """Every module's best set is chosen first, then every module's second best, and so on."""
    p, modules = result["p_value"].values, names_along(result, "module")
    rows, columns = np.nonzero(is_listed & passes if passes.any() else is_listed)
    terms = pd.DataFrame({"module": rows, "set": columns, "p": p[rows, columns]})
    terms["rank"] = terms.groupby("module")["p"].rank(method="first")
    terms = terms.sort_values(["rank", "p"]).drop_duplicates("set").head(top)
    sets = terms.sort_values(["module", "p"])["set"].to_numpy()
    shown = np.flatnonzero((passes if passes.any() else is_listed)[:, sets].any(axis=1))
    x, row = np.nonzero((passes | is_listed)[np.ix_(shown, sets)])
    cells, columns = (shown[x], sets[row]), np.array(modules, str)[shown]
    hits, strength = result["hits"].values[cells], _strength(result)[cells]
    most = int(hits.max(initial=1))

    def size(genes: np.ndarray | int) -> np.ndarray:
        return 4 + 11 * np.sqrt(genes / most)

    about = ["Module", "Set", "Hits", "FDR"]
    tips = columns[x], names[sets[row]], hits, result["fdr"].values[cells]
    shade = np.where(passes[cells], strength, np.nan)
    dots = hv.Points((x, -row, shade, size(hits), *tips), ["x", "y"], ["shade", "size", *about])
    line = -np.log10(fdr)
    key = [
        Mark(count(genes, "gene"), "#FFFFFF", size=float(size(genes)))
        for genes in sorted({max(most // 10, 1), max(most // 3, 1), most})
    ]
    note = "The closest sets of each are shown."
    if passes.any():
        note = (
            f"In colour: FDR ≤ {fdr:g} over {count(len(names), 'set')} in "
            f"{count(len(modules), 'module')}. "
            f"The best {len(sets)} of {passes.any(axis=0).sum():,} enriched sets are shown, "
            f"with the {count(len(shown), 'module')} enriched in them."
        )
    rows_named = [(-i, _whole(name)) for i, name in enumerate(names[sets])] or [NO_TICK]
    return styled(
        dots.opts(
            color="shade",
            cmap="viridis_r",
            clim=(line, np.nanmax(shade, initial=line + 1)),
            clipping_colors={"NaN": LIGHT},
            colorbar=bool(passes.any()),
            colorbar_opts=COLOR_BAR,
            clabel="−log₁₀ FDR",
            size="size",
            line_color=INK,
            line_width=0.4,
            hover_tooltips=about,
        ),
        _TITLES[bool(passes.any())].format(""),
        note=note,
        key=[*key, Mark("Not enriched", LIGHT)] if np.isnan(shade).any() else key,
        xlabel="",
        ylabel="",
        show_grid=True,
        min_height=max(170 + 22 * len(sets), 260),
        **named_axes(names[sets], columns) | {"yticks": rows_named},
    )
