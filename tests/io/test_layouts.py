"""Tables with more than samples in them. pandas, told where to look, gives the right values."""

import numpy as np
import pandas as pd
import pytest

import dynnetkit as dnk

pytestmark = pytest.mark.filterwarnings("ignore::dynnetkit.Caution")


def same(expr, frame):
    assert list(expr.gene.values) == list(map(str, frame.index))
    assert list(expr["sample"].values) == list(frame.columns)
    np.testing.assert_allclose(expr, frame)


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(5, 1.5, (60, 1)) * rng.lognormal(0, 0.2, (60, 6)))
    names = [f"{arm}_{n}" for arm in ("WT", "KO") for n in (1, 2, 3)]
    return pd.DataFrame(values, pd.Index([f"g{n}" for n in range(60)], name="gene"), names)


@pytest.mark.parametrize(
    ("file", "ids", "samples"),
    [
        ("extra-columns/counts.csv", "gene", r"(S\d+)"),
        ("several-measures-per-sample/genes.fpkm_tracking", "tracking_id", r"(S\d+)_FPKM"),
        ("perseus/perseus_export.txt", "Protein IDs", r"LFQ intensity (S\d+)"),
        ("peaks/peaks.csv", "compound", r"(S\d+)"),
        ("row-numbers/merged.csv", "X.1", r"(S\d+)"),
    ],
)
def test_only_samples_become_samples(cases, file, ids, samples):
    frame = (
        pd.read_csv(cases / file, sep=None, engine="python").set_index(ids).filter(regex=samples)
    )
    frame.columns = frame.columns.str.extract(samples)[0]
    same(dnk.read_expression(cases / file), frame.drop_duplicates())


NOISE = np.random.default_rng(1).uniform(size=60)


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    "extra",
    [
        lambda c: {
            "baseMean": c.mean(axis=1),
            "log2FoldChange": NOISE,
            "stat": NOISE,
            "padj": NOISE,
        },
        lambda c: {"logFC": NOISE, "t": NOISE, "P.Value": NOISE, "adj.P.Val": NOISE, "B": NOISE},
        lambda c: {"logFC": NOISE, "logCPM": NOISE, "LR": NOISE, "PValue": NOISE, "FDR": NOISE},
        lambda c: {"KO_vs_WT.log2FC": NOISE, "KO_vs_WT.padj": NOISE},
        lambda c: {f"{a}_{s}": c.mean(axis=1) for a in ("WT", "KO") for s in ("mean", "sd")},
        lambda c: {"Average": c.mean(axis=1), "SD": c.std(axis=1), "Total": c.sum(axis=1)},
        lambda c: {"Summe": c.sum(axis=1), "Laenge": (NOISE * 5000).round()},
        lambda c: {"X": np.arange(60) + 1, "GC (%)": NOISE, "Length (bp)": (NOISE * 900).round()},
    ],
)
def test_results_and_summaries_are_annotations(write, counts, extra, is_first):
    extra = pd.DataFrame(extra(counts), counts.index)
    frame = pd.concat([extra, counts] if is_first else [counts, extra], axis=1)
    same(dnk.read_expression(write(frame.to_csv())), counts)


@pytest.mark.parametrize(
    "names",
    [
        ["A", "B", "C", "D", "E", "F"],
        ["Total", "Nuclear", "Cytoplasm", "SD", "Max", "Input"],
        ["Input", "IP1", "IP2", "IP3", "IP4", "pool"],
        ["0 min", "5 min", "10 min", "20 min", "40 min", "80 min"],
        ["liver_mean", "lung_mean", "heart_mean", "gut_mean", "skin_mean", "brain_mean"],
        ["logFC_1h", "logFC_2h", "logFC_3h", "logFC_4h", "logFC_5h", "logFC_6h"],
        ["a_high", "b_high", "c_high", "a_low", "b_low", "c_low"],
        ["Exp1_WT", "Exp1_KO", "Exp2_WT", "Exp2_KO", "Exp3_WT", "Exp3_KO"],
    ],
)
def test_samples_with_odd_names_stay(write, counts, names):
    counts.columns = names
    same(dnk.read_expression(write(counts.to_csv())), counts)


def test_a_failed_sample_stays(write, counts):
    counts["KO_3"] = (3 * NOISE).round()
    same(dnk.read_expression(write(counts.to_csv())), counts)


