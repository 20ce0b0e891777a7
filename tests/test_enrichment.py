import networkx as nx
import numpy as np
import pytest
import xarray as xr
from scipy import stats

import dynnetkit as dnk
from dynnetkit.core.matching import graph_matrix
from dynnetkit.enrichment import enrichment_table

GENES = [f"Gene{i}" for i in range(100)]
SETS = {"early": [gene.upper() for gene in GENES[:20]], "late": [*GENES[50:80], "elsewhere"]}


def test_equals_fishers_test_whatever_the_letter_case():
    result = dnk.enrich(GENES[12:22], SETS, background=GENES)
    expected = stats.fisher_exact([[8, 2], [12, 78]], alternative="greater").pvalue
    assert result.p_value.values == pytest.approx([expected, 1])
    assert result.set_size.values.tolist() == [20, 30]
    assert result.finding == "1 gene set enriched at an FDR of 0.05, led by early."


def test_probes_of_one_symbol_count_once():
    probes = xr.Dataset(
        coords={"gene": [f"p{i}" for i in range(200)], "symbol": ("gene", GENES * 2)}
    )
    by_probe = dnk.enrich(["p0", "p100", "p1"], SETS, background=probes)
    xr.testing.assert_equal(by_probe, dnk.enrich(GENES[:2], SETS, background=GENES))


def test_a_poor_match_shows_both_sides():
    with pytest.raises(dnk.InputError, match=r"It has 7157, 672; the data have Gene0"):
        dnk.enrich(GENES[:5], {"ids": ["7157", "672"]}, background=GENES)


def test_a_graphs_matrix_ignores_direction_loops_and_repeats():
    graph = nx.MultiDiGraph([("a", "b"), ("b", "a"), ("a", "a"), ("b", "c"), ("c", "d")])
    assert graph_matrix(graph, list("cba")).toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def collection(rng, genes, sets=40, size=60):
    return {f"SET_{i}": rng.choice(genes, size, replace=False).tolist() for i in range(sets)}


@pytest.mark.parametrize("sets", [4, 40])
def test_unnamed_ids_do_not_make_named_genes_enriched(sets):
    rng, named = np.random.default_rng(0), [f"Gene{i}" for i in range(1000)]
    listed, known = rng.choice(named, 200, replace=False), collection(rng, named, sets)
    result = dnk.enrich(listed, known, background=named + [f"ENSG{i:011}" for i in range(9000)])
    xr.testing.assert_equal(result, dnk.enrich(listed, known, background=named))
    assert not result.enriched.any()


@pytest.fixture(scope="module")
def modules():
    expr = dnk.simulate.coexpression(genes=400, modules=3)
    return dnk.coexpression.modules(expr, power=4), dnk.simulate.module_gene_sets(expr)


def test_one_fdr_covers_all_modules(modules, tmp_path):
    found, sets = modules
    result = dnk.enrich(found, sets)
    assert result.fdr.dims == ("module", "gene_set")
    expected = stats.false_discovery_control(result.p_value.values.ravel())
    assert result.fdr.values.ravel() == pytest.approx(expected)
    alone = dnk.enrich(found.gene[found.label == 2], sets, background=found)
    second = result.sel(module=2, gene_set=alone.gene_set)
    assert second.p_value.values == pytest.approx(alone.p_value.values)
    assert result.module_name.values.tolist() == [f"Pathway of planted module {i}" for i in "123"]
    dnk.save(result, tmp_path / "sets.nc")
    table = enrichment_table(dnk.load(tmp_path / "sets.nc"))
    assert table[table.module == 2].hit_genes.iloc[0] == alone.hit_genes.values[0]
    assert "Pathway of planted module 1" in dnk.plot.enrichment(result)["Set"]


def test_near_identical_sets_are_shown_once_and_all_tested(modules):
    found, sets = modules
    twins = sets | {"Twin": sets["Pathway of planted module 1"][2:]}
    first = dnk.enrich(found, twins).sel(module=1, gene_set=["Pathway of planted module 1", "Twin"])
    assert first.enriched.all()
    assert first.shown.sum() == 1
    assert first.merged.sum() >= 1


def test_named_lists_are_each_tested():
    result = dnk.enrich({"a": GENES[:10], "b": GENES[50:65], "c": []}, SETS, background=GENES)
    assert result.hits.sel(gene_set="early").values.tolist() == [10, 0, 0]
    assert result.module_name.values.tolist() == ["Early", "Late", ""]
    with pytest.raises(dnk.InputError, match="needs background="):
        dnk.enrich(GENES[:10], SETS)


def test_subnetworks_are_described_and_not_tested():
    result = dnk.subnetworks.cossy(*dnk.simulate.subnetworks(), top=3, permutations=0)
    described = dnk.enrich(result, dnk.subnetworks.members(result))
    assert described.hits.values.max(axis=1).min() >= 5
    assert (described.module_name != "").all()
    assert not described.enriched.any()


def test_no_testable_set_gives_an_empty_result(modules):
    for genes in (modules[0], modules[0].gene[:50]):
        result = dnk.enrich(genes, modules[1], background=modules[0], min_size=1000)
        assert len(enrichment_table(result)) == 0
        dnk.plot.enrichment(result)
