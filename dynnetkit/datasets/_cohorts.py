"""Published expression data without a time axis, as (gene, sample) arrays."""

import networkx as nx
import xarray as xr

from dynnetkit.core.data import trait_names
from dynnetkit.core.design.facts import set_design
from dynnetkit.core.errors import check_choice
from dynnetkit.core.results import quietly
from dynnetkit.datasets._annotation import gene_sets
from dynnetkit.datasets._downloads import cache_folder, cited, fetch, local
from dynnetkit.datasets._geo_string import string_network
from dynnetkit.io.expression import read_expression
from dynnetkit.io.networks.formats import read_network

_HUMAN_EDGES = "string_human/string_v12_800_human_symbols.tsv"
_IDEKER = "Ideker et al. (2001) Science 292:929; Ideker et al. (2002) Bioinformatics 18:S233"


@quietly()
def liver(sex: str = "female") -> xr.DataArray:
    """Load the mouse liver data of the WGCNA tutorials: 3,600 genes, with symbols and traits.

    Parameters
    ----------
    sex : {"female", "male"}, default "female"
        The 134 females, without the outlier F2_221, or the 124 males.

    Returns
    -------
    xarray.DataArray
        Log ratios with dims ``(gene, sample)``.

    References
    ----------
    Ghazalpour A, Doss S, Zhang B, et al. (2006). Integrating genetic and network analysis to
    characterize genes related to mouse weight. PLoS Genet 2:e130.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.liver().shape
    (3600, 134)
    """
    check_choice("sex", sex, ("female", "male"))
    sheet = fetch("liver/ClinicalTraits.csv")
    expr = male = read_expression(fetch("liver/MaleLiver-Data.zip"), sheet)
    # The sheet's first columns identify the mice; the measurements start with their weight.
    traits = trait_names(male)
    traits = [t for t in traits[traits.index("weight_g") :] if t not in ("comments", "Note")]
    if sex == "female":
        female = read_expression(fetch("liver/FemaleLiver-01-dataInput.RData"), sheet)
        expr = female.assign_coords(symbol=male["symbol"].sel(gene=female["gene"].values).variable)
    return cited(
        expr.drop_vars(set(expr.coords) - {"gene", "sample", "symbol", *traits}),
        f"Livers of {sex} F2 mice",
        "Ghazalpour et al. (2006) PLoS Genetics 2:e130; Langfelder and Horvath (2008) "
        "BMC Bioinformatics 9:559",
    )


@quietly()
def yeast_cell_cycle() -> xr.DataArray:
    """Load 4,000 yeast genes on 44 cell-cycle arrays.

    Returns
    -------
    xarray.DataArray
        Log ratios with dims ``(gene, sample)``, and whether each gene is ``essential``.

    References
    ----------
    Spellman PT, Sherlock G, Zhang MQ, et al. (1998). Comprehensive identification of cell
    cycle-regulated genes of the yeast Saccharomyces cerevisiae by microarray hybridization. Mol
    Biol Cell 9:3273–3297.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.yeast_cell_cycle().shape
    (4000, 44)
    """
    expr = read_expression(fetch("yeast_cell_cycle/YEASTCellCycle.csv"))
    return cited(
        expr.assign_coords(essential=expr["essentiality"] == 1).drop_vars("essentiality"),
        "Yeast cell cycle",
        "Spellman et al. (1998) Molecular Biology of the Cell 9:3273",
    )


@quietly()
def leukemia(study: str = "armstrong") -> xr.DataArray:
    """Load a study of acute lymphoblastic (ALL) against acute myeloid (AML) leukemia.

    Parameters
    ----------
    study : {"armstrong", "golub", "golub_test"}, default "armstrong"
        Armstrong's has 48 samples, and symbols. Golub's has 38, and its test set 35, of which the
        first repeats one of the 38; these have no symbols.

    Returns
    -------
    xarray.DataArray
        Array intensities that are not logged, with the class in ``phenotype``.

    References
    ----------
    Armstrong SA, Staunton JE, Silverman LB, et al. (2002). MLL translocations specify a distinct
    gene expression profile that distinguishes a unique leukemia. Nat Genet 30:41–47.

    Golub TR, Slonim DK, Tamayo P, et al. (1999). Molecular classification of cancer: class
    discovery and class prediction by gene expression monitoring. Science 286:531–537.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.leukemia().sizes["sample"]
    48
    """
    check_choice("study", study, ("armstrong", "golub", "golub_test"))
    if study == "armstrong":
        files = "Leukemia_hgu95av2.gct", "Leukemia.cls", "Human_AFFY_HG_U95_MSigDB_7_0_final.chip"
        values, classes, chip = (fetch(f"armstrong/{name}") for name in files)
        expr = read_expression(values, classes, chip).drop_vars("Description")
        return cited(expr, "Leukemia (Armstrong)", "Armstrong et al. (2002) Nature Genetics 30:41")
    stem = "golub/all_aml_train" if study == "golub" else "golub/all_aml_test"
    expr = read_expression(fetch(f"{stem}.gct"), fetch(f"{stem}.cls"))
    return cited(expr, "Leukemia (Golub)", "Golub et al. (1999) Science 286:531")


