"""Downloads, from a server that the test starts on this machine."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import dynnetkit as dnk
from dynnetkit.datasets import _downloads as files
from dynnetkit.datasets import _geo_string as by_name
from tests.io.test_formats import GEO
from tests.io.test_networks import INFO, LINKS

SETS, NAME = b"a\tna\tX\tY\n", "genesets/h.all.v7.0.symbols.gmt"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The server's files, by path. A list is answered in turn, and a number is a status.

    Every address that the package knows points at it.
    """
    contents = {"/sets": SETS}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = contents.get(self.path, 404)
            answer = answer.pop(0) if isinstance(answer, list) else answer
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(b"" if isinstance(answer, int) else answer)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        pinned = {NAME: {"url": f"{address}/sets", "sha256": hashlib.sha256(SETS).hexdigest()}}
        monkeypatch.setattr(files, "PINNED", pinned)
        monkeypatch.setattr(by_name, "GEO", address)
        monkeypatch.setattr(by_name, "GEO_SITE", address)
        monkeypatch.setattr(files, "_PAUSES", (0, 0))
        monkeypatch.setattr(by_name, "STRING", address)
        monkeypatch.delenv("DYNNETKIT_DATA", raising=False)
        monkeypatch.setenv("DYNNETKIT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield contents
        server.shutdown()


def test_a_download_is_kept_and_a_data_folder_comes_first(served, tmp_path, monkeypatch):
    folder = dnk.datasets.fetch_all(tmp_path / "class")
    served.clear()
    assert dnk.datasets.hallmarks() == {"a": ["X", "Y"]}
    assert (folder / NAME).read_bytes() == SETS
    (folder / NAME).write_text("b\tna\tZ\n")
    monkeypatch.setenv("DYNNETKIT_DATA", str(folder))
    with pytest.warns(dnk.Caution, match="not the published file"):
        assert dnk.datasets.hallmarks() == {"b": ["Z"]}


def test_a_failure_says_which_file_to_put_where(served, tmp_path):
    served["/sets"] = b"something else"
    with pytest.raises(dnk.InputError, match="not the published file"):
        dnk.datasets.hallmarks()
    served.clear()
    with pytest.raises(dnk.InputError, match=f"HTTP 404.*/sets.*{NAME}.*DYNNETKIT_DATA"):
        dnk.datasets.hallmarks()
    assert not (tmp_path / "cache" / NAME).exists()


def test_a_simulation_stands_in_only_for_a_failed_download(served):
    simulated, sets = {"planted": ["G1"]}, served.pop("/sets")
    with pytest.warns(dnk.Caution, match="simulated data stand in.*HTTP 404.*DYNNETKIT_DATA"):
        assert dnk.datasets.or_simulated(dnk.datasets.hallmarks, simulated) is simulated
    with pytest.raises(dnk.InputError, match="sex"):
        dnk.datasets.or_simulated(lambda: dnk.datasets.liver("both"), simulated)
    served["/sets"] = sets
    assert dnk.datasets.or_simulated(dnk.datasets.hallmarks, simulated) == {"a": ["X", "Y"]}


MATRIX = "/series/GSE20nnn/GSE20986/matrix/GSE20986_series_matrix.txt.gz"
ARRAY = '!Series_type\t"array"\n!Sample_platform_id\t"GPL5"\t"GPL5"\n' + GEO
PLATFORM = "^PLATFORM = GPL5\n!platform_table_begin\nID\tGene symbol\np1\tFOS\np2\tA///B\n"
PLATFORM += "!platform_table_end\n"


def packed(text):
    return gzip.compress(text.encode())


def test_string_follows_its_documented_paths(served):
    served["/protein.physical.links.v12.0/9.protein.physical.links.v12.0.txt.gz"] = packed(LINKS)
    served["/protein.info.v12.0/9.protein.info.v12.0.txt.gz"] = packed(INFO)
    assert list(dnk.datasets.string_network(9).edges) == [("TP53", "MDM2")]


@pytest.mark.parametrize(
    "path",
    [
        "/platforms/GPLnnn/GPL5/annot/GPL5.annot.gz",
        "/query/acc.cgi?targ=self&acc=GPL5&form=text&view=full",
    ],
)
def test_an_array_gets_the_symbols_of_its_platform(served, path):
    served[MATRIX] = packed(ARRAY)
    with pytest.warns(dnk.Caution, match="no symbols"):
        assert dnk.datasets.geo("gse20986").shape == (2, 2)
    served[path] = packed(PLATFORM) if path.endswith(".gz") else PLATFORM.encode()
    assert dnk.datasets.geo("GSE20986").symbol.values.tolist() == ["FOS", "A /// B"]


def test_rna_seq_gets_the_counts_of_ncbi(served):
    served[MATRIX] = packed(
        '!Series_supplementary_file\t"own.csv.gz"\n!Sample_geo_accession\tGSM1\tGSM2\tGSM3\n'
        + "!Sample_organism_ch1"
        + "\tHomo sapiens" * 3
        + "\n!Sample_characteristics_ch1\tage: 1\tage: 2\tage: 3\n"
        + "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\tGSM3\n!series_matrix_table_end\n"
    )
    with pytest.raises(dnk.InputError, match=r"own\.csv\.gz.*HTTP 404"):
        dnk.datasets.geo("GSE20986")
    name = "GSE20986_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    served[f"/download/?type=rnaseq_counts&acc=GSE20986&format=file&file={name}"] = packed(
        "GeneID\tGSM9\tGSM3\tGSM1\n7157\t1\t2\t3\n2353\t4\t5\t6\n"
    )
    served["/download/?format=file&type=rnaseq_counts&file=Human.GRCh38.p13.annot.tsv.gz"] = packed(
        "GeneID\tSymbol\tDescription\n2353\tFOS\tx\n7157\tTP53\ty\n"
    )
    with pytest.warns(dnk.Caution, match="no counts for 1 sample: GSM2"):
        counts = dnk.datasets.geo("GSE20986")
    assert (counts.values.tolist(), counts.age.values.tolist()) == ([[2, 3], [5, 6]], [3, 1])
    assert (list(counts.symbol.values), dnk.design(counts).scale) == (["TP53", "FOS"], "counts")
    assert len(dnk.cautions(counts)) == 1


