"""Published human RNA-seq studies, as raw counts of the whole transcriptome with gene symbols."""

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.design.facts import set_design
from dynnetkit.core.errors import check_choice
from dynnetkit.core.results import quietly
from dynnetkit.datasets._annotation import add_symbols
from dynnetkit.datasets._downloads import cited, fetch
from dynnetkit.io.expression import read_expression
from dynnetkit.io.timecourse import as_timecourse

_P53_ARMS = ("irradiated", "p53 knock-down", "nutlin")
# The series lists its samples by experiment; the titles of those at 0 h do not name theirs.
_P53_ORDER = [(0, 14), (1, 8), (0, 14), (1, 8), (2, 24)]


@quietly()
def tcell_activation() -> xr.DataArray:
    """Load RNA-seq of four donors' T cells, activated or left resting, over 72 hours.

    Returns
    -------
    xarray.DataArray
        A time course of raw counts, by symbol. The ``group`` is activated or control; each donor is
        in both, and they share 0 h.

    References
    ----------
    Rade M, et al. (2023). Genome Biol 24:287. GEO GSE197067.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.tcell_activation().shape
    (57133, 8, 6)
    """
    files = (fetch(f"tc_tcell_rade/{name}.rda") for name in ("Count.Matrix", "metadata"))
    expr = read_expression(next(files), next(files))
    arms = [{"act": "activated", "ctr": "control"}.get(a, "") for a in expr["Condition"].values]
    expr = _only(expr, hour=expr["Timepoint"], donor=expr["Replicates"], arm=arms)
    return cited(
        as_timecourse(expr, "hour", "donor", "arm", scale="counts", control="control"),
        "Activation of human T cells",
        "Rade et al. (2023) Genome Biology 24:287; GEO GSE197067",
    )


@quietly()
def irradiation(arm: str = "irradiated") -> xr.DataArray:
    """Load RNA-seq of MCF-7 cells in the 24 hours after 10 Gy, in which p53 pulses.

    Parameters
    ----------
    arm : {"irradiated", "p53 knock-down", "nutlin", "all"}, default "irradiated"
        Plain irradiation (14 times), the same with an shRNA against p53 (8), or with Nutlin, which
        sustains p53 (12); or all three as arms. No arm is unirradiated.

    Returns
    -------
    xarray.DataArray
        A time course of raw counts, by Entrez id with ``symbol``. Each ``replicate`` of the two is
        a batch.

    References
    ----------
    Hafner A, et al. (2017). p53 pulses lead to distinct patterns of gene expression albeit similar
    DNA-binding dynamics. Nat Struct Mol Biol 24:840. GEO GSE100099.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.irradiation().shape
    (39376, 2, 14)
    """
    check_choice("arm", arm, (*_P53_ARMS, "all"))
    expr = read_expression(
        fetch("tc_p53_hafner/GSE100099_raw_counts_GRCh38.p13_NCBI.tsv.gz"),
        fetch("tc_p53_hafner/GSE100099_series_matrix.txt.gz"),
    )
    arms = np.array([_P53_ARMS[place] for place, size in _P53_ORDER for _ in range(size)])
    expr = expr[:, : len(arms)]  # the last seven were made to match the ChIP-seq
    titles = pd.Series(expr["title"].values).str.extract(r"t=([\d.]+) h.*(rep\d)")
    expr = _only(expr, hour=titles[0].astype(float), replicate=titles[1], arm=arms)
    if arm != "all":
        expr = expr[:, arms == arm].drop_vars("arm")
    return cited(
        add_symbols(as_timecourse(expr, "hour", scale="counts", batch="replicate"), "human"),
        "MCF-7 cells after irradiation",
        "Hafner et al. (2017) Nature Structural & Molecular Biology 24:840; GEO GSE100099",
    )


