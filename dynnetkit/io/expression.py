"""Expression, from a file or from memory, as a (gene, sample) DataArray."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.annotation import with_symbols
from dynnetkit.core.data import check_either, flattened, trait_names
from dynnetkit.core.design.facts import Role, set_design, with_guess
from dynnetkit.core.design.roles import groups_in, is_subject_name, subjects_in
from dynnetkit.core.errors import InputError, check_choice, some
from dynnetkit.core.results import recorded
from dynnetkit.core.work import steps
from dynnetkit.io.formats.cell_ranger import matrix_file, read_folder, read_hdf5
from dynnetkit.io.formats.cls import read_cls
from dynnetkit.io.formats.gct import read_gct
from dynnetkit.io.formats.geo import read_series_matrix
from dynnetkit.io.formats.h5ad import anndata_contents
from dynnetkit.io.formats.proteomics import protein_table
from dynnetkit.io.formats.quantifiers import is_star, merged_by_nf_core, quantified, sample_name
from dynnetkit.io.formats.r_data import is_r_data, read_r_data
from dynnetkit.io.formats.soft import is_soft, read_soft
from dynnetkit.io.labelling import Layout, annotated, labelled
from dynnetkit.io.measures import one_measure
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.several_files import files_in, joined
from dynnetkit.io.sheet import CLINICAL_MARKS, Notes, read_sheet
from dynnetkit.io.source import Source, opened
from dynnetkit.io.symbols import symbols_for
from dynnetkit.io.tables.columns import find_column
from dynnetkit.io.tables.names import names_ids
from dynnetkit.io.tables.numerals import MISSING, Numerals, is_numeral, with_marks
from dynnetkit.io.tables.table import Contents, Table, frame_table, read_table
from dynnetkit.io.tables.workbook import as_text
from dynnetkit.io.times import arms_in
from dynnetkit.io.transcripts import TranscriptMap, summed_to_genes

_ORIENTATIONS = ("rows", "columns")


def read_expression(
    path: PathLike | Sequence[PathLike],
    samples: PathLike | pd.DataFrame | None = None,
    chip: PathLike | None = None,
    genes: str | None = None,
    *,
    measure: str | None = None,
    transcripts: TranscriptMap | None = None,
    ids: str | None = None,
    annotations: Collection[str] | None = None,
    design: Collection[str] = (),
    missing: Collection[str] = (),
    decimal: str | None = None,
    name: str | None = None,
    number_samples: bool = False,
    scale: str | None = None,
    subject: Role = None,
    group: Role = None,
    control: object = None,
    batch: Role = None,
) -> xr.DataArray:
    r"""Read expression from a table, a pipeline's output, GEO, an R file, GCT or .h5ad.

    The format is recognised by the contents, and the file may be compressed. If it could be read in
    two ways, the error names the argument that settles it.

    Parameters
    ----------
    path : str or path or list of str or path
        The file. For a file per sample or per series: a list, a pattern such as ``"out/*.txt"``, or
        the folder that salmon, kallisto, RSEM or STAR wrote.
    samples : str or path or pandas.DataFrame, optional
        A sample sheet with a row for each sample, whose columns become annotations; or a .cls file,
        which becomes ``phenotype``.
    chip : str or path, optional
        A file that gives each gene its ``symbol``; see ``read_symbols``.
    genes : {"rows", "columns"}, optional
        Where the table has its genes. By default the sheet, a time column or the ids decide, or
        else they are rows.
    measure : str, optional
        Which of several measures to read: a column such as "TPM" or "iBAQ", a Bioconductor assay,
        or STAR's "unstranded", "forward" or "reverse". By default, counts or LFQ intensities.
    transcripts : str or path or dict or pandas.DataFrame, optional
        Each transcript's gene, as a table or GTF. Transcripts are then summed into genes.
    ids : str, optional
        The column that names the rows, in place of the reader's judgement.
    annotations : list of str, optional
        The columns of numbers that are not samples, in place of the reader's judgement.
    design : list of str, optional
        Names such as "hour" that, if the table has such a column, describe its samples.
    missing : list of str, optional
        Further marks for a missing value, such as "-999".
    decimal : {".", ","}, optional
        The decimal mark. Once it is stated, the other mark may group thousands.
    name : str, optional
        Which sheet of a workbook, file of a zip, R object or AnnData layer to read.
    number_samples : bool, default False
        Whether to tell repeated sample ids apart as id_1, id_2 and so on, keeping the id as
        ``group``.
    scale, subject, group, control, batch : optional
        The study's design, as in ``set_design``. What is not stated is guessed; see ``design``.

    Returns
    -------
    xarray.DataArray
        Expression with dims ``(gene, sample)``. Annotations are its coordinates.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> from pathlib import Path
    >>> _ = Path("values.csv").write_text("gene,s1,s2\nFos,1.5,4.0\nJun,2.0,3.5\n")
    >>> dnk.read_expression("values.csv").sel(gene="Fos").values.tolist()
    [1.5, 4.0]
    """
    check_choice("genes", genes, (None, *_ORIENTATIONS))
    check_choice("decimal", decimal, (None, ".", ","))
    numerals = Numerals(decimal, with_marks(missing), grouped=decimal is not None)
    layout = Layout(
        genes,
        ids,
        None if annotations is None else _listed(annotations),
        [*_listed(design), *(role for role in (subject, group, batch) if role)],
        number_samples,
    )
    files = files_in(path)
    read = [_contents(file, numerals, name, measure, layout) for file in steps(files, "Reading")]
    contents = read[0]
    if len(files) > 1:
        contents, layout = joined(files, read, layout), Layout(number_samples=number_samples)
    if measure is not None and not contents.measures:
        raise InputError(f"{contents.table.name} has only one measure, so leave out measure=.")
    marks = (*numerals.missing, *CLINICAL_MARKS)
    sheet, classes, notes = _described(samples, Numerals(missing=marks), contents)
    expr, cautions = labelled(contents, sheet, layout, scale)
    for values in classes.values():
        if len(values) != expr.sizes["sample"]:
            raise InputError(
                f"The .cls file lists {len(values):,} samples, but {contents.table.name} has "
                f"{expr.sizes['sample']:,}: {some(expr['sample'].values, 3)}."
            )
    expr = annotated(expr.drop_vars(classes, errors="ignore"), "sample", classes)
    expr = expr.assign_attrs(source=contents.table.name)
    expr = recorded(expr, *contents.steps, cautions=cautions + notes)
    if transcripts is not None:
        expr = summed_to_genes(expr, transcripts)
    expr = set_design(_roles_from_ids(expr), None, subject, group, control, batch)
    if chip is None:
        return expr
    return with_symbols(expr, symbols_for(chip, expr["gene"].values), Path(chip).name)


def as_expression(
    frame: Any,
    genes: str = "rows",
    *,
    scale: str | None = None,
    subject: Role = None,
    group: Role = None,
    control: object = None,
    batch: Role = None,
) -> xr.DataArray:
    """Turn a DataFrame, an AnnData object or a time course into expression.

    Text columns become annotations, as do ``obs`` and ``var`` of an AnnData. A time course gives
    one sample for each of its arrays, with ``time``, ``group`` and ``subject`` as annotations.

    Parameters
    ----------
    frame : pandas.DataFrame, AnnData or xarray.DataArray
        The values. A DataFrame's index and columns are the ids.
    genes : {"rows", "columns"}, default "rows"
        Where the DataFrame has its genes.
    scale, subject, group, control, batch : optional
        The study's design, as in ``set_design``. What is not stated is guessed; see ``design``.

    Returns
    -------
    xarray.DataArray
        Expression with dims ``(gene, sample)``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"s1": [1.5, 2.0], "s2": [0.5, 3.0]}, index=["TP53", "MYC"])
    >>> dict(dnk.as_expression(frame).sizes)
    {'gene': 2, 'sample': 2}
    """
    check_choice("genes", genes, _ORIENTATIONS)
    if isinstance(frame, xr.DataArray):
        return set_design(flattened(check_either(frame)), scale, subject, group, control, batch)
    if hasattr(frame, "obs_names"):
        contents, genes = anndata_contents(frame, "The AnnData"), "rows"
    elif not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"as_expression takes a DataFrame or an AnnData, not a {type(frame).__name__}."
        )
    elif frame.empty:
        raise InputError("The table is empty.")
    else:
        contents = Contents(frame_table(frame, "The table"))
    roles = [name for name in (subject, group, batch) if name and genes == "columns"]
    expr, cautions = labelled(contents, None, Layout(genes, design=roles), scale)
    expr = _roles_from_ids(recorded(expr, cautions=cautions))
    return set_design(expr, None, subject, group, control, batch)


def _roles_from_ids(expr: xr.DataArray) -> xr.DataArray:
    """Add the subjects and groups that only the samples' ids give."""
    ids, traits = expr["sample"].values.tolist(), trait_names(expr)
    groups = None if traits else groups_in(ids)
    found = {
        "subject": None if any(map(is_subject_name, traits)) else subjects_in(ids),
        "group": arms_in(ids) if groups is None and not traits else groups,
    }
    for role, column in found.items():
        if column is not None and role not in expr.coords:
            expr = expr.assign_coords({role: ("sample", column)})
            expr = with_guess(expr, role, role, "guessed from the samples' names")
    return expr