@pytest.mark.parametrize(
    ("first", "second", "measure"),
    [
        ("{}_count", "{}_FPKM", "fpkm"),
        ("Read_Count.{}", "TPM.{}", "TPM"),
        ("{} (raw counts)", "{} (normalized)", "normalized"),
        ("{}.AVG_Signal", "{}.Detection Pval", "Detection Pval"),
        ("{}", "{}_tpm", "tpm"),
    ],
)
def test_one_of_several_measures_is_read(write, counts, first, second, measure):
    other = counts / 7
    frame = pd.concat(
        [other.rename(columns=second.format), counts.rename(columns=first.format)], axis=1
    )
    file = write(frame.to_csv())
    with pytest.warns(dnk.Caution, match="several measures"):
        same(dnk.read_expression(file), counts)
    same(dnk.read_expression(file, measure=measure), other)


def test_ids_need_not_come_first(write, counts):
    plain = counts.reset_index()
    for frame in (
        plain.set_axis(np.arange(60) * 3 + 2),  # R's row names, after rows were dropped
        plain.rename(columns={"gene": "X"}).reset_index(names="X.1"),
        plain.assign(chr="chr1").set_index("chr"),
        plain.iloc[:, [1, 2, 3, 4, 5, 6, 0]].set_index("WT_1"),
    ):
        same(dnk.read_expression(write(frame.to_csv())), counts)


def test_copied_rows_are_not_added(write, counts):
    same(dnk.read_expression(write(pd.concat([counts, counts[:5]]).to_csv())), counts)


def test_samples_in_rows(cases, write, counts):
    file = cases / "samples-in-rows/expression.csv"
    same(dnk.read_expression(file), pd.read_csv(file, index_col=0).T)
    few = counts[:3].set_axis([f"GSM1000{n}" for n in range(6)], axis=1)
    same(dnk.read_expression(write(few.T.to_csv())), few)
    described = counts[:3].T.rename_axis("patient").assign(sex=list("fmfmfm"), age=range(40, 46))
    expr = dnk.read_expression(write(described.to_csv()))
    same(expr, counts[:3])
    assert list(expr.age.values) == list(range(40, 46))


def test_samples_in_rows_need_no_ids(cases, write, counts):
    file = cases / "samples-in-rows-without-ids/steady_state.txt"
    np.testing.assert_allclose(dnk.read_expression(file, genes="columns"), pd.read_table(file).T)
    expr = dnk.read_expression(write(counts.T.to_csv(index=False)), genes="columns")
    assert (expr.values == counts.values).all()


def test_xena_calls_its_header_sample(write, counts):
    counts.columns = [f"TCGA-AB-000{n}-01" for n in range(6)]
    same(dnk.read_expression(write(counts.rename_axis("sample").to_csv())), counts)


def test_maxquant(cases):
    file = cases / "maxquant/proteinGroups.txt"
    table = pd.read_table(file, index_col=0)
    table = table[table["Reverse"].isna() & table["Potential contaminant"].isna()]
    for measure in (None, "Intensity"):
        prefix = f"{measure or 'LFQ intensity'} "
        frame = table.filter(regex=f"^{prefix}").rename(columns=lambda name: name[-3:])
        expr = dnk.read_expression(file, measure=measure)
        same(expr, frame.replace(0, np.nan))
    assert (list(expr.symbol.values), dnk.design(expr).scale) == (
        list(table["Gene names"]),
        "linear",
    )


PROTEINS = {
    "FragPipe": "Protein|Protein ID|Entry Name|Gene|Protein Length|Combined Spectral Count"
    "|a Spectral Count|b Spectral Count|a Intensity|b Intensity|a MaxLFQ Intensity"
    "|b MaxLFQ Intensity\nsp/P1|P1|X_HUMAN|X|10|3|1|2|5|6|2000|0\n"
    "contam_sp/P9|P9|K_HUMAN|K|10|3|1|2|5|6|7|8\nsp/P2|P2|Y_HUMAN|Y;Z|10|3|1|2|5|6|3000|4000\n",
    "DIA-NN": "Protein.Group|Protein.Names|Genes|N.Sequences|D:\\runs\\a.raw|/data/b.mzML\n"
    "P1|X_HUMAN|X|4|2000|\nP2|Y_HUMAN|Y;Z|7|3000|4000\n",
    "Perseus": "a|b|Reverse|Peptides|Some ratio|Protein IDs|Gene names\n#!{Type}E|E|C|N|N|T|T\n"
    "#!{C:Group}wt|ko|||||\n2000|NaN||3|0.5|P1|X\n1|1|+|3|0.5|REV__P9|\n3000|4000||4|0.7|P2|Y;Z\n",
    "old Perseus": "a|b|C: Reverse|N: Some ratio|T: Protein IDs|T: Gene names\n"
    "2000|NaN||0.5|P1|X\n3000|4000||0.7|P2|Y;Z\n",
    "MaxQuant through R": "Protein.IDs|Gene.names|iBAQ.peptides|iBAQ.a|iBAQ.b|LFQ.intensity.a"
    "|LFQ.intensity.b\nP1|X|3|1|1|2000|0\nCON__P9|K|3|1|1|5|5\nP2|Y;Z|3|1|1|3000|4000\n",
}


