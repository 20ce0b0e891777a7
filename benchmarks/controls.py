"""Time every explorer's tabs and controls on the server, at a usual size and at ten times that.

Usage: python benchmarks/controls.py [modules] [tipping] [dynamic] [subnetworks], when idle.

A cell is the seconds until the open tab's figures are ready to send: for a new value, then for
the same value again. Nothing is computed ahead, and no browser draws.
"""

from collections import defaultdict

from bokeh.document import Document
from timing import row, run_parts, timed
from workloads import SEED

from dynnetkit import explore, simulate

SIZES = {"usual": 1, "10× genes": 10}


def seconds_to_set(owner, name, value):
    """Set it, put it back, and set it again."""
    before, seconds = getattr(owner, name), []
    for each in (value, before, value, before):
        seconds.append(timed(setattr, owner, name, each)[1])
    return f"{seconds[0]:.2f} / {seconds[2]:.2f}"


def opened(function, *data):
    explorer = function(*data)
    explorer.page().get_root(Document())
    return explorer


def measure(function, data_at, moves):
    rows = defaultdict(list)
    for factor in SIZES.values():
        explorer, seconds, _ = timed(opened, function, *data_at(factor))
        rows["opening"].append(f"{seconds:.2f}")
        for name, value in moves.items():
            rows[f"`{name}={value!r}`"].append(seconds_to_set(explorer, name, value))
        for place, tab in enumerate(explorer.tabs[1:], start=1):
            if not tab.applies():
                continue
            rows[f"tab {tab.title}"].append(seconds_to_set(explorer.tab_bar, "active", place))
        explorer.close()
    row(function.__name__, *SIZES)
    for name, cells in rows.items():
        row(name, *cells)


def modules():
    def data_at(factor):
        return simulate.coexpression_pair(genes=500 * factor, samples=100, modules=5, rng=SEED)

    moves = {"power": 9, "network": "signed", "correlation": "bicor", "deep_split": 4}
    moves |= {"min_size": 20, "merge_height": 0.5, "module": 2, "edge_threshold": 0.2}
    measure(explore.coexpression, data_at, moves)


def tipping():
    def data_at(factor):
        return simulate.tipping_course(genes=2000 * factor, rng=SEED)

    moves = {"time": 3, "alpha": 0.02, "switch_prior": 0.3, "baseline": "previous", "method": "dnb"}
    measure(explore.tipping, data_at, moves)


def dynamic():
    def data_at(factor):
        return simulate.gene_circuit(genes=4 * factor, times=15, series=3, rng=SEED)

    moves = {"time": 5, "edge_threshold": 0.8, "changepoint_prior": 0.005, "own_lag": True}
    moves |= {"coupling": "sequential", "model": "dbn"}
    measure(explore.dynamic, data_at, moves)


def subnetworks():
    def data_at(factor):
        return simulate.subnetworks(communities=100 * factor, rng=SEED)

    moves = {"stitch": True, "min_change": 0.5, "top": 5, "test": "iqr", "method": "greedy"}
    measure(explore.subnetworks, data_at, moves)


if __name__ == "__main__":
    run_parts(modules, tipping, dynamic, subnetworks)
