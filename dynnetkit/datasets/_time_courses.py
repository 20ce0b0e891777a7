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
    """Load the time series of IRMA, a synthetic yeast network of five genes.

    Each experiment's first point, taken while the cells were washed, is left out.

    Parameters
    ----------
    experiment : {"both", "on", "off"}, default "both"
        Switching the network on (15 points), off (20 points), or both.

    Returns
    -------
    xarray.DataArray
        A time course. ``time`` counts the points, because the two experiments are spaced
        differently.

    References
    ----------
    Cantone I, et al. (2009). A yeast synthetic network for in vivo assessment of
    reverse-engineering and modeling approaches. Cell 137:172–181.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.irma().shape
    (5, 2, 20)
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
    """Load the true network of ``irma``.

    Returns
    -------
    networkx.DiGraph
        The eight edges that were built into it.

    References
    ----------
    Cantone I, et al. (2009). A yeast synthetic network for in vivo assessment of
    reverse-engineering and modeling approaches. Cell 137:172–181.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.irma_network().number_of_edges()
    8
    """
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
    """Load the life cycle of the fruit fly, in 66 time points.

    Parameters
    ----------
    genes : {"muscle", "all"}, default "muscle"
        The 11 genes of muscle development, or all 4,028.

    Returns
    -------
    xarray.DataArray
        A time course of log ratios. ``time`` counts the points from fertilisation, ``stage`` names
        each, and ``life_stage`` is embryo, larva, pupa or adult.

    References
    ----------
    Arbeitman MN, Furlong EEM, Imam F, et al. (2002). Gene expression during the life cycle of
    Drosophila melanogaster. Science 297:2270.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.drosophila().shape
    (11, 1, 66)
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
    """Load 58 genes at 10 times after the activation of T cells.

    Parameters
    ----------
    replicates : int, default 34
        The experiment with 34 series, or that with 10.

    Returns
    -------
    xarray.DataArray
        A time course, in hours.

    References
    ----------
    Rangel C, Angus J, Ghahramani Z, et al. (2004). Modeling T-cell activation using gene expression
    profiling and state-space models. Bioinformatics 20:1361–1372.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.tcell().shape
    (58, 34, 10)
    """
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
    """Load mouse B cells at five stages, from resting to aggressive lymphoma.

    Returns
    -------
    xarray.DataArray
        A time course of 22,690 probes (log₂), with each time's ``stage``.

    References
    ----------
    Lenburg ME, Sinha A, Faller DV, Denis GV (2007). Tumor-specific and proliferation-specific gene
    expression typifies murine transgenic B cell lymphomagenesis. J Biol Chem 282:4803–4811.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.lymphoma().sizes["time"]
    5
    """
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
    """Load 500 genes in the lungs of mice at 14 times after influenza infection.

    Returns
    -------
    xarray.DataArray
        A time course, in hours, with three mice at each time in each ``group``: mock, California
        and Kawasaki.

    References
    ----------
    Shoemaker JE, Fukuyama S, Eisfeld AJ, et al. (2015). An ultrasensitive mechanism regulates
    influenza virus-induced inflammation. PLoS Pathog 11:e1004856.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.influenza().shape
    (500, 9, 14)
    """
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
    """Load 500 unnamed genes in the blood of eight people, followed for 24 hours.

    Returns
    -------
    xarray.DataArray
        A time course, in hours. The ``group`` is control or endotoxin.

    References
    ----------
    Calvano SE, Xiao W, Richards DR, et al. (2005). A network-based analysis of systemic
    inflammation in humans. Nature 437:1032–1037.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.endotoxin().shape
    (500, 8, 6)
    """
    course = read_timecourse(fetch("endotoxin/endotoxin.rda"), subject="ind", group="class")
    return cited(
        _in_hours(course).drop_vars("array"),
        "Endotoxin in people",
        "Calvano et al. (2005) Nature 437:1032",
    )


@quietly()
def stem_cells() -> xr.DataArray:
    """Load qPCR of 96 genes in 929 human stem cells, in the first days of becoming heart muscle.

    These are the cells on the way to mesoderm, as chosen by Yang et al. for the R package BioTIP.

    Returns
    -------
    xarray.DataArray
        A time course of log₂ values, in days; 0 is undetected. Each sample is a cell, with other
        cells at each of the six times.

    References
    ----------
    Bargaje R, et al. (2017). Cell population structure prior to bifurcation predicts efficiency of
    directed differentiation in human induced pluripotent cells. PNAS 114:2271.

    Yang XH, et al. (2022). Nucleic Acids Res 50:e91.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.stem_cells().shape
    (96, 231, 6)
    """
    expr = read_expression(fetch("sc_hesc_bargaje/sce_hESC.RData"))
    expr = expr.reset_coords(drop=True).assign_coords(day=expr["CollectionTime"].variable)
    return cited(
        as_timecourse(expr, "day"),
        "Differentiating stem cells",
        "Bargaje et al. (2017) PNAS 114:2271",
    )


def _in_hours(course: xr.DataArray) -> xr.DataArray:
    return course.assign_coords(time=("time", course["time"].values, {"units": "h"}))


def dream4(size: int = 10, number: int = 1) -> xr.DataArray:
    """Load simulated time series of the DREAM4 network challenge.

    These are never downloaded. Put the files in the folder that ``DYNNETKIT_DATA`` names.

    Parameters
    ----------
    size : int, default 10
        The number of genes, 10 or 100.
    number : int, default 1
        Which of the five networks of that size.

    Returns
    -------
    xarray.DataArray
        A time course.

    References
    ----------
    Marbach D, Schaffter T, Mattiussi C, Floreano D (2009). Generating realistic in silico gene
    networks for performance assessment of reverse engineering methods. J Comput Biol 16:229–239.

    Marbach D, Prill RJ, Schaffter T, Mattiussi C, Floreano D, Stolovitzky G (2010). Revealing
    strengths and weaknesses of methods for gene network inference. PNAS 107:6286–6291.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.dream4().shape
    (10, 5, 21)
    """
    course = read_timecourse(_dream4_file(size, number, "timeseries.tsv")).drop_vars("array")
    return cited(course, f"DREAM4 network {number} of {size} genes (simulated)", _MARBACH)


def dream4_network(size: int = 10, number: int = 1) -> nx.DiGraph:
    """Load the true network of ``dream4``.

    Parameters
    ----------
    size : int, default 10
        The number of genes, 10 or 100.
    number : int, default 1
        Which of the five networks of that size.

    Returns
    -------
    networkx.DiGraph
        The gold standard.

    References
    ----------
    Marbach D, Schaffter T, Mattiussi C, Floreano D (2009). Generating realistic in silico gene
    networks for performance assessment of reverse engineering methods. J Comput Biol 16:229–239.

    Marbach D, Prill RJ, Schaffter T, Mattiussi C, Floreano D, Stolovitzky G (2010). Revealing
    strengths and weaknesses of methods for gene network inference. PNAS 107:6286–6291.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> len(dnk.datasets.dream4_network())
    10
    """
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
