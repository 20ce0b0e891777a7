"""A small file for each slot of the data page. They are simulated, and fit the table."""

from functools import cache

import networkx as nx
import pandas as pd

import dynnetkit as dnk


@cache
def sample_files() -> dict[str, list[str]]:
    """Each slot's file name and text."""
    expr = dnk.simulate.coexpression(genes=150, samples=40, modules=2)
    table = expr.to_pandas().round(1)
    first, second = table.iloc[:, :24], table.iloc[:, 24:]
    sheet = pd.DataFrame({name: expr[name].values for name in ("diet", "weight")}, table.columns)
    symbols = pd.Series(
        [f"SYM{number}" for number in range(len(table))], table.index, name="symbol"
    )
    network = nx.relabel_nodes(nx.random_regular_graph(4, len(table), 0), dict(enumerate(symbols)))
    sets = {"FIRST_SET": symbols[:30], "SECOND_SET": symbols[30:60]}
    tested = dnk.preprocess.differential(
        expr.assign_coords(symbol=("gene", symbols.values)), "diet", control="chow"
    )
    return {
        "table": ["expression.csv", first.to_csv()],
        "sheet": ["samples.csv", sheet.loc[first.columns].round(1).to_csv()],
        "chip": ["symbols.csv", symbols.to_csv()],
        "network": ["network.sif", "".join(f"{a}\tpp\t{b}\n" for a, b in network.edges)],
        "gene_sets": [
            "gene_sets.gmt",
            "".join("\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items()),
        ],
        "transcripts": ["transcripts.csv", "transcript,gene\nT1.1,G1\nT1.2,G1\nT2.1,G2\n"],
        "p_values": ["results.csv", dnk.table(tested).to_csv(index=False)],
        "other": ["second.csv", second.to_csv()],
    }
