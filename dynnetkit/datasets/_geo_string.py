"""Any series of GEO, and any organism's network from STRING, from those services' own servers."""

import re
import tempfile
from pathlib import Path

import networkx as nx
import xarray as xr

from dynnetkit.core.annotation import with_symbols
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.results import quietly, recorded
from dynnetkit.datasets._downloads import NotOnServer, download, fetch, status_of
from dynnetkit.io.expression import read_expression
from dynnetkit.io.formats.geo import has_values, no_values, read_fields
from dynnetkit.io.networks.formats import read_network
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.source import opened
from dynnetkit.io.symbols import symbols_for

GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
GEO_SITE = "https://www.ncbi.nlm.nih.gov/geo"
STRING = "https://stringdb-downloads.org/download"
_HUMAN_GENOME = "GRCh38.p13"
_YEAST = 4932
_ORGANISMS = {9606: "human", 10090: "mouse", _YEAST: "yeast", 511145: "ecoli"}


def geo(
    accession: str,
    *,
    platform: str | None = None,
    chip: PathLike | None = None,
    symbols: bool = True,
) -> xr.DataArray:
    """Download a GEO series, with the samples' characteristics and the genes' symbols.

    For arrays the values are the series matrix. For human RNA-seq they are the read counts that
    NCBI generates; for other RNA-seq, the error names the authors' own files.

    Parameters
    ----------
    accession : str
        The series, such as "GSE20986".
    platform : str, optional
        For a series on several platforms, the one to take, such as "GPL570".
    chip : str or path, optional
        A file that gives the probes their symbols, in place of GEO's annotation.
    symbols : bool, default True
        Whether to download GEO's annotation. If there is none, a caution says so.

    Returns
    -------
    xarray.DataArray
        The values, with dims ``(gene, sample)``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.geo("GSE20986", symbols=False).sizes["sample"]
    12
    """
    stem = "-".join(str(part).strip().upper() for part in (accession, platform) if part)
    if not (parts := re.fullmatch(r"(GSE[0-9]+)(-GPL[0-9]+)?", stem)):
        raise InputError(f'{stem!r} is not a series like "GSE20986", on a platform like "GPL570".')
    series = parts[1]
    matrix = _series_matrix(series, stem)
    with opened(matrix) as source:
        fields = {cells[0]: cells[1:] for cells in read_fields(source.lines())[0]}
        is_array = has_values(source)
    expr = read_expression(matrix) if is_array else _counts(series, matrix, fields)
    expr = expr.assign_attrs(source=f"GEO {stem}")
    if chip is not None:
        return _annotated(expr, chip)
    if not symbols:
        return expr
    try:
        if is_array:
            return _annotated(expr, _platform(fields.get("!Sample_platform_id", [""])[0]))
        name = f"Human.{_HUMAN_GENOME}.annot.tsv.gz"
        url = f"{GEO_SITE}/download/?format=file&type=rnaseq_counts&file={name}"
        return _annotated(expr, fetch(f"geo_platforms/{name}", url, start=b"GeneID"))
    except InputError as error:
        return recorded(expr, cautions=[f"The genes have no symbols; chip= can give them. {error}"])


def _annotated(expr: xr.DataArray, file: PathLike) -> xr.DataArray:
    return with_symbols(expr, symbols_for(file, expr["gene"].values), Path(file).name)


def _folder(kind: str, accession: str) -> str:
    thousand = re.sub(r"\d{1,3}$", "nnn", accession)
    return f"{GEO}/{kind}/{thousand}/{accession}"


def _series_matrix(series: str, stem: str) -> Path:
    name, folder = f"{stem}_series_matrix.txt.gz", f"{_folder('series', series)}/matrix/"
    try:
        return fetch(f"geo_{series.lower()}/{name}", folder + name, start=b"!Series_")
    except NotOnServer as error:
        if cause := _why_absent(series, stem, folder):
            raise InputError(cause) from error
        raise


def _why_absent(series: str, stem: str, folder: str) -> str:
    """What the list of the series' files shows, if anything."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            download(folder, listing := Path(scratch) / "listing")
        except OSError as error:
            is_unknown = status_of(error) == 404
            return f"GEO has no public series {series}. Check its number." if is_unknown else ""
        files = listing.read_text("utf-8", "replace")
    if platforms := sorted(set(re.findall(rf"{series}-(GPL\d+)_series_matrix", files))):
        return f'{series} is on {some(platforms, 20)}. Choose one, as in platform="{platforms[0]}".'
    if stem != series and f"{series}_series_matrix" in files:
        return f"{series} is on one platform, so it takes no platform=."
    return ""


def _platform(accession: str) -> Path:
    """GEO's own annotation of a platform or, where it has made none, the maker's table."""
    if not re.fullmatch(r"GPL[0-9]+", accession):
        raise InputError("The series names no platform.")
    name = f"{accession}.annot.gz"
    try:
        url = f"{_folder('platforms', accession)}/annot/{name}"
        return fetch(f"geo_platforms/{name}", url, start=b"^")
    except NotOnServer:
        url = f"{GEO_SITE}/query/acc.cgi?targ=self&acc={accession}&form=text&view=full"
        return fetch(f"geo_platforms/{accession}.soft", url, start=b"^")


def _counts(series: str, matrix: Path, fields: dict[str, list[str]]) -> xr.DataArray:
    """NCBI's counts of the samples in ``matrix``. Its file has those of all platforms."""
    own_files = no_values(str(matrix), fields.get("!Series_supplementary_file", []))
    if "Homo sapiens" not in fields.get("!Sample_organism_ch1", []):
        raise InputError(own_files)
    name = f"{series}_raw_counts_{_HUMAN_GENOME}_NCBI.tsv.gz"
    url = f"{GEO_SITE}/download/?type=rnaseq_counts&acc={series}&format=file&file={name}"
    try:
        file = fetch(f"geo_{series.lower()}/{name}", url, start=b"GeneID")
    except InputError as error:
        raise InputError(f"{own_files} Or use NCBI's counts, if it has any: {error}") from error
    with quietly():  # that the other platforms' samples have no row
        counts = read_expression(file, matrix, scale="counts")
    described = fields["!Sample_geo_accession"]
    counts = counts.isel(sample=counts.indexes["sample"].isin(described))
    counts.attrs.pop("cautions", None)
    lacking = [sample for sample in described if sample not in counts.indexes["sample"]]
    caution = f"NCBI has no counts for {count(len(lacking), 'sample')}: {some(lacking)}."
    step = f"Took the read counts that NCBI generated on {_HUMAN_GENOME}."
    return recorded(counts, step, cautions=[caution] if lacking else [])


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
    links = string_file(taxon, "physical.links" if physical else "links")
    info = string_file(taxon, "info") if (taxon != _YEAST if symbols is None else symbols) else None
    graph = read_network(links, info=info, min_score=min_score, directed=False)
    graph.graph["citation"] = "Szklarczyk et al. (2023) Nucleic Acids Research 51:D638; CC BY 4.0"
    return graph


def string_file(taxon: int, kind: str) -> Path:
    """One of STRING's files on an organism, such as its "links" or "aliases"."""
    name, folder = f"{taxon}.protein.{kind}.v12.0.txt.gz", f"string_{_ORGANISMS.get(taxon, taxon)}"
    return fetch(f"{folder}/{name}", f"{STRING}/protein.{kind}.v12.0/{name}")
