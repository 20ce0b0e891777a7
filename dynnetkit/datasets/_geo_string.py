"""Any series of GEO, and any organism's network from STRING, from those services' own servers."""

import re

import networkx as nx
import xarray as xr

from dynnetkit.core.errors import InputError, check_number
from dynnetkit.datasets._downloads import fetch
from dynnetkit.io.expression import read_expression
from dynnetkit.io.networks.formats import read_network
from dynnetkit.io.safe_writing import PathLike

GEO = "https://ftp.ncbi.nlm.nih.gov/geo/series"
STRING = "https://stringdb-downloads.org/download"
_YEAST = 4932
_ORGANISMS = {9606: "human", 10090: "mouse", _YEAST: "yeast"}


def geo(
    accession: str, *, platform: str | None = None, chip: PathLike | None = None
) -> xr.DataArray:
    """Download the series matrix of a GEO series, with the samples' characteristics.

    Parameters
    ----------
    accession : str
        The series, such as "GSE20986".
    platform : str, optional
        For a series on several platforms, the one to take, such as "GPL570".
    chip : str or path, optional
        A file that gives the probes their symbols.

    Returns
    -------
    xarray.DataArray
        The values as the authors deposited them, with dims ``(gene, sample)``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.geo("GSE20986").sizes["sample"]
    12
    """
    stem = "-".join(str(part).strip().upper() for part in (accession, platform) if part)
    if not (parts := re.fullmatch(r"(GSE[0-9]+)(-GPL[0-9]+)?", stem)):
        raise InputError(f'{stem!r} is not a series like "GSE20986", on a platform like "GPL570".')
    series, name = parts[1], f"{stem}_series_matrix.txt.gz"
    thousand = re.sub(r"\d{1,3}$", "nnn", series)
    file = fetch(
        f"geo_{series.lower()}/{name}",
        f"{GEO}/{thousand}/{series}/matrix/{name}",
        if_absent="A series on one platform takes no platform=."
        if parts[2]
        else "A series on several platforms needs platform=.",
    )
    return read_expression(file, chip=chip).assign_attrs(source=f"GEO {stem}")


def string_network(
    taxon: int, *, min_score: int = 700, physical: bool = True, symbols: bool | None = None
) -> nx.Graph:
    """Download an organism's interaction network from STRING 12.

    Parameters
    ----------
    taxon : int
        NCBI's number for the organism: 9606 is human, 10090 mouse and 4932 yeast.
    min_score : int, default 700
        The lowest ``combined_score`` of an edge, out of 1,000.
    physical : bool, default True
        Whether to keep to physical interactions, and leave out functional links.
    symbols : bool, optional
        Whether nodes are gene symbols, or else STRING's protein ids. By default symbols, except for
        yeast, whose data go by those ORF names.

    Returns
    -------
    networkx.Graph
        The network.

    References
    ----------
    Szklarczyk D, Kirsch R, Koutrouli M, et al. (2023). The STRING database in 2023: protein–protein
    association networks and functional enrichment analyses for any sequenced genome of interest.
    Nucleic Acids Res 51:D638–D646.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> "YBR020W" in dnk.datasets.string_network(4932)
    True
    """
    check_number("taxon", taxon, 1, whole=True)
    check_number("min_score", min_score, 0, 1000)

    def download(kind: str) -> PathLike:
        name = f"{taxon}.protein.{kind}.v12.0.txt.gz"
        folder = f"string_{_ORGANISMS.get(taxon, taxon)}"
        return fetch(f"{folder}/{name}", f"{STRING}/protein.{kind}.v12.0/{name}")

    links = download("physical.links" if physical else "links")
    info = download("info") if (taxon != _YEAST if symbols is None else symbols) else None
    graph = read_network(links, info=info, min_score=min_score, directed=False)
    graph.graph["citation"] = "Szklarczyk et al. (2023) Nucleic Acids Research 51:D638; CC BY 4.0"
    return graph