@quietly()
def covid() -> xr.DataArray:
    """Load RNA-seq of blood cells (PBMC) in 17 samples with COVID-19 and 17 healthy ones.

    Returns
    -------
    xarray.DataArray
        Raw counts by Ensembl id with ``symbol``, and each sample's ``disease``, ``severity`` and
        ``sex``. One sample is convalescent. Two patients gave two samples: see ``patient``.

    References
    ----------
    Arunachalam PS, et al. (2020). Science 369:1210. GEO GSE152418.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.covid().shape
    (60683, 34)
    """
    expr = read_expression(
        fetch("cohort_covid_pbmc/GSE152418_p20047_Study1_RawCounts.gz"),
        fetch("cohort_covid_pbmc/GSE152418_Metadata.csv"),
    )
    ids = pd.Series(expr["sample"].values)
    expr = _only(
        expr,
        disease=expr["disease state:ch1"],
        severity=expr["severity:ch1"],
        sex=expr["gender:ch1"],
        patient=ids.str.extract(r"(?i)_ncov0*(\d+)EUHM")[0].fillna(ids),
    )
    return cited(
        add_symbols(set_design(expr, "counts", "patient", "disease", "Healthy"), "human"),
        "Blood cells in COVID-19",
        "Arunachalam et al. (2020) Science 369:1210; GEO GSE152418",
    )


@quietly()
def melanoma(biopsy: str = "before") -> xr.DataArray:
    """Load RNA-seq of melanomas treated with nivolumab, with the patients' response and survival.

    Parameters
    ----------
    biopsy : {"before", "during", "both"}, default "before"
        The biopsies before the treatment, during it, or both.

    Returns
    -------
    xarray.DataArray
        Raw counts by Entrez id with ``symbol``. Samples have their ``patient``, ``response``,
        ``cohort``, ``survival_time`` in days and ``survival_event``; with both biopsies,
        ``biopsy`` is the group. Samples that the authors' sheet lacks are left out.

    References
    ----------
    Riaz N, et al. (2017). Cell 171:934. GEO GSE91061.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.datasets.melanoma().shape
    (22187, 51)
    """
    check_choice("biopsy", biopsy, ("before", "during", "both"))
    folder = "cohort_melanoma_riaz"
    expr = read_expression(fetch(f"{folder}/GSE91061_BMS038109Sample.hg19KnownGene.raw.csv.gz"))
    sheet = pd.read_csv(fetch(f"{folder}/SampleTableCorrected.9.19.16.csv"))
    sheet.index = sheet["BamName"].str.removesuffix(".bam").str.replace(".", "-")
    sheet["biopsy"] = sheet["PreOn"].map({"Pre": "before", "On": "during"})
    is_wanted = sheet.index.isin(expr["sample"].values)
    sheet = sheet[is_wanted & ((sheet["biopsy"] == biopsy) | (biopsy == "both"))]
    clinic = pd.read_csv(fetch(f"{folder}/bms038_clinical_data.csv"), index_col="PatientID")
    clinic = clinic.reindex(sheet["PatientID"])
    expr = _only(
        expr.sel(sample=sheet.index.to_numpy(str)),
        patient=sheet["PatientID"],
        response=sheet["Response"].replace("NE", "").fillna(""),
        cohort=sheet["Cohort"],
        survival_time=clinic["OS"],
        survival_event=1 - clinic["OS_SOR"],  # the sheet marks those who were censored
        **({"biopsy": sheet["biopsy"]} if biopsy == "both" else {}),
    )
    expr = set_design(expr, "counts")
    if biopsy == "both":
        expr = set_design(expr, subject="patient", group="biopsy", control="before")
    return cited(
        add_symbols(expr, "human"),
        "Melanoma treated with nivolumab",
        "Riaz et al. (2017) Cell 171:934; GEO GSE91061",
    )


def _only(expr: xr.DataArray, **annotations: object) -> xr.DataArray:
    """``expr`` with these annotations of its samples, and no others."""
    columns = {name: np.array(np.asarray(cells).tolist()) for name, cells in annotations.items()}
    bare = expr.reset_coords(drop=True).drop_attrs(deep=False)
    return bare.assign_coords({name: ("sample", cells) for name, cells in columns.items()})
