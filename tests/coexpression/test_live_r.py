"""Other data and settings, against R WGCNA run now."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import dynnetkit as dnk

R_NAMES = {
    "power": "power",
    "network": "networkType",
    "correlation": "corType",
    "overlap": "TOMType",
    "min_size": "minModuleSize",
    "deep_split": "deepSplit",
    "merge_height": "mergeCutHeight",
    "max_outliers": "maxPOutliers",
}
CASES = {  # file: lines above the header, columns before the samples, options
    "liver/LiverMale3600.csv": (0, 8, {"power": 7, "deep_split": 3, "overlap": "signed"}),
    "yeast_cell_cycle/YEASTCellCycle.csv": (0, -44, {"power": 7, "min_size": 20}),
    "armstrong/Leukemia_hgu95av2.gct": (2, 2, {"power": 14, "network": "signed"}),
    "golub/all_aml_train.gct": (2, 2, {"power": 5, "correlation": "bicor", "max_outliers": 0.05}),
    "p53/P53.txt": (0, 2, {"power": 4, "network": "signed hybrid", "merge_height": 0.15}),
}


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
@pytest.mark.parametrize("name", CASES)
def test_modules_agree_with_r(data, rscript, tmp_path, name):
    skipped, first, options = CASES[name]
    table = pd.read_csv(data / name, sep="," if name.endswith("csv") else "\t", skiprows=skipped)
    table = table.iloc[:, first:].astype(float)
    expr = dnk.as_expression(
        table.loc[table.std(axis=1).nlargest(2500).index], scale="log"
    )  # as R takes them
    np.ascontiguousarray(expr.values).tofile(tmp_path / "matrix")
    call = ", ".join(f"{R_NAMES[option]}={value!r}" for option, value in options.items())
    script = Path(__file__).with_name("blockwise.R")
    expected = rscript(script, tmp_path / "matrix", expr.sizes["sample"], call).split("LABELS")[1]

    found = dnk.coexpression.modules(expr, **options)
    agreement = adjusted_rand_score(expected.split(), found.label.values)
    print(f"{name}: {found.sizes['module']} modules, adjusted Rand index {agreement:.4f}")
    assert found.sizes["module"] > 2
    assert agreement >= 0.99