@pytest.mark.parametrize("tool", PROTEINS)
def test_other_tables_of_proteins(write, tool):
    expr = dnk.read_expression(write(PROTEINS[tool].replace("|", "\t")))
    same(expr, pd.DataFrame({"a": [2000, 3000], "b": [np.nan, 4000]}, ["P1", "P2"]))
    assert (list(expr.symbol.values), dnk.design(expr).scale) == (["X", "Y /// Z"], "linear")
    assert tool != "Perseus" or list(expr.Group.values) == ["wt", "ko"]


@pytest.mark.parametrize(
    ("folder", "pattern", "samples", "counts", "tpm"),
    [
        (".", "liver*/quant.sf", ["liver1", "liver2", "liver3", "liver4"], "NumReads", "TPM"),
        ("others", "*.abundance.tsv", ["A", "B"], "est_counts", "tpm"),
        ("others", "*.genes.results", ["A", "B"], "expected_count", "TPM"),
    ],
)
def test_quantifiers(cases, folder, pattern, samples, counts, tpm):
    folder = cases / "one-file-per-sample" / folder
    files = sorted(folder.glob(pattern))
    tables = [pd.read_table(file, index_col=0) for file in files]
    for path, measure, column, scale in (
        (files, None, counts, "counts"),
        (folder / pattern, "TPM", tpm, "linear"),
        (folder if "liver1" in samples else files, "counts", counts, "counts"),
    ):
        expr = dnk.read_expression(path, measure=measure)
        same(expr, pd.concat([table[column] for table in tables], axis=1, keys=samples))
        assert dnk.design(expr).scale == scale


def test_the_merged_table_of_nf_core_holds_counts(write, counts):
    frame = (counts + 0.25).assign(gene_name="A").rename_axis("gene_id")
    expr = dnk.read_expression(write(frame.to_csv(sep="\t"), "salmon.merged.gene_counts.tsv"))
    same(expr, counts + 0.25)
    assert dnk.design(expr).scale == "counts"


def test_a_quantifiers_titles_may_be_respelt(write):
    expr = dnk.read_expression(write("NAME,Length,tpm,Num Reads\nx,9,1,5.5\n", "a.csv"))
    same(expr, pd.DataFrame({"a": [5.5]}, ["x"]))


def star(forward, reverse):
    summary = "".join(f"N_{n}\t9\t900\t9\n" for n in ("unmapped", "multimapping", "noFeature"))
    return f"{summary}g1\t{forward + reverse}\t{forward}\t{reverse}\ng2\t0\t0\t0\n"


@pytest.mark.parametrize(("strands", "read"), [((2, 98), 98), ((95, 5), 95), ((48, 52), 100)])
def test_star_takes_the_strand_that_has_the_reads(write, tmp_path, strands, read):
    for name in ("a_", "b."):
        write(star(*strands), f"{name}ReadsPerGene.out.tab")
    same(dnk.read_expression(tmp_path), pd.DataFrame(dict.fromkeys("ab", (read, 0)), ["g1", "g2"]))


def test_files_of_one_name_go_by_their_folders(tmp_path):
    for number, name in enumerate("ab"):
        (folder := tmp_path / name / "out").mkdir(parents=True)
        (folder / "counts.txt").write_text(f"gene\tcount\ng1\t{number}\ng2\t500\n")
    expr = dnk.read_expression(tmp_path / "*/out/counts.txt")
    same(expr, pd.DataFrame({"a": [0, 500], "b": [1, 500]}, ["g1", "g2"]))


GTF = "".join(
    f'1\th\texon\t1\t9\t.\t+\t.\tgene_id "{g}"; transcript_id "ENST{t}"; gene_name "{g.upper()}";\n'
    for t, g in ((1, "a"), (1, "a"), (2, "b"), (3, "a"))
)


