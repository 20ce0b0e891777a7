"""What every dynamic model does with awkward data."""

from functools import partial

import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.dynamic._shared.transitions import transitions_of
from tests.dynamic.test_nhdbn import flipping

MODELS = {
    "dbn": dnk.dynamic.dbn,
    "exact": partial(dnk.dynamic.nhdbn, coupling="none"),
    "sampler": partial(dnk.dynamic.nhdbn, tolerance=0.05),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def changed(course, index, value):
    course = course.copy()
    course[index] = value
    return course


def test_a_transition_joins_a_samples_observed_times_only():
    course = changed(flipping(7, 2), np.s_[:, 0, [2, 6]], np.nan)
    design = transitions_of(course, assumes_even_steps=False)
    assert design.step.tolist() == [1, 2, 1, 1, *[1] * 6]
    assert design.times[design.position].tolist() == [1, 3, 4, 5, *range(1, 7)]
    np.testing.assert_allclose(design.before[4], design.course[:, 1, 0])
    assert design.cautions == ()


@each_model
def test_renumbering_other_animals_changes_nothing(model):
    course = flipping(7, 6).assign_coords(paired=False, group=("sample", list("xxxyyy")))
    shuffled, random = course.copy(), np.random.default_rng(0)
    for time in range(7):
        order = np.append(random.permutation(3), 3 + random.permutation(3))
        shuffled[:, :, time] = course.values[:, order, time]
    xr.testing.assert_identical(model(course), model(shuffled))


@each_model
@pytest.mark.parametrize(
    ("course", "options", "caution"),
    [
        (flipping(7, 2).assign_coords(time=[0, 1, 2, 4, 8, 16, 32]), {}, "uneven"),
        (flipping(4), {}, "3 transitions are few"),
        (changed(flipping(7, 2), 2, 0.1), {}, r"\(constant\): C"),
        (changed(flipping(7, 2), 2, np.nan), {}, r"seldom measured\): C"),
        (changed(flipping(7, 2), np.s_[1, :, 3], np.nan), {}, "lack 2 values"),
        (flipping(7, 2), {"regulators": ["a", "Z"]}, "not in the data: Z"),
    ],
)
def test_awkward_data_give_a_valid_result_and_a_caution(model, course, options, caution):
    with pytest.warns(dnk.Caution, match=caution):
        result = model(course, **options)
    assert ((result.edge_score >= 0) & (result.edge_score <= 1)).all()
    assert np.isfinite(result.get("coefficient_low", 0)).all()
    if caution.endswith("C"):
        assert not result.edge_score.sel(regulator="C").any()
        assert not result.edge_score.sel(target="C").any()


@each_model
@pytest.mark.parametrize(
    ("course", "options", "message"),
    [
        (flipping(3), {}, "2 transitions"),
        (flipping().isel(gene=[0]), {}, "2 genes"),
        (flipping() * 0, {}, "2 genes that vary"),
        (flipping().isel(time=0), {}, "needs a time course"),
        (flipping(), {"regulators": ["Y", "Z"]}, "regulators match"),
        (flipping(), {"regulators": []}, "regulators"),
    ],
)
def test_unusable_data_give_a_clear_error(model, course, options, message):
    with pytest.raises(dnk.InputError, match=message):
        model(course, **options)