def _listed(names: Collection[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _contents(
    path: Path, numerals: Numerals, name: str | None, measure: str | None, layout: Layout
) -> Contents:
    if matrix := matrix_file(path):
        return anndata_contents(read_folder(matrix), path.name, name)
    with opened(path, name) as source:
        if is_r_data(source):
            return read_r_data(source, name, measure)
        if source.start().startswith(b"\x89HDF"):
            return anndata_contents(read_hdf5(source), source.name, name)
        if is_soft(source):
            return read_soft(source, numerals)
        source = as_text(source, name)
        first = next(source.lines())[1].lstrip('" ')
        if first.startswith(("#1.2", "#1.3")):
            return read_gct(source, numerals)
        if first.startswith(("!Series_", "!Sample_")):
            return read_series_matrix(source, numerals)
        table = _plain_table(source, numerals, path)
    contents = _recognised(table, sample_name(path), measure, layout) or Contents(table)
    return replace(contents, cautions=source.cautions + contents.cautions)


def _recognised(table: Table, sample: str, measure: str | None, layout: Layout) -> Contents | None:
    """The table as its pipeline means it, unless the user lays it out in another way."""
    if layout.genes == "columns":
        return None
    contents = (
        quantified(table, sample, measure)
        or protein_table(table, measure, layout.ids)
        or one_measure(table, measure)
        or merged_by_nf_core(table)
    )
    named = layout.annotations or ()
    is_overruled = contents and any(find_column(contents.table, name) is None for name in named)
    return None if is_overruled else contents


def _plain_table(source: Source, numerals: Numerals, path: Path) -> Table:
    def is_header(first: list[str], _: object) -> bool:
        """Samples may be numbers or times too, which shows in their order or the ids' title."""
        if names_ids(first[0]) or not all(is_numeral(c) or c in MISSING for c in first[1:]):
            return True
        return len(first) > 4 and bool((np.diff([*map(numerals.value, first[1:])]) > 0).all())

    table = read_table(source, numerals, verbatim=False, is_header=is_header)
    if any(table.columns) or is_star(table):
        return table
    if len(table.columns) > 2:
        raise InputError(
            f"{source.name} seems to have no header: row {table.lines[0]} holds numbers. "
            "Add one, or if those are the samples' names, call the first column 'gene'."
        )
    return replace(table, columns=["", sample_name(path)])


def _described(
    samples: PathLike | pd.DataFrame | None, numerals: Numerals, contents: Contents
) -> tuple[Table | None, Notes, list[str]]:
    """A sheet to match by id, or else annotations in the samples' order; and cautions."""
    if samples is None:
        return None, {}, []
    if isinstance(samples, pd.DataFrame):
        return frame_table(samples, "The sheet", numerals), {}, []
    with opened(samples) as source:
        if source.suffix == ".cls":
            return None, *read_cls(source)
        table = contents.table
        ids = table.columns[1:] + ([] if contents.genes == "rows" else table.cells(0).tolist())
        return read_sheet(source, numerals, ids), {}, source.cautions
