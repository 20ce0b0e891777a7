"""Single cells: speed and recovery at 50,000 cells, and false links on real cells.

python benchmarks/cells.py [speed] [unaggregated] [donors]   (donors needs DYNNETKIT_DATA)
"""

import os
import resource
from pathlib import Path

import numpy as np
import xarray as xr
from sklearn.metrics import adjusted_rand_score
from timing import row, run_parts, timed

import dynnetkit as dnk

co = dnk.coexpression


def simulated():
    return dnk.simulate.cells(50_000, 20_000, modules=10, module_size=100, donors=10, depth=2500)


def recovery(adata, result):
    """Genes that were filtered out count as unassigned."""
    labels = result.label.reindex(gene=adata.var_names.to_numpy(str), fill_value=0)
    return f"{adjusted_rand_score(adata.var['planted'], labels):.2f}"


def speed():
    adata = simulated()
    expr, summing, _ = timed(dnk.cells.metacells, adata)
    result, finding, _ = timed(co.modules, expr)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    row("Metacells", "Modules", "Peak memory", "Adjusted Rand index", "Finding")
    row(
        f"{summing:.1f} s",
        f"{finding:.1f} s",
        f"{peak:.1f} GB",
        recovery(adata, result),
        result.finding,
    )


def unaggregated():
    """The same cells one by one, on the 1,000 planted genes and 1,000 others so that they fit."""
    adata = simulated()
    is_planted = adata.var["planted"].to_numpy() > 0
    genes = is_planted | (np.cumsum(~is_planted) <= 1000)
    values = np.log1p(adata.X[:, genes].toarray() / np.asarray(adata.X.sum(axis=1)) * 2500).T
    expr = xr.DataArray(values, {"gene": adata.var_names[genes].to_numpy(str)}, ("gene", "sample"))
    result = co.modules(dnk.set_design(expr, scale="log"))
    row("Single cells", recovery(adata, result), result.finding)


def donors():
    """How often a label that is random for each donor is linked to any module."""
    folder = Path(os.environ["DYNNETKIT_DATA"], "sc_pbmc_kang")
    adata = dnk.cells.read([folder / "10x_ctrl", folder / "10x_stim"])
    result = co.modules(dnk.cells.metacells(adata))
    names, donor = np.unique(result.donor, return_inverse=True)
    linked = []
    for seed in range(200):
        label = np.random.default_rng(seed).permutation(np.resize(["a", "b"], len(names)))[donor]
        tests = co.module_traits(result.assign_coords(random=("sample", label)), "random")
        linked.append(bool((tests.fdr <= 0.05).any()))
    row("Random labels linked", f"{np.mean(linked):.1%}")


if __name__ == "__main__":
    run_parts(speed, unaggregated, donors)
