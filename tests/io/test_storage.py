import pytest
import xarray as xr

import dynnetkit as dnk


@pytest.mark.filterwarnings("ignore::dynnetkit.Caution")
def test_data_and_results_come_back_identical(planted, tmp_path):
    expr = planted.assign_coords({"LDL/VLDL, 5 µl %": planted.weight, "color": planted.diet})
    result, empty = dnk.coexpression.modules(expr), dnk.coexpression.modules(expr, min_size=590)
    scan, traits = dnk.coexpression.soft_threshold(expr), dnk.coexpression.module_traits(result)
    for item in (expr, expr.rename(None), result, empty, scan, traits):
        dnk.save(item, tmp_path / "saved.nc")
        xr.testing.assert_identical(dnk.load(tmp_path / "saved.nc"), item)


def test_an_interrupted_save_leaves_the_earlier_file_whole(planted, tmp_path, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    dnk.save(planted, tmp_path / "saved.nc")
    monkeypatch.setattr("os.fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        dnk.save(planted * 2, tmp_path / "saved.nc")
    xr.testing.assert_identical(dnk.load(tmp_path / "saved.nc"), planted)
    assert [file.name for file in tmp_path.iterdir()] == ["saved.nc"]


def test_other_files_are_refused(tmp_path):
    (tmp_path / "text.nc").write_text("gene,a\n")
    xr.Dataset().to_netcdf(tmp_path / "foreign.nc", engine="h5netcdf")
    xr.Dataset(attrs={"dynnetkit_format": 999}).to_netcdf(tmp_path / "new.nc", engine="h5netcdf")
    for name, cause in (
        ("text", "damaged"),
        ("foreign", "not written"),
        ("new", "newer"),
        ("no", "no file"),
    ):
        with pytest.raises(dnk.InputError, match=cause):
            dnk.load(tmp_path / f"{name}.nc")
