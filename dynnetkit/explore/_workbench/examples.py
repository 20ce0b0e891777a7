"""The data sets that the data page offers. Real ones are fetched when first chosen."""

from collections.abc import Callable
from functools import partial

from dynnetkit.datasets._cohorts import has_leukemia_network
from dynnetkit.datasets._downloads import PINNED, cache_folder, local
from dynnetkit.explore._workbench.routes import ROUTES, example
from dynnetkit.explore._workbench.study import Study


def simulated(route: str) -> Study:
    """An explorer's own example."""
    study = Study(code=f"example = dnk.explore.example({route!r})\n")
    for name, value in example(route).items():
        study = study.given(name, value, f"example[{name!r}]")
    return study


def simulated_name(route: str) -> str:
    return f"Simulated: {ROUTES[route].label.lower()}"


def _real(**functions: str) -> Study:
    study = Study()
    for name, function in functions.items():
        study = study.call(name, f"datasets.{function}")
    return study


def _rewiring() -> Study:
    study = Study().call("example", "simulate.rewiring", genes=6, times=600, epochs=3, changes=2)
    course, truth = study.data["example"]
    study = study.given("course", course, "example[0]").given("truth", truth, "example[1]")
    return study.given("model", "nsdbn")


_HUMAN = {"targets": "regulators", "gene_sets": "hallmarks"}
EXAMPLES: dict[str, Callable[[], Study]] = {
    **{simulated_name(route): partial(simulated, route) for route in ROUTES},
    "Simulated: a network that rewires": _rewiring,
    "Mouse liver": lambda: _real(expr="liver", gene_sets="hallmarks").call(
        "other", "datasets.liver", "male"
    ),
    "Yeast cell cycle": partial(_real, expr="yeast_cell_cycle"),
    "Yeast on galactose": partial(_real, expr="galactose", network="galactose_network"),
    "Pasilla (raw counts)": partial(_real, expr="pasilla"),
    "Leukemia": partial(_real, expr="leukemia", network="leukemia_network", gene_sets="hallmarks"),
    "COVID-19 blood cells": partial(_real, expr="covid", gene_sets="hallmarks"),
    "Melanoma survival": partial(_real, expr="melanoma", gene_sets="hallmarks"),
    "Human T cells (RNA-seq)": partial(_real, course="tcell_activation", **_HUMAN),
    "p53 after irradiation": partial(_real, course="irradiation", **_HUMAN),
    "T-cell activation": partial(_real, course="tcell"),
    "IRMA yeast circuit": lambda: _real(course="irma", truth="irma_network").given(
        "series", "concatenate"
    ),
    "Drosophila muscle": partial(_real, course="drosophila"),
}

# The folders of the pinned files that an example reads. An unlisted one may read any.
_FOLDERS = {
    "Mouse liver": ("liver/", "genesets/h."),
    "Yeast cell cycle": ("yeast_cell_cycle/",),
    "Yeast on galactose": ("galactose/",),
    "Pasilla (raw counts)": ("pasilla/",),
    "Leukemia": ("armstrong/", "genesets/h."),
    "COVID-19 blood cells": ("cohort_covid_pbmc/", "ids/grch", "genesets/h."),
    "Melanoma survival": ("cohort_melanoma_riaz/", "ids/grch", "genesets/h."),
    "Human T cells (RNA-seq)": ("tc_tcell_rade/", "tf/", "genesets/h."),
    "p53 after irradiation": ("tc_p53_hafner/", "ids/grch", "tf/", "genesets/h."),
    "T-cell activation": ("tcell/",),
    "IRMA yeast circuit": ("irma/",),
    "Drosophila muscle": ("drosophila/",),
}


def needs_download(name: str) -> bool:
    """Whether choosing this example would fetch files from the internet."""
    if name not in EXAMPLES or name.startswith("Simulated"):
        return False
    if name == "Leukemia" and not has_leukemia_network():
        return True
    files = [file for file in PINNED if file.startswith(_FOLDERS.get(name, ""))]
    return not all(local(file) or (cache_folder() / file).is_file() for file in files)
