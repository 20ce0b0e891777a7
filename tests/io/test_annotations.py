"""Symbols, gene sets and networks from the tables of public resources."""

from xml.etree import ElementTree

import networkx as nx
import pytest

import dynnetkit as dnk


def test_platforms_and_genome_annotations_give_symbols(cases):
    folder = cases / "platforms-and-annotation"
    symbols = dnk.read_symbols(folder / "GPL6244_like.txt")
    assert symbols == {str(7896740 + 2 * n): f"OR4F{n}" for n in range(40)}
    assert dnk.read_symbols(folder / "ensembl.gff3") == {"ENSG00000223972": "DDX11L1"}
    assert dnk.read_symbols(folder / "refseq.gff")["100287102"] == "DDX11L1"


@pytest.mark.parametrize(
    "text",
    [
        "ID\tGENE\tGENE_NAME\tGENE_SYMBOL\np1\t7\tlong name\tA /// B\np2\t\t\t\n",
        "ID\tgene_assignment\tx\np1\tNM_1 // A // a/b // 1p /// NM_2 // B // c /// NM_3 // A"
        "\t1\np2\t---\t1\n",
        "ID\tSpecies\tILMN_Gene\np1\tHomo sapiens\tA /// B\n",
    ],
)
def test_the_makers_columns_of_symbols(write, text):
    assert dnk.read_symbols(write(text)) == {"p1": "A /// B"}


def test_accessions_are_not_taken_for_symbols(write):
    with pytest.raises(dnk.InputError, match="no column of gene symbols"):
        dnk.read_symbols(write("ID\tGB_ACC\tSPOT_ID\np1\tNM_1\tx\n"))


def test_a_chip_is_joined_by_the_column_that_has_the_ids(write):
    chip = write("ensgene,entrez,symbol\nENSG1,7157,TP53\nENSG2,2353,FOS\n", "ids.csv")
    expr = dnk.read_expression(write("gene,a\n2353,1.5\n7157,2\n"), chip=chip)
    assert list(expr.symbol.values) == ["FOS", "TP53"]


def test_a_family_of_samples(write):
    sample = "^SAMPLE = GSM{0}\n!Sample_characteristics_ch1 = age: {0}\n!sample_table_begin\n"
    sample += "ID_REF\tVALUE\tCALL\n{1}!sample_table_end\n"
    text = "^SERIES = GSE1\n" + sample.format(1, "x\t1.5\tP\ny\t2\tA\n")
    text += sample.format(2, "y\t4\tP\nx\t3\n")
    expr = dnk.read_expression(write(text))
    assert (expr.values.tolist(), list(expr.age.values)) == ([[1.5, 3], [2, 4]], [1, 2])
    with pytest.raises(dnk.InputError, match="cut off"):
        dnk.read_expression(write(text[:-20]))


def test_strings_terms_and_aliases(write):
    terms = "#string_protein_id\tcategory\tterm\tdescription\n"
    terms += "9.P1\tProcess\tGO:1\tGrowth\n9.P1\tDomain\tPF1\tCoil\n9.P2\tProcess\tGO:1\tGrowth\n"
    aliases = "#string_protein_id\talias\tsource\n9.P1\t11\tKEGG_GENEID\n9.P1\ta\tUniProt_GN_Name\n"
    aliases += "9.P2\tb\tRefSeq_gene\n9.P1\tNC_1\tRefSeq\n9.P2\tNC_1\tRefSeq\n"
    terms, aliases = write(terms, "terms.txt"), write(aliases, "aliases.txt")
    assert dnk.read_gene_sets(terms) == {"Growth (GO:1)": ["P1", "P2"], "Coil (PF1)": ["P1"]}
    assert dnk.read_gene_sets(terms, category="proc", info=aliases) == {"Growth (GO:1)": ["a", "b"]}
    assert dnk.read_symbols(aliases) == {"P1": "a", "11": "a", "a": "a", "P2": "b", "b": "b"}


