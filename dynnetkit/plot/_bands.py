"""Bands over a heatmap of genes that show each sample's group, time and batch."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import holoviews as hv
import matplotlib as mpl
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import MOST_LEVELS, labels, levels_of, trait_values
from dynnetkit.core.design.facts import design
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import GROUP_COLORS, rgb, shorten

_MORE_COLORS = ("#882255", "#44AA99", "#999933", "#332288", "#DDCC77", "#117733")


class Bands(NamedTuple):
    layer: hv.RGB
    ticks: list[tuple[float, str]]
    key: list[Mark]
    top: float


def sample_bands(shown: xr.DataArray, also: list[str] | None = None) -> Bands:
    """Bands to lay over ``image(shown)``, for the design's columns and those named in ``also``."""
    facts, columns = design(shown) if shown.size else None, trait_values(shown)
    wanted = [facts.group, "time", facts.batch] if facts else []
    names = [name for name in dict.fromkeys([*wanted, *(also or [])]) if name in columns]
    genes, samples = max(shown.sizes["gene"], 1), max(shown.sizes["sample"], 1)
    rows, key, palette = [], [], cycle(GROUP_COLORS + _MORE_COLORS)
    for name in names:
        fills, marks = sample_colors(columns[name], palette)
        rows.append(fills)
        key += [m._replace(label=f"{name}: {m.label}", shape="square") for m in marks]
    thickness = 0.055 * genes
    foot = 0.5 + 0.25 * thickness
    pixels = rgb(np.array(rows or [np.full(samples, "#FFFFFF")]))
    top = foot + thickness * len(pixels)
    return Bands(
        hv.RGB(pixels, ["column", "row"], bounds=(-0.5, foot, samples - 0.5, top)),
        [(top - (row + 0.5) * thickness, shorten(name)) for row, name in enumerate(names)],
        key,
        top if names else 0.5,
    )


def sample_colors(values: np.ndarray, palette: Iterator[str]) -> tuple[np.ndarray, list[Mark]]:
    """Each sample's colour, and their key. Numbers run from pale to dark; white is unknown."""
    levels = levels_of(values)
    if values.dtype.kind in "fiu" and len(levels) > 2:
        shades = mpl.colormaps["Purples"](np.linspace(0.2, 1, len(levels)))
        colors = [mpl.colors.to_hex(shade) for shade in shades]
        listed = sorted({0, len(levels) // 2, len(levels) - 1})
    else:
        colors = [next(palette) for _ in levels[:MOST_LEVELS]]
        listed = list(range(len(colors)))
    key = [Mark(shorten(levels[place]), colors[place]) for place in listed]
    if len(colors) < len(levels):
        colors += ["#CFD8DC"] * (len(levels) - len(colors))
        key.append(Mark("other", colors[-1]))
    return np.array([*colors, "#FFFFFF"])[pd.Index(levels).get_indexer(labels(values))], key
