import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.datasets import _downloads as files


@pytest.fixture(autouse=True)
def _all_files_are_at_hand(data):
    """So that no test here downloads anything."""
    assert [name for name in files.PINNED if not (data / name).is_file()] == []


@pytest.mark.parametrize(
    ("name", "options", "shape", "coords"),
    [
        ("liver", ["male"], (3600, 124), ["symbol", "weight_g"]),
        ("yeast_cell_cycle", [], (4000, 44), ["symbol", "essential"]),
        ("leukemia", [], (12564, 48), ["symbol", "phenotype"]),
        ("leukemia", ["golub_test"], (7129, 35), ["phenotype"]),
        ("glioblastoma", [], (3000, 120), ["survival_time", "survival_event"]),
        ("galactose", [], (5934, 3), ["symbol", "p_value"]),
        ("irma", [], (5, 2, 20), ["paired"]),
        ("drosophila", [], (11, 1, 66), ["life_stage"]),
        ("tcell", [10], (58, 10, 10), ["paired"]),
        ("lymphoma", [], (22690, 7, 5), ["stage"]),
        ("influenza", [], (500, 9, 14), ["group"]),
        ("endotoxin", [], (500, 8, 6), ["group"]),
        ("stem_cells", [], (96, 231, 6), ["paired"]),
        ("dream4", [], (10, 5, 21), ["paired"]),
    ],
)
def test_each_example_is_labelled_cited_and_can_be_saved(name, options, shape, coords, tmp_path):
    example = getattr(dnk.datasets, name)(*options)
    assert (example.shape, set(coords) - set(example.coords)) == (shape, set())
    assert "(20" in example.attrs["citation"] or "(199" in example.attrs["citation"]
    dnk.save(example, tmp_path / "example.nc")
    xr.testing.assert_identical(dnk.load(tmp_path / "example.nc"), example)


def test_examples_agree_with_their_copies_in_other_formats(data, liver):
    female = dnk.datasets.liver()
    np.testing.assert_allclose(female, liver)
    np.testing.assert_allclose(female.Glucose, liver.Glucose)
    on = dnk.read_timecourse(data / "irma/switch_on.csv", time="index")
    np.testing.assert_allclose(dnk.datasets.irma("on"), on[..., 1:])
    assert set(dnk.datasets.irma_network().edges) == set(
        dnk.read_network(data / "irma/gold.csv").edges
    )
    muscle = dnk.read_expression(data / "drosophila/muscle11.csv")
    np.testing.assert_allclose(dnk.datasets.drosophila()[:, 0], muscle[:, 1:])