@pytest.mark.parametrize(
    "text",
    [
        "up\tA\nup\tB\ndown\tC\n",
        "gene\tterm\nA\tup\nB\tup\nC\tdown\n",
        "gs_cat\tgs_name\tentrez_gene\tgene_symbol\nH\tup\t1\tA\nH\tup\t2\tB\nH\tdown\t3\tC\n",
    ],
)
def test_a_table_of_sets_is_not_read_as_gmt(write, text):
    assert dnk.read_gene_sets(write(text, "sets.tsv")) == {"up": ["A", "B"], "down": ["C"]}


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight,PMID\nA,B,1,7;8\nA,C,-1,9\n",
        "tf,confidence,target,mor\nA,A,B,1\nA,C,C,-1\n",
        "A\tB\tActivation\t123\nA\tC\tRepression\t456\nA\tC\tUnknown\t789\n",
        "source,target,source_genesymbol,target_genesymbol,is_stimulation,is_inhibition\n"
        "P1,P2,A,B,True,False\nP1,P3,A,C,False,True\n",
        "regulator,target,effect\nA,B,+\nA,C,-\n",
    ],
)
def test_signed_regulators(write, text):
    graph = dnk.read_network(write(text))
    assert type(graph) is nx.DiGraph
    assert list(graph.edges(data="weight")) == [("A", "B", 1), ("A", "C", -1)]


def test_an_edge_with_both_signs_has_no_weight(write):
    with pytest.warns(dnk.Caution, match="both signs.*A → B"):
        graph = dnk.read_network(write("tf,target,mor\nA,B,1\nA,B,-1\n"))
    assert list(graph.edges(data="weight")) == [("A", "B", None)]


def test_strings_web_export(cases):
    file = cases / "string-export/string_interactions.tsv"
    graph = dnk.read_network(file)
    assert (type(graph), len(graph.edges)) == (nx.Graph, 4)
    assert graph.nodes["Dd4"] == {"string_id": "1.PDd4"}
    for least in (700, 0.7):
        kept = dnk.read_network(file, min_score=least).edges(data="combined_score")
        assert list(kept) == [("Aa1", "Cc3", 0.8), ("Cc3", "Dd4", 0.7)]


def test_a_gap_in_an_edge_list(cases):
    graph = dnk.read_network(cases / "edge-list-with-a-gap/edges.csv")
    assert [weight for *_, weight in graph.edges(data="weight")] == [0.5, None, 0.25]


def test_cytoscapes_own_files(cases):
    folder = cases / "cytoscape"
    with pytest.warns(dnk.Caution, match="merged: TP53"):
        graph = dnk.read_network(folder / "cy_dupname.graphml")
    assert list(graph.edges) == [("TP53", "MDM2"), ("ATM", "TP53")]
    graph = dnk.read_network(folder / "cy_sharedkey.graphml")
    assert (graph.nodes["TP53"]["score"], graph.edges["TP53", "MDM2"]["score"]) == (0.5, 3)
    for name in ("net.cx2", "net_pretty.cx2"):
        graph = dnk.read_network(folder / name)
        assert list(graph.edges(data="interaction")) == [("TP53", "MDM2", "pp")]


@pytest.mark.parametrize(
    "text",
    [
        '[{"CXVersion":"2.0"},{"attributeDeclarations":[{"nodes":{"name":{"a":"n"}},"edges":'
        '{"w":{"v":0.5}}}]},{"nodes":[{"id":0,"v":{"n":"A"}}]},{"nodes":[{"id":1,"v":{"n":"B"}}]},'
        '{"edges":[{"id":0,"s":0,"t":1}]}]',
        '[{"nodes":[{"@id":0,"n":"A"},{"@id":1,"n":"B"}]},{"edges":[{"@id":2,"s":0,"t":1}]},'
        '{"edgeAttributes":[{"po":2,"n":"w","v":"0.5","d":"double"}]}]',
    ],
)
def test_cx_with_declared_or_separate_attributes(write, text):
    assert list(dnk.read_network(write(text, "net.json")).edges(data="w")) == [("A", "B", 0.5)]


def test_graphml_has_the_graphs_attributes_before_its_edges(tmp_path):
    dnk.write_network(nx.Graph([("A", "B")], name="mine"), file := tmp_path / "a.graphml")
    tags = [child.tag.rpartition("}")[2] for child in ElementTree.parse(file).find("{*}graph")]
    assert tags == ["data", "node", "node", "edge"]