@pytest.mark.parametrize(
    ("mapping", "name"),
    [
        ({"ENST1": "a", "ENST2": "b", "ENST3": "a"}, None),
        ("ENST1.9\ta\tA\nENST2.1\tb\tB\nENST3.1\ta\tA\n", "tx2gene.tsv"),
        ("GENEID,TXNAME\na,ENST1\nb,ENST2\na,ENST3\n", "tx2gene.csv"),
        (GTF, "genes.gtf"),
    ],
)
def test_transcripts_are_summed_into_genes(write, mapping, name):
    rows = "".join(f"ENST{n}.2|x|\t9\t8\t1\t{n}.5\n" for n in (1, 2, 3, 4))
    file = write(f"Name\tLength\tEffectiveLength\tTPM\tNumReads\n{rows}", "s.quant.sf")
    with pytest.warns(dnk.Caution, match="without a gene.*ENST4"):
        expr = dnk.read_expression(file, transcripts=write(mapping, name) if name else mapping)
    same(expr, pd.DataFrame({"s": [5, 2.5]}, ["a", "b"]))
    assert dnk.design(expr).scale == "counts"
    assert name != "genes.gtf" or list(expr.symbol.values) == ["A", "B"]
    with pytest.raises(dnk.InputError, match="only 0 of the 4 transcripts"):
        dnk.read_expression(file, transcripts={"other": "a"})


def test_a_file_for_each_series(cases, write):
    files = sorted((cases / "one-file-per-series").iterdir())
    course = dnk.read_timecourse(files)
    assert (course.sizes["gene"], course.sizes["sample"], course.paired.item()) == (5, 3, True)
    for file in files:
        frame = pd.read_table(file, index_col=0)
        np.testing.assert_allclose(course.sel(sample=file.stem, time=frame.index.values), frame.T)
    files = [write(f"gene,0h,2h\nx,{n}.5,3\ny,1,2\n", f"mouse{n}.csv") for n in (1, 2)]
    assert dnk.read_timecourse(files).sel(gene="x").values.tolist() == [[1.5, 3], [2.5, 3]]


@pytest.mark.parametrize(
    ("names", "times", "unit"),
    [
        ("ZT4_a ZT0_a ZT12_a", [4, 0, 12], "h"),
        ("salt2h_1 salt30min_1 salt12h_1", [2, 0.5, 12], "h"),
        ("E10.5 E9.5 E12", [10.5, 9.5, 12], "d"),
        ("heart_E10.5_r1 heart_E9.5_r1 heart_E12_r1", [10.5, 9.5, 12], "d"),
        ("LPS_0p5h_D1 LPS_0h_D1 LPS_1.5h_D1", [0.5, 0, 1.5], "h"),
        ("iPS_D7_a iPS_D0_a iPS_D14_a", [7, 0, 14], "d"),
        ("liverCT18a1 liverCT2a1 liverCT22a1", [18, 2, 22], "h"),
        ("t2h_a t0h_a t30min_a", [2, 0, 0.5], "h"),
    ],
)
def test_times_inside_names(write, names, times, unit):
    file = write(f"gene {names}\nx {' '.join(map(str, times))}\n")
    course = dnk.read_timecourse(file, scale="log")
    assert course.values.ravel().tolist() == course.time.values.tolist() == sorted(times)
    assert course.time.attrs.get("units") == unit


@pytest.mark.parametrize("names", ["D1_a D2_a D3_a", "P1 P2 P3", "S1 S2 S3", "1h30min_a 2h_a 3h_a"])
def test_other_numbers_in_names_are_not_times(write, names):
    with pytest.raises(dnk.InputError, match="time"):
        dnk.read_timecourse(write(f"gene {names}\nx 1.5 2 3\n"))


def test_arms_beside_the_times_are_not_pooled(cases, write):
    names = [f"{arm}{h}h_{n}" for arm in ("salt", "cold") for h in (1, 2) for n in (1, 2)]
    course = dnk.read_timecourse(write(f"gene {' '.join(names)}\nx 1.5 2 3 4 5 6 7 8\n"))
    assert list(course.group.values) == ["salt", "salt", "cold", "cold"]
    assert course.values[0].tolist() == [[1.5, 3], [2, 4], [5, 7], [6, 8]]
    plain = dnk.read_timecourse(cases / "times-in-names/expression.csv")
    assert (plain.time.values.tolist(), plain.sizes["sample"]) == ([0, 4, 8, 12], 2)


def test_a_last_line_that_may_be_cut_off_is_pointed_out(write):
    text = "gene,a,b\n" + "".join(f"g{n},1.25,{n}.75\n" for n in range(5))
    assert dnk.cautions(dnk.read_expression(write(text[:-1]))) == []
    for end in (-2, -4, -5):
        assert "not cut off" in dnk.cautions(dnk.read_expression(write(text[:end])))[0]
