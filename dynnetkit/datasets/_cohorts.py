"""Published expression data without a time axis, as (gene, sample) arrays."""

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.errors import check_choice
from dynnetkit.core.results import quietly
from dynnetkit.core.traits import trait_names
from dynnetkit.datasets._downloads import cited, fetch
from dynnetkit.io.expression import read_expression
from dynnetkit.io.gene_sets import read_gene_sets
from dynnetkit.io.networks.formats import read_network

_IDEKER = "Ideker et al. (2001) Science 292:929; Ideker et al. (2002) Bioinformatics 18:S233"


@quietly()
def liver(sex: str = "female") -> xr.DataArray:
    """3,600 genes in the livers of 134 "female" or 124 "male" mice, with symbols and traits.

    These are the data of the WGCNA tutorials; the females are without the outlier F2_221.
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
    """4,000 yeast genes on 44 cell-cycle arrays, as log ratios, with ``essential(gene)``."""
    expr = read_expression(fetch("yeast_cell_cycle/YEASTCellCycle.csv"))
    return cited(
        expr.assign_coords(essential=expr["essentiality"] == 1).drop_vars("essentiality"),
        "Yeast cell cycle",
        "Spellman et al. (1998) Molecular Biology of the Cell 9:3273",
    )


@quietly()
def leukemia(study: str = "armstrong") -> xr.DataArray:
    """ALL against AML in ``phenotype``, as array intensities that are not logged.

    "armstrong" has 48 samples, and symbols. "golub" has 38, and "golub_test" 35 more, of which
    the first repeats one of the 38; these two have no symbols.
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


@quietly()
def glioblastoma() -> xr.DataArray:
    """3,000 unnamed genes in 120 tumours, with ``survival_time`` in days and ``survival_event``."""
    expr = read_expression(fetch("tcga_gbm/TcgaGBM.rda"))
    return cited(
        expr.rename({"surv.time": "survival_time", "status": "survival_event", "drugs": "drug"}),
        "Glioblastoma",
        "The Cancer Genome Atlas Research Network (2008) Nature 455:1061",
    )


@quietly()
def pasilla() -> xr.DataArray:
    """Raw RNA-seq counts of 14,599 fly genes in 7 samples, by ``condition``."""
    counts = read_expression(fetch("pasilla/pasilla_gene_counts.tsv"))
    condition = np.strings.rstrip(counts["sample"].values, "1234")
    return cited(
        counts.assign_coords(condition=("sample", condition)),
        "Pasilla knock-down",
        "Brooks et al. (2011) Genome Research 21:193",
    )


@quietly()
def galactose() -> xr.DataArray:
    """Log ratios of yeast genes in three deletion strains, each with its ``p_value``."""
    table = read_expression(fetch("galactose/galExpData.csv"))
    ratios, p_values = table[:, :3], table[:, 3:].values
    expr = ratios.assign_coords(sample=["gal1", "gal4", "gal80"], p_value=(ratios.dims, p_values))
    return cited(expr, "Yeast galactose pathway", _IDEKER)


def galactose_network() -> nx.Graph:
    """Protein-protein ("pp") and protein-DNA ("pd") edges among genes chosen for having changed."""
    graph = nx.Graph(read_network(fetch("galactose/galFiltered.sif")))
    graph.graph["citation"] = _IDEKER
    return graph


def hallmarks() -> dict[str, list[str]]:
    """MSigDB 7.0's 50 hallmark sets of human symbols. Liberzon et al. (2015) Cell Systems 1:417."""
    return read_gene_sets(fetch("genesets/h.all.v7.0.symbols.gmt"))