def leukemia_network() -> nx.Graph:
    """Load a human interaction network for ``leukemia``: STRING 12's links that score 800 or more.

    A list of those edges, ``string_human/string_v12_800_human_symbols.tsv`` in ``DYNNETKIT_DATA``,
    spares the download of all of STRING's human links.

    Returns
    -------
    networkx.Graph
        The network, by gene symbol.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.leukemia_network().has_edge("TP53", "MDM2")
    True
    """
    if (file := local(_HUMAN_EDGES)) is None:
        return string_network(9606, min_score=800, physical=False)
    citation = "Szklarczyk et al. (2023) Nucleic Acids Research 51:D638; CC BY 4.0"
    return nx.Graph(read_network(file, directed=False), citation=citation)


def has_leukemia_network() -> bool:
    """Whether ``leukemia_network`` would need no download."""
    links = "string_human/9606.protein.links.v12.0.txt.gz"
    return bool(local(_HUMAN_EDGES) or local(links) or (cache_folder() / links).is_file())


@quietly()
def glioblastoma() -> xr.DataArray:
    """Load 3,000 unnamed genes in 120 glioblastomas, with survival.

    Returns
    -------
    xarray.DataArray
        Expression with ``survival_time`` in days and ``survival_event``.

    References
    ----------
    The Cancer Genome Atlas Research Network (2008). Comprehensive genomic characterization defines
    human glioblastoma genes and core pathways. Nature 455:1061–1068.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.glioblastoma().shape
    (3000, 120)
    """
    expr = read_expression(fetch("tcga_gbm/TcgaGBM.rda"))
    return cited(
        expr.rename({"surv.time": "survival_time", "status": "survival_event", "drugs": "drug"}),
        "Glioblastoma",
        "The Cancer Genome Atlas Research Network (2008) Nature 455:1061",
    )


@quietly()
def pasilla() -> xr.DataArray:
    """Load RNA-seq counts of fly cells with and without a knock-down of pasilla.

    Returns
    -------
    xarray.DataArray
        Raw counts of 14,599 genes in 7 samples, with their ``condition``.

    References
    ----------
    Brooks AN, Yang L, Duff MO, et al. (2011). Conservation of an RNA regulatory map between
    Drosophila and mammals. Genome Res 21:193–202.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.pasilla().shape
    (14599, 7)
    """
    counts = read_expression(fetch("pasilla/pasilla_gene_counts.tsv"))

    return cited(
        set_design(counts.rename(group="condition"), group="condition"),
        "Pasilla knock-down",
        "Brooks et al. (2011) Genome Research 21:193",
    )


@quietly()
def galactose() -> xr.DataArray:
    """Load the expression of three yeast strains with deletions in the galactose pathway.

    Returns
    -------
    xarray.DataArray
        Log ratios with dims ``(gene, sample)``, each with its ``p_value``.

    References
    ----------
    Ideker T, Thorsson V, Ranish JA, et al. (2001). Integrated genomic and proteomic analyses of a
    systematically perturbed metabolic network. Science 292:929–934.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.galactose().sample.values.tolist()
    ['gal1', 'gal4', 'gal80']
    """
    file = fetch("galactose/galExpData.csv")
    ratios, p_values = (read_expression(file, measure=measure) for measure in ("exp", "sig"))
    expr = ratios.assign_coords(sample=["gal1", "gal4", "gal80"], p_value=p_values.variable)
    return cited(expr, "Yeast galactose pathway", _IDEKER)


def galactose_network() -> nx.Graph:
    """Load the yeast interaction network that goes with ``galactose``.

    Returns
    -------
    networkx.Graph
        Protein–protein ("pp") and protein–DNA ("pd") edges, among genes that were chosen for having
        changed.

    References
    ----------
    Ideker T, Ozier O, Schwikowski B, Siegel AF (2002). Discovering regulatory and signalling
    circuits in molecular interaction networks. Bioinformatics 18(Suppl 1):S233–S240.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> len(dnk.datasets.galactose_network())
    330
    """
    graph = nx.Graph(read_network(fetch("galactose/galFiltered.sif")))
    graph.graph["citation"] = _IDEKER
    return graph


def hallmarks() -> dict[str, list[str]]:
    """Load the 50 hallmark gene sets of MSigDB 7.0.

    Returns
    -------
    dict
        Each set's name, with its human gene symbols.

    References
    ----------
    Liberzon A, Birger C, Thorvaldsdóttir H, Ghandi M, Mesirov JP, Tamayo P (2015). The Molecular
    Signatures Database (MSigDB) hallmark gene set collection. Cell Syst 1:417–425.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> len(dnk.datasets.hallmarks())
    50
    """
    return gene_sets("human", "hallmarks")
