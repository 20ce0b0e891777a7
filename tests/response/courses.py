"""Small time courses of logs, in the designs that studies have."""

from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

import dynnetkit as dnk


def course_of(
    arms=("control", "treated"), times=(0, 2, 4, 8), replicates=3, subjects=None, shared=False,
    genes=300, seed=0, effect=2.0,
):  # fmt: skip
    """The first 20 genes of the last arm rise with time. ``subjects`` is "nested" or "crossed"."""
    sheet = pd.DataFrame(product(arms, times, range(replicates)), columns=["arm", "time", "unit"])
    if shared:
        sheet = sheet[(sheet["time"] > 0) | (sheet["arm"] == arms[0])]
        sheet = sheet.assign(arm=sheet["arm"].where(sheet["time"] > 0, "start"))
    who = "d" + sheet.pop("unit").astype(str) + (sheet["arm"] if subjects == "nested" else "")
    random = np.random.default_rng(seed)
    spread = 0.3 * np.sqrt(8 / random.chisquare(8, (genes, 1)))
    values = random.normal(8, 1, (genes, 1)) + spread * random.normal(size=(genes, len(sheet)))
    if subjects:
        sheet["donor"] = who
        values += random.normal(size=(genes, who.nunique()))[:, pd.factorize(who)[0]]
    values[:20] += effect * ((sheet["arm"] == arms[-1]) * sheet["time"] / max(times)).to_numpy()
    coords = {name: ("sample", column.tolist()) for name, column in sheet.items()}
    ids = {"gene": [f"g{n}" for n in range(genes)], "sample": [f"s{n}" for n in range(len(sheet))]}
    expr = xr.DataArray(values, ids | coords, ("gene", "sample"))
    return dnk.as_timecourse(expr, group="arm" if len(arms) > 1 else False, scale="log")