def test_an_absent_series_is_explained_by_the_list_of_its_files(served):
    with pytest.raises(dnk.InputError, match="no public series GSE12"):
        dnk.datasets.geo("GSE12")
    folder = "/series/GSEnnn/GSE12/matrix/"
    served[folder] = b"<html>GSE12-GPL5_series_matrix.txt.gz GSE12-GPL7_series_matrix.txt.gz"
    served[f"{folder}GSE12-GPL5_series_matrix.txt.gz"] = packed(GEO)
    with pytest.raises(dnk.InputError, match=r'GPL5, GPL7.*platform="GPL5"'):
        dnk.datasets.geo("GSE12")
    expr = dnk.datasets.geo("GSE12", platform="GPL5", symbols=False)
    assert (expr.shape, expr.attrs["source"]) == ((2, 2), "GEO GSE12-GPL5")
    served["/series/GSE20nnn/GSE20986/matrix/"] = b"<html>GSE20986_series_matrix.txt.gz"
    with pytest.raises(dnk.InputError, match="takes no platform"):
        dnk.datasets.geo("GSE20986", platform="GPL570")
    with pytest.raises(dnk.InputError, match="not a series"):
        dnk.datasets.geo("GSM12")


@pytest.mark.parametrize("bad", [b"", b"<html>Busy</html>", b"Try later", packed(GEO)[:-20]])
def test_a_bad_download_is_not_kept(served, tmp_path, bad):
    served[MATRIX] = [bad, packed(GEO), packed(GEO)]
    with pytest.raises(dnk.InputError, match="not the published file"):
        dnk.datasets.geo("GSE20986", symbols=False)
    assert not list((tmp_path / "cache").rglob("*.gz"))
    assert dnk.datasets.geo("GSE20986", symbols=False).shape == (2, 2)
    next((tmp_path / "cache").rglob("*.gz")).write_bytes(bad)
    assert dnk.datasets.geo("GSE20986", symbols=False).shape == (2, 2)


def test_a_busy_server_is_asked_again(served):
    served["/sets"] = [503, 503, 503, 503, 429, SETS]
    with pytest.raises(dnk.InputError, match="HTTP 503"):
        dnk.datasets.hallmarks()
    assert dnk.datasets.hallmarks() == {"a": ["X", "Y"]}
