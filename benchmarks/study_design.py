"""The linear model beside limma, and its false findings on real noise.

python benchmarks/study_design.py [limma] [noise] [quality]   (needs DYNNETKIT_DATA; limma needs R)
"""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import row, run_parts, timed

import dynnetkit as dnk

DATA = Path(os.environ["DYNNETKIT_DATA"])
RUNS = int(os.environ.get("RUNS", 200))
co, pre = dnk.coexpression, dnk.preprocess


def melanoma():
    folder = DATA / "cohort_melanoma_riaz"
    table = folder / "GSE91061_BMS038109Sample.hg19KnownGene.raw.csv.gz"
    return dnk.read_expression(table, folder / "samples.csv")


def covid():
    folder = DATA / "cohort_covid_pbmc"
    sheet = pd.read_csv(folder / "GSE152418_Metadata.csv")
    names = {"title": "sample", "gender:ch1": "sex", "disease state:ch1": "disease"}
    counts = dnk.read_expression(
        folder / "GSE152418_p20047_Study1_RawCounts.gz", sheet[list(names)].rename(columns=names)
    )
    return counts.isel(sample=counts.disease != "Convalescent")


def voom(counts, by, control, others):
    """limma-voom's table and its seconds, from filtering and TMM to eBayes."""
    sheet = pd.DataFrame({name: counts[name].values for name in others}, counts.sample.values)
    sheet["tested"] = (counts[by].values != control).astype(int)
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{name}.csv" for name in ("values", "samples", "out")]
        counts.to_pandas().to_csv(files[0])
        sheet.to_csv(files[1])
        formula = "~" + "+".join([*others, "tested"])
        script = Path(__file__).with_name("limma.R")
        seconds = subprocess.check_output(["Rscript", script, *files, formula, "tested", "voom"])
        table = pd.read_csv(files[2], index_col=0)
    return table.set_axis(table.index.astype(str)), float(seconds)


def limma():
    row("Study", "r of t", "Genes found", "By limma", "dynnetkit", "limma-voom", "Speed-up")
    for name, counts, by, control, others, covariates in (
        ("Melanoma, paired", melanoma(), "PreOn", "Pre", ["PatientID"], None),
        ("COVID-19, with sex", covid(), "disease", "Healthy", ["sex"], "sex"),
        ("Pasilla", dnk.datasets.pasilla(), "condition", "untreated", [], None),
    ):
        runs = [timed(pre.differential, counts, by, covariates=covariates) for _ in range(3)]
        result, ours = runs[0][0], statistics.median(run[1] for run in runs)
        table, theirs = voom(counts, by, control, others)
        agreement = result.t.to_series().corr(table["t"])
        found = int((result.fdr <= 0.05).sum())
        ranked = np.sort(table["p"])
        passing = np.flatnonzero(ranked <= 0.05 * np.arange(1, len(table) + 1) / len(table))
        times = f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×"
        row(name, f"{agreement:.4f}", found, passing.max(initial=-1) + 1, *times)


def cohorts():
    """Real values without their annotations: any label that is drawn for them is noise."""
    tumours = melanoma()
    tumours = pre.normalize(tumours.isel(sample=tumours.PreOn == "Pre"))
    for name, expr in (
        ("liver", dnk.datasets.liver()),
        ("glioblastoma", dnk.datasets.glioblastoma()),
        ("melanoma", tumours),
    ):
        expr = pre.filter_genes(expr.reset_coords(drop=True), most_variable=2000, max_missing=0)
        yield name, expr.drop_attrs(), co.modules(expr).label


def annotated(expr, values, **columns):
    expr = expr.isel(sample=np.arange(values.shape[1]) % expr.sizes["sample"]).copy(data=values)
    columns["sample"] = np.arange(values.shape[1]).astype(str)
    return expr.assign_coords({name: ("sample", cells) for name, cells in columns.items()})


def drawn(expr, samples, random):
    return expr.values[:, random.choice(expr.sizes["sample"], samples, replace=False)]


def sides(random, size):
    return random.permutation(np.resize(["control", "case"], size))


def repeated_subjects(expr, random):
    """10 subjects with 4 visits each, which differ by a share of another real sample."""
    subject = np.repeat(np.arange(10), 4)
    both = drawn(expr, 50, random)
    values = both[:, subject] + 0.5 * both[:, 10:]
    trait, group = random.normal(size=10)[subject], sides(random, 10)[subject]
    return annotated(expr, values, subject=subject, trait=trait, group=group)


def technical_replicates(expr, random):
    subject = np.repeat(np.arange(8), 3)
    values = drawn(expr, 8, random)[:, subject]
    values += 0.1 * values.std() * random.normal(size=values.shape)
    trait, group = random.normal(size=8)[subject], sides(random, 8)[subject]
    return annotated(expr, values, subject=subject, trait=trait, group=group)


def one_outlier(expr, random):
    """One of 24 samples lies 8 SD out in a third of the genes, and in the trait."""
    values, trait = drawn(expr, 24, random), random.normal(size=24)
    values[::3, 0] += 8 * values[::3].std(axis=1)
    trait[0] = 8
    return annotated(expr, values, trait=trait, group=np.repeat(["case", "control"], [6, 18]))


def uneven_batch(expr, random):
    """One batch has 8 cases and 2 controls, the other the reverse. It is removed first."""
    values, run = drawn(expr, 20, random), np.repeat([0, 1], 10)
    values += np.outer(values.std(axis=1) * random.normal(size=len(values)), run)
    group = np.repeat(["case", "control", "case", "control"], [8, 2, 2, 8])
    study = annotated(expr, values, batch=run, group=group, trait=run + random.normal(size=20))
    return pre.remove_batch(study, "batch", keep="group") if random.random() < 0.5 else study


def unrelated_survival(expr, random):
    death, end = random.exponential(size=(2, 50)) * [[1], [2]]
    times = {"trait_time": np.minimum(death, end), "trait_event": (death < end).astype(float)}
    return annotated(expr, drawn(expr, 50, random), **times)


def noise():
    """The share of runs with any finding at an FDR of 0.05."""
    row("Study", "Data", "differential", "module_traits", "gene_significance")
    studies = list(cohorts())
    for scenario in (
        repeated_subjects,
        technical_replicates,
        one_outlier,
        uneven_batch,
        unrelated_survival,
    ):
        for name, expr, labels in studies:
            found = []
            for seed in range(RUNS):
                study = scenario(expr, np.random.default_rng(seed))
                results = [
                    pre.differential(study) if "group" in study.coords else None,
                    co.module_traits(co.module_eigengenes(study, labels), "trait"),
                    co.gene_significance(study, "trait"),
                ]
                found.append([np.nan if r is None else (r.fdr <= 0.05).any() for r in results])
            shares = np.array(found, float).mean(axis=0)
            row(scenario.__name__, name, *("" if np.isnan(s) else f"{s:.1%}" for s in shares))


def quality():
    expr = dnk.simulate.coexpression(genes=2000, samples=8000)
    row("sample_quality, 8,000 samples", f"{timed(pre.sample_quality, expr)[1]:.1f} s")


if __name__ == "__main__":
    run_parts(limma, noise, quality)
