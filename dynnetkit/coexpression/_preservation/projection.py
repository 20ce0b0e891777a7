"""Eigengenes of known modules in samples that had no part in finding them."""

import numpy as np
import xarray as xr

from dynnetkit.coexpression._shared_genes import values_like
from dynnetkit.coexpression._wgcna.eigengenes import eigengene, impute
from dynnetkit.coexpression._wgcna.labels import Labels, labels_of, members, module_coords
from dynnetkit.coexpression._wgcna.usable_genes import network_values
from dynnetkit.core.course_results import by_array
from dynnetkit.core.data import annotations, select
from dynnetkit.core.errors import InputError, check_choice, count, some
from dynnetkit.core.results import finish, parameters
from dynnetkit.core.stats.scaling import mean_and_sd, scaled, unit_vectors

_LEAST_COVERAGE = 0.5
_FARTHEST_USUAL_Z = 3


def project_eigengenes(
    result: Labels, expr: xr.DataArray, new: xr.DataArray, *, scale: str = "reference"
) -> xr.Dataset:
    """Compute the eigengenes of known modules in new samples.

    Each gene keeps its loading w on the eigengene. A sample's score is the least-squares fit Σ w z
    / Σ w² over the genes that it has, where z is the standardised expression.

    Parameters
    ----------
    result : xarray.Dataset or xarray.DataArray
        The modules.
    expr : xarray.DataArray
        The data in which the modules were found.
    new : xarray.DataArray
        The new samples, with dims ``(gene, sample)``.
    scale : {"reference", "own"}, default "reference"
        Standardise with the means and SDs of ``expr``, which works for a single sample, or with
        those of ``new``, as another platform or batch needs.

    Returns
    -------
    xarray.Dataset
        A result that ``module_traits`` and ``eigengene_survival`` take.

        - ``eigengene(module, sample)``: the new samples' scores.
        - ``coverage(module)``: the share of the squared loadings for which ``new`` has the genes.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.coexpression.project_eigengenes(result, expr, expr[:, :2]).eigengene.shape
    (3, 2)
    """
    check_choice("scale", scale, ("reference", "own"))
    modules, new = members(labels_of(result)), network_values(new)
    if scale == "own" and new.sizes["sample"] < 3:
        raise InputError(
            'scale="own" needs at least 3 new samples to estimate each gene\'s spread.'
        )
    known = select(network_values(expr), result, "gene")
    if isinstance(result, xr.Dataset) and "eigengene" in result:
        known = select(known, by_array(result)["eigengene"].dropna("sample"), "sample")
    values, cautions = values_like(known, new)

    scores = np.full((len(modules), new.sizes["sample"]), np.nan)
    coverage, distance = np.zeros((2, len(modules)))
    for row, genes in enumerate(modules.values()):
        filled = impute(known.values[genes])
        loading = unit_vectors(filled) @ eigengene(filled)[0]
        z = scaled(values[genes], *mean_and_sd(values[genes] if scale == "own" else filled))
        weight = loading**2 @ ~np.isnan(z)
        fit = loading @ np.nan_to_num(z) / np.where(weight > 0, weight, np.nan)
        # An eigengene has unit length over the reference samples, not unit variance.
        scores[row] = fit / np.sqrt(known.sizes["sample"] - 1)
        coverage[row] = weight.max() / (loading @ loading or 1)
        distance[row] = np.median(np.abs(np.nan_to_num(z)))

    variables = {"eigengene": (("module", "sample"), scores), "coverage": ("module", coverage)}
    coords = module_coords(np.array(list(modules), np.int64))
    table = xr.Dataset(variables, annotations(new, "sample", avoid=variables | coords) | coords)
    if len(thin := table["module_color"].values[coverage < _LEAST_COVERAGE]):
        cautions.append(f"The new data lack most of the genes of {some(thin)}.")
    if (distance > _FARTHEST_USUAL_Z).any():
        cautions.append(
            "The new values lie far outside those of the reference. If they come from another "
            'platform or batch, use scale="own".'
        )
    return finish(
        table,
        "coexpression.project_eigengenes",
        data=new,
        parameters=parameters(result) | {"scale": scale},
        finding=f"Eigengenes of {count(len(modules), 'module')} in "
        f"{count(new.sizes['sample'], 'new sample')}.",
        cautions=cautions,
    )
