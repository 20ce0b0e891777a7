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
    """The server's files, by path. Every address that the package knows points at it."""
    contents = {"/sets": SETS}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in contents else 404)
            self.end_headers()
            self.wfile.write(contents.get(self.path, b""))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        pinned = {NAME: {"url": f"{address}/sets", "sha256": hashlib.sha256(SETS).hexdigest()}}
        monkeypatch.setattr(files, "PINNED", pinned)
        monkeypatch.setattr(by_name, "GEO", address)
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


def test_geo_and_string_follow_their_documented_paths(served):
    for path, text in {
        "/GSE20nnn/GSE20986/matrix/GSE20986_series_matrix.txt.gz": GEO,
        "/GSEnnn/GSE12/matrix/GSE12-GPL5_series_matrix.txt.gz": GEO,
        "/protein.physical.links.v12.0/9.protein.physical.links.v12.0.txt.gz": LINKS,
        "/protein.info.v12.0/9.protein.info.v12.0.txt.gz": INFO,
    }.items():
        served[path] = gzip.compress(text.encode())
    assert dnk.datasets.geo("gse20986").shape == (2, 2)
    assert dnk.datasets.geo("GSE12", platform="GPL5").attrs["source"] == "GEO GSE12-GPL5"
    assert list(dnk.datasets.string_network(9).edges) == [("TP53", "MDM2")]
    assert dnk.datasets.geo("GSE12-GPL5").shape == (2, 2)
    with pytest.raises(dnk.InputError, match="takes no platform"):
        dnk.datasets.geo("GSE20986", platform="GPL570")
    with pytest.raises(dnk.InputError, match="needs platform"):
        dnk.datasets.geo("GSE12")
    with pytest.raises(dnk.InputError, match="not a series"):
        dnk.datasets.geo("GSM12")
