"""The data sets that the data page offers. Real ones are fetched when first chosen."""

from collections.abc import Callable
from functools import partial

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


EXAMPLES: dict[str, Callable[[], Study]] = {
    **{simulated_name(route): partial(simulated, route) for route in ROUTES},
    "Simulated: a network that rewires": _rewiring,
    "Mouse liver": lambda: _real(expr="liver", gene_sets="hallmarks").call(
        "other", "datasets.liver", "male"
    ),
    "Yeast cell cycle": partial(_real, expr="yeast_cell_cycle"),
    "Yeast on galactose": partial(_real, expr="galactose", network="galactose_network"),
    "Pasilla (raw counts)": partial(_real, expr="pasilla"),
    "Glioblastoma": partial(_real, expr="glioblastoma"),
    "Leukemia": partial(_real, expr="leukemia", gene_sets="hallmarks"),
    "Influenza in mice": partial(_real, course="influenza"),
    "Endotoxin in blood": partial(_real, course="endotoxin"),
    "Lymphoma stages": partial(_real, course="lymphoma"),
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
    "Glioblastoma": ("tcga_gbm/",),
    "Leukemia": ("armstrong/", "genesets/h."),
    "Influenza in mice": ("flu_mouse_shoemaker/",),
    "Endotoxin in blood": ("endotoxin/",),
    "Lymphoma stages": ("gse6136/",),
    "T-cell activation": ("tcell/",),
    "IRMA yeast circuit": ("irma/",),
    "Drosophila muscle": ("drosophila/",),
}


def needs_download(name: str) -> bool:
    """Whether choosing this example would fetch files from the internet."""
    if name not in EXAMPLES or name.startswith("Simulated"):
        return False
    files = [file for file in PINNED if file.startswith(_FOLDERS.get(name, ""))]
    return not all(local(file) or (cache_folder() / file).is_file() for file in files)
