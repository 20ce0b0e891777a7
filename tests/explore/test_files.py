"""Screen, file and script agree."""

import asyncio
import io
import threading
from zipfile import ZipFile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from dynnetkit.explore._engine.files import Files
from dynnetkit.explore._engine.views import TableView


def modules():
    expr = dnk.simulate.coexpression(genes=200, samples=50, modules=3)
    sets = dnk.simulate.module_gene_sets(expr)
    explorer = dnk.explore.coexpression(expr, gene_sets=sets, power=4, min_size=15)
    explorer.page()
    explorer.param.update(power=5, edge_threshold=0.5, hub_genes=10)
    explorer.module = 2
    return explorer


def tipping():
    course, network = dnk.simulate.tipping_course(genes=80, module=15, times=7, control=True)
    explorer = dnk.explore.tipping(course, network, summary="mean")
    explorer.page()
    explorer.param.update(time=4.0, gene="G007")
    return explorer


def dynamic():
    course = dnk.simulate.rewiring(genes=4, times=8, series=12, epochs=2, lagged=False)[0]
    explorer = dnk.explore.dynamic(course, model="keller", sparsity=0.05)
    explorer.page()
    explorer.param.update(time=6.0, edge_threshold=0.2)
    return explorer


def subnetworks():
    expr, network = dnk.simulate.subnetworks(communities=8, samples=30)
    explorer = dnk.explore.subnetworks(expr, network, permutations=0, top=3, stitch=True)
    explorer.page()
    explorer.table.table.selection = [0, 1]
    dragged, removed, *_ = explorer.graph
    explorer.param.update(moved=[[dragged, 0.5, 0.25]], removed=[removed])
    return explorer


@pytest.mark.parametrize("make", [modules, tipping, dynamic, subnetworks])
def test_the_python_gives_the_downloaded_tables_and_networks_which_are_on_screen(make, tmp_path):
    explorer = make()
    names = dict(explorer.arguments)
    with quietly():
        exec(explorer.download("Python", "py"), names)
    xr.testing.assert_identical(names["result"], explorer.result)
    assert any(len(table) for table in names["tables"].values())
    assert any(graph.edges for graph in names["networks"].values())
    for title, table in names["tables"].items():
        dnk.export.table(table, path := tmp_path / "table.csv")
        assert path.read_bytes() == explorer.download(f"Table: {title}", "csv")
    for title, graph in names["networks"].items():
        dnk.write_network(graph, path := tmp_path / "network.graphml")
        assert path.read_bytes() == explorer.download(f"Network: {title}", "graphml")

    compared = 0
    for place, tab in enumerate(explorer.tabs):
        tables = [] if tab.is_slow or not tab.applies() else tab.views
        for view in (view for view in tables if isinstance(view, TableView)):
            explorer.tab_bar.active = place
            table = names["tables"][view.title].reset_index(drop=True)
            pd.testing.assert_frame_equal(view.table.value, table, rtol=0.01, check_dtype=False)
            compared += 1
    assert compared


def test_the_hub_network_in_the_file_is_the_one_drawn_and_the_module_is_whole():
    explorer = modules()
    figure = explorer.content("Figure: Hub network")
    name, file = Files(explorer).file("Network: Hub network", "graphml")
    hubs, whole = nx.parse_graphml(file), explorer.content("Network: Whole module")
    assert name.endswith("_hub-network_power-5_blue.graphml")
    assert (len(hubs), hubs.number_of_edges()) == (10, 23)  # the stronger half of 45
    assert figure.traverse(len, ["Segments"]) == [23]
    assert len(whole) == explorer.result.module_size.sel(module=2)
    assert nx.utils.edges_equal(whole.subgraph(hubs).edges, hubs.edges)


def test_everything_has_each_file_and_says_what_it_lacks():
    explorer = dynamic()
    archive = ZipFile(io.BytesIO(explorer.download("Everything", "zip")))
    files = {name.split("_", 1)[-1]: archive.read(name) for name in archive.namelist()}
    assert {"report.html", "result.nc", "python.py", "network_keller_time-6.svg"} <= set(files)
    assert files["edges_keller_time-6.csv"] == explorer.download("Table: Edges", "csv")
    assert files["not-included.txt"].startswith(b"The tab Two models")
    assert b"dynamic.dbn" not in files["report.html"]


def test_a_file_is_for_the_moment_of_the_click_while_the_time_plays_on():
    explorer, saved = dynamic(), []
    explorer._saver.save = lambda *file: saved.append(file)
    wanted = explorer.download("Table: Edges", "csv")

    async def click_and_play():
        explorer._send_file("Table: Edges", "csv")
        async with asyncio.timeout(120):
            while not saved:
                explorer.time = explorer.time % 5 + 1
                await asyncio.sleep(0.02)
        explorer.close()

    thread = threading.Thread(target=lambda: asyncio.run(click_and_play()))
    thread.start()
    thread.join()
    assert saved[0][1] == wanted


def test_the_differential_networks_title_counts_the_edges_of_its_file():
    explorer = tipping()
    changes = [
        kind for *_, kind in explorer.content("Network: Differential network").edges(data="change")
    ]
    title = explorer.content("Figure: Differential network").opts.get().kwargs["title"]
    assert f"of {changes.count('gained')} gained" in title
    assert f"of {changes.count('lost')} lost" in title


def test_the_report_of_the_composite_index_has_one_verdict():
    explorer = tipping()
    explorer.method = "dnb"
    explorer.tab_bar.active = [tab.title for tab in explorer.tabs].index("Local network")
    assert explorer.download("Report", "html").count(b'<p class="finding">') == 1
    members = explorer.result.member.sel(time=explorer.time)
    table = explorer.content("Table: Biomarker genes")
    genes, is_warning = table["Gene"], explorer.result.is_warning.sel(time=explorer.time).item()
    assert set(table["Status"]) == {"early warning" if is_warning else "candidate"}
    assert set(genes) == set(members.gene.values[np.flatnonzero(members)])
