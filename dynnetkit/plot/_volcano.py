"""The figure of a test of differential expression."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import check_choice, check_number, count
from dynnetkit.core.results import check_result, parameters
from dynnetkit.core.stats.significance import FDR
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import BLUE, VERMILION, Figure, point_names, shorten, styled

_UNCHANGED = "#B0BEC5"


def volcano(result: xr.Dataset, *, contrast: str | None = None, names: int = 12) -> Figure:
    """Plot each gene's p-value against its log fold change. Genes that pass the FDR are in colour.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.preprocess.differential``.
    contrast : str, optional
        With more than two groups, which of ``result.contrast`` to show. By default, the first.
    names : int, default 12
        How many of the genes that pass to name, by rising p-value.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> figure = dnk.plot.volcano(dnk.preprocess.differential(expr, "phenotype"))
    """
    check_result(result, "preprocess.differential")
    check_number("names", names, 0, 200, whole=True)
    title, own = result["difference"].attrs.get("contrast", "Differential expression"), ""
    if "contrast" in result.dims:
        choices = result["contrast"].values.tolist()
        check_choice("contrast", contrast or choices[0], choices)
        result = result.sel(contrast=contrast or choices[0])
    tests = np.isfinite(result["p_value"].values).sum()
    family = count(int(tests), "gene")
    if "contrast" in result.coords:
        title, own = result["contrast"].item(), "contrast_"
        family += " in all contrasts"
    change, p, fdr = (result[name].values for name in ("difference", f"{own}p_value", f"{own}fdr"))
    height, genes = -np.log10(p.clip(min=1e-300)), gene_names(result)
    up, down = ((fdr <= FDR) & (sign * change > 0) for sign in (1, -1))
    fill = np.select([up, down], [VERMILION, BLUE], _UNCHANGED)
    order = np.argsort(height, kind="stable")[: np.isfinite(height).sum()]
    named = order[(up | down)[order]][::-1][:names]
    points = hv.Points(
        tuple(column[order] for column in (change, height, genes, fdr, fill)),
        ["x", "y"],
        ["Gene", "FDR", "fill"],
    )
    reach = 1.12 * (np.abs(change[order]).max(initial=0) or 1)
    options = parameters(result)
    is_slope = "case" in options and options["case"] is None and not own
    return styled(
        points.opts(color="fill", size=4, alpha=0.7, line_alpha=0, hover_tooltips=["Gene", "FDR"])
        * point_names(change[named], height[named], genes[named]),
        shorten(title, 120),
        note=f"In colour: FDR ≤ {FDR:g} over {family}.",
        key=[
            Mark(f"Lower ({down.sum():,})", BLUE),
            Mark("Not significant", _UNCHANGED),
            Mark(f"Higher ({up.sum():,})", VERMILION),
        ],
        xlabel="log₂ fold change" + (f" per unit of {options['by']}" if is_slope else ""),
        ylabel="−log₁₀ p",
        xlim=(-reach, reach),
        ylim=(0, 1.1 * height[order].max(initial=2)),
    )
