"""Published time courses, as (gene, sample, time) arrays, and the networks known behind some."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import InputError, check_choice, check_number
from dynnetkit.core.results import quietly
from dynnetkit.datasets._downloads import cited, fetch, local
from dynnetkit.io.expression import as_expression, read_expression
from dynnetkit.io.formats.r_data import only_frame
from dynnetkit.io.networks.formats import read_network
from dynnetkit.io.source import opened
from dynnetkit.io.timecourse import as_timecourse, read_timecourse
from dynnetkit.preprocess import log

_CANTONE = "Cantone et al. (2009) Cell 137:172"
_MARBACH = "Marbach et al. (2009) Journal of Computational Biology 16:229; (2010) PNAS 107:6286"
_IRMA_GENES = ["CBF1", "GAL4", "SWI5", "GAL80", "ASH1"]
_MUSCLE_GENES = {
    "CG2328": "eve",
    "CG4677": "lmd",
    "CG2956": "twi",
    "CG5596": "Mlc1",
    "CG1915": "sls",
    "CG17927": "Mhc",
    "CG5939": "Prm",
    "CG4376": "Actn",
    "CG7107": "up",
    "CG9155": "Myo61F",
    "CG18251": "Msp300",
}
_LIFE_STAGES = {"E": "embryo", "L": "larva", "M": "pupa", "A": "adult"}
_LYMPHOMA_STAGES = [
    "resting",
    "activated",
    "lymphoma_marginal",
    "lymphoma_transitional",
    "lymphoma_aggressive",
]


def irma(experiment: str = "both") -> xr.DataArray:
    """Five genes of a synthetic yeast network, switched "on" (15 points), "off" (20) or "both".

    ``time`` counts the points, as the two experiments are spaced differently. Each one's first
    point, taken while the cells were washed, is left out.
    """
    check_choice("experiment", experiment, ("both", "on", "off"))
    frames = [
        pd.DataFrame(_matlab(f"irma/data_{name}_original.mat").T, columns=_IRMA_GENES)
        .assign(time=lambda frame: frame.index, series=f"switch {name}")
        .iloc[1:]
        for name in (("on", "off") if experiment == "both" else (experiment,))
    ]
    course = as_timecourse(as_expression(pd.concat(frames, ignore_index=True), "columns"))
    return cited(course.drop_vars("array"), "IRMA, a synthetic yeast network", _CANTONE)


def irma_network() -> nx.DiGraph:
    """The eight edges that were built into IRMA."""
    graph = nx.DiGraph(citation=_CANTONE)
    graph.add_nodes_from(_IRMA_GENES)
    edges = np.argwhere(_matlab("irma/TRUE.mat"))
    graph.add_edges_from((_IRMA_GENES[a], _IRMA_GENES[b]) for a, b in edges)
    return graph


def _matlab(name: str) -> np.ndarray:
    from scipy.io import loadmat  # slow to import

    return next(value for key, value in loadmat(fetch(name)).items() if not key.startswith("__"))


@quietly()
def drosophila(genes: str = "muscle") -> xr.DataArray:
    """The fly's life in 66 points, for 11 "muscle" genes or "all" 4,028, as log ratios.

    ``time`` counts the points from fertilisation; ``stage`` is each one's own name, and
    ``life_stage`` is embryo, larva, pupa or adult.
    """
    check_choice("genes", genes, ("muscle", "all"))
    with opened(fetch("drosophila/drosophila.rda")) as source:
        frame = only_frame(source).iloc[:, 1:]
    if genes == "muscle":
        frame = frame.loc[list(_MUSCLE_GENES)].rename(index=_MUSCLE_GENES)
    frame.index = [f"unnamed {n}" if g == "none" else g for n, g in enumerate(frame.index, start=1)]
    names = frame.columns.to_numpy(str)
    course = as_timecourse(as_expression(frame).assign_coords(time=("sample", np.arange(66) + 1)))
    life_stages = [_LIFE_STAGES[name[0]] for name in names]
    return cited(
        course.assign_coords(stage=("time", names), life_stage=("time", life_stages), paired=True)
        .assign_coords(sample=["flies"])
        .drop_vars("array"),
        "Life cycle of Drosophila",
        "Arbeitman et al. (2002) Science 297:2270",
    )


@quietly()
def tcell(replicates: int = 34) -> xr.DataArray:
    """58 genes at 10 times after T cells were activated, in an experiment of 34 or of 10 series."""
    check_choice("replicates", replicates, (34, 10))
    file = fetch("tcell/tcell.rda")
    course = read_timecourse(file, subject="replicate", name=f"tcell.{replicates}")
    return cited(
        _in_hours(course).drop_vars("array"),
        "T-cell activation",
        "Rangel et al. (2004) Bioinformatics 20:1361",
    )


@quietly()
def lymphoma() -> xr.DataArray:
    """22,690 probes in mouse B cells at five stages from resting to aggressive lymphoma (log₂)."""
    expr = read_expression(
        fetch("gse6136/GSE6136_matrix.RData"), fetch("gse6136/GSE6136_cli.RData")
    )
    expr = log(expr.drop_vars(set(expr.coords) - {"gene", "sample", "cell-type", "genotype"}))
    return cited(
        as_timecourse(expr, "cell-type", stages=_LYMPHOMA_STAGES),
        "Stages of B-cell lymphoma",
        "Lenburg et al. (2007) Journal of Biological Chemistry 282:4803; GEO GSE6136",
    )


@quietly()
def influenza() -> xr.DataArray:
    """500 genes in mouse lungs at 14 times: three mice each in mock, California and Kawasaki."""
    expr = read_expression(fetch("flu_mouse_shoemaker/exampleData.rda"))
    arms = {"M": "mock", "C": "California", "K": "Kawasaki"}
    expr = expr.assign_coords(Group=("sample", [arms[arm] for arm in expr["Group"].values]))
    return cited(
        _in_hours(as_timecourse(expr.drop_vars("Replicate"), "Timepoint", group="Group")),
        "Influenza in mice",
        "Shoemaker et al. (2015) PLoS Pathogens 11:e1004856",
    )


@quietly()
def endotoxin() -> xr.DataArray:
    """500 unnamed genes in the blood of eight people, control or endotoxin, followed for 24 h."""
    course = read_timecourse(fetch("endotoxin/endotoxin.rda"), subject="ind", group="class")
    return cited(
        _in_hours(course).drop_vars("array"),
        "Endotoxin in people",
        "Calvano et al. (2005) Nature 437:1032",
    )


def _in_hours(course: xr.DataArray) -> xr.DataArray:
    return course.assign_coords(time=("time", course["time"].values, {"units": "h"}))


def dream4(size: int = 10, number: int = 1) -> xr.DataArray:
    """Series simulated from a DREAM4 network of 10 or 100 genes. These are never downloaded."""
    course = read_timecourse(_dream4_file(size, number, "timeseries.tsv")).drop_vars("array")
    return cited(course, f"DREAM4 network {number} of {size} genes (simulated)", _MARBACH)


def dream4_network(size: int = 10, number: int = 1) -> nx.DiGraph:
    """The network behind ``dream4``."""
    graph = read_network(_dream4_file(size, number, "goldStandard.tsv"), directed=True)
    return nx.DiGraph(graph, citation=_MARBACH)


def _dream4_file(size: int, number: int, file: str) -> Path:
    check_choice("size", size, (10, 100))
    check_number("number", number, 1, 5, whole=True)
    name = f"dream4/insilico_size{size}_{number}/{file}"
    if found := local(name):
        return found
    raise InputError(
        f"DREAM4 is not downloaded for you. Take {file} from the Bioconductor package DREAM4, and "
        f"save it as {name} in a folder named by DYNNETKIT_DATA."
    )
