"""Signed tables of regulators and targets, such as CollecTRI, DoRothEA, TRRUST and OmniPath."""

import re
from collections.abc import Collection

import numpy as np

from dynnetkit.core.errors import count, some
from dynnetkit.io.networks.parts import Parts
from dynnetkit.io.tables.table import Table

SIGN = re.compile(r"mor|sign|mode|effect|mode[\W_]*of[\W_]*regulation|regulation", re.IGNORECASE)
_UP = re.compile(r"\+|(activat|stimulat|induc|up[\W_]?regulat)[a-z]*|up|positive", re.IGNORECASE)
_DOWN = re.compile(r"-|(repress|inhibit|down[\W_]?regulat)[a-z]*|down|negative", re.IGNORECASE)
_NEITHER = {"", "unknown", "dual", "+-", "?"}


def signs_in(table: Table, ends: Collection[int]) -> np.ndarray | None:
    """Each row's +1 or -1, or NaN if it has neither; None if the table is not a signed one."""
    columns = {name.lower(): c for c, name in enumerate(table.columns) if c not in ends}
    if "weight" in columns:
        weights = table.numbers[:, columns["weight"]]
        return weights if _are_signs(weights) else None
    if {"is_stimulation", "is_inhibition"} <= columns.keys():
        up, down = (
            np.isin(table.cells(columns[name]), ["1", "True", "TRUE"])
            for name in ("is_stimulation", "is_inhibition")
        )
        return np.where(up == down, np.nan, np.where(up, 1.0, -1.0))
    for column, name in enumerate(table.columns):
        if column in ends or (name and not SIGN.fullmatch(name)):
            continue
        numbers = table.numbers[:, column]
        if name and np.isin(numbers, (-1, 0, 1)).all():
            return np.where(numbers == 0, np.nan, numbers)
        words = {cell: _sign(cell) for cell in set(table.cells(column))}
        if None not in words.values() and {1, -1} & set(words.values()):
            return np.array([words[cell] for cell in table.cells(column)])
    return None


def _are_signs(weights: np.ndarray) -> bool:
    """Whether weights only say which edges activate and which repress."""
    return set(weights[~np.isnan(weights)].tolist()) in ({-1}, {-1, 1})


def one_edge_per_pair(parts: Parts, file: str) -> list[str]:
    """Merge the rows of each pair, as of several papers, in place; and return cautions."""
    merged: dict[tuple[str, str], dict] = {}
    signs: dict[tuple[str, str], set] = {}
    for a, b, data in parts.edges:
        merged[a, b] = data | merged.get((a, b), {})
        signs.setdefault((a, b), set()).add(data.get("weight"))
    disputed = [pair for pair, said in signs.items() if {1, -1} <= said]
    for pair in disputed:
        del merged[pair]["weight"]
    parts.edges = [(a, b, data) for (a, b), data in merged.items()]
    if not disputed:
        return []
    return [
        f"{file} gives both signs to {count(len(disputed), 'edge')}, which therefore have no "
        f"weight: {some(f'{a} → {b}' for a, b in disputed)}."
    ]


def _sign(word: str) -> float | None:
    if word.lower() in _NEITHER:
        return np.nan
    return 1.0 if _UP.fullmatch(word) else -1.0 if _DOWN.fullmatch(word) else None
