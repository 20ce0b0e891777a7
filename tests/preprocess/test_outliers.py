import holoviews as hv
import numpy as np
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.plot._fitting import POINT_NAME


@pytest.fixture(scope="module")
def quality(planted):
    spoiled = planted.copy()
    spoiled[:, 4] += np.random.default_rng(0).normal(0, 2, len(planted))
    return dnk.preprocess.sample_quality(spoiled)


def test_a_noisy_sample_is_flagged_and_can_be_dropped(quality, planted, tmp_path):
    assert quality["sample"][quality.outlier].values.tolist() == ["S05"]
    assert "S05" not in dnk.preprocess.drop_samples(planted, quality.outlier)["sample"]
    dnk.save(quality, tmp_path / "quality.nc")
    xr.testing.assert_identical(dnk.load(tmp_path / "quality.nc"), quality)


def test_neither_noise_nor_a_small_group_is_flagged():
    random = np.random.default_rng(0)
    for samples in (6, 12, 60) * 5:
        values = random.normal(size=(300, samples))
        values[:100, :3] += 3
        result = dnk.preprocess.sample_quality(xr.DataArray(values, dims=("gene", "sample")))
        assert not result.outlier.any()


def test_components_are_those_of_the_svd(planted):
    result = dnk.preprocess.sample_quality(planted)
    _, sizes, vectors = np.linalg.svd(
        (planted - planted.mean("sample")).values, full_matrices=False
    )
    np.testing.assert_allclose(abs(result.score), abs(vectors.T * sizes)[:, :10], atol=1e-8)
    np.testing.assert_allclose(result.explained, (sizes**2 / (sizes**2).sum())[:10])


def test_figures_draw_and_name_the_outlier(quality):
    coloured = [dnk.plot.sample_pca(quality, color=name) for name in (None, "diet", "weight")]
    for figure in (dnk.plot.sample_tree(quality), *coloured):
        named = [n for text in figure.traverse(specs=[hv.Labels]) for n in text[POINT_NAME]]
        assert [name.strip() for name in named] == ["S05"]
        assert hv.render(figure).renderers
    boxes = dnk.plot.sample_distributions(quality)
    assert boxes.traverse(specs=[hv.Rectangles])[0]["Sample"].size == quality.sizes["sample"]
    assert hv.render(boxes).renderers


def test_animals_that_tip_are_kept_and_a_damaged_array_is_not():
    course, _ = dnk.simulate.tipping_course(genes=400, replicates=4)
    random = np.random.default_rng(0)
    course[:40, :, 5] += (
        np.outer(random.normal(size=40), [8, -7, 1, 0])
        * course[:, :, 0].std("sample").mean().item()
    )
    pooled = dnk.as_expression(course).reset_coords(drop=True)
    assert dnk.preprocess.sample_quality(pooled).outlier.sum() >= 2
    course[:, 1, 2] += 2 * course.std().item() * random.normal(size=400)
    quality = dnk.preprocess.sample_quality(course)
    assert quality.time[quality.outlier].values.tolist() == [course.time.values[2]]


def test_many_samples_give_the_same_components_and_quantiles():
    values = np.random.default_rng(0).normal(size=(30, 600)) * np.arange(1, 31)[:, None]
    result = dnk.preprocess.sample_quality(xr.DataArray(values, dims=("gene", "sample")))
    sizes = np.linalg.svd(values - values.mean(axis=1, keepdims=True), compute_uv=False)
    np.testing.assert_allclose(result.explained, (sizes**2 / (sizes**2).sum())[:10], rtol=1e-4)
    np.testing.assert_allclose(result.spread.T, np.quantile(values, result["quantile"], axis=0))
