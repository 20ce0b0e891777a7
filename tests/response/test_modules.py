import numpy as np
import pytest

import dynnetkit as dnk
from dynnetkit import coexpression as co
from dynnetkit.core.data import flattened
from tests.response.courses import course_of


@pytest.fixture(scope="module")
def course():
    """Donors in both arms, with one module that responds and one that only varies."""
    course = course_of(replicates=6, subjects="crossed", shared=True, effect=0, genes=200)
    course -= course.values[:, :, :1] * 0.9
    course[:40] += 3 * (course.group == "treated") * course.time / 8
    course[40:75, :, 1:] += np.random.default_rng(1).normal(size=(12, 3))
    return course


@pytest.fixture(scope="module")
def found(course):
    return co.modules(course, 6)


def test_the_modules_are_those_of_the_arrays_and_the_right_one_responds(course, found):
    flat = co.modules(flattened(course), 6)
    np.testing.assert_array_equal(found.label, flat.label)
    assert found.eigengene.dims == ("module", "sample", "time")
    np.testing.assert_array_equal(flattened(dnk.as_timecourse(found)), flat.eigengene)
    assert found.responds.sel(module=found.label[[0, 50]]).values.tolist() == [True, False]


def test_the_follow_ups_take_the_course(course, found):
    arrays = flattened(course)
    flat = co.modules(arrays, 6)
    for follow in (
        lambda result, data: co.hubs(result, data).k_within,
        lambda result, data: co.module_traits(result).p_value,
        lambda result, data: co.module_significance(result, data, "time").p_value,
        lambda result, data: co.project_eigengenes(result, data, data).eigengene,
        lambda result, data: co.module_stability(result, data, resamples=3, share=0.7).stability,
        lambda result, data: co.merge_modules(data, result).kme,
    ):
        np.testing.assert_allclose(follow(found, course), follow(flat, arrays))


def test_eigengenes_of_counts_are_not_normalised_again(study):
    found = co.modules(study[0], 6, min_size=15, most_variable=400)
    small = dnk.as_timecourse(found)
    assert found.sizes["gene"] == 400 and dnk.design(found).scale == "counts"
    assert small.gene.values.tolist() == found.module_color.values.tolist()
    np.testing.assert_array_equal(dnk.preprocess.normalize(small), found.eigengene)
    assert dnk.dynamic.dbn(small).sizes["target"] == found.sizes["module"]


def test_without_modules_or_times_there_is_no_small_course(course):
    none = co.modules(course_of(effect=0, genes=100), 6)
    assert co.module_traits(none).sizes["module"] == 0
    with pytest.raises(dnk.InputError, match="no modules"):
        dnk.as_timecourse(none)
    with pytest.raises(dnk.InputError, match="modules of a time course"):
        dnk.as_timecourse(co.modules(flattened(course), 6))
