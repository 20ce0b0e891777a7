"""Saving and loading when things go wrong, and pandas' own types."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import dynnetkit as dnk

COLUMNS = {
    "category": pd.Categorical(["low", None, "high"], ["low", "high", "unused"], ordered=True),
    "numbered category": pd.Categorical([3, 1, None]),
    "Int64": pd.array([2**60 + 1, 2, 3], "Int64"),
    "Int64 with a gap": pd.array([1, None, 3], "Int64"),
    "Float64": pd.array([1.5, None, 3], "Float64"),
    "boolean": pd.array([True, None, False], "boolean"),
}
FULL_DISK = """
import resource, signal, sys
import dynnetkit as dnk
expr = dnk.simulate.coexpression(genes=400, samples=30)
dnk.save(expr[:2], sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
try:
    dnk.save(expr, sys.argv[1])
except dnk.InputError as error:
    print(error)
"""


@pytest.mark.parametrize("kind", COLUMNS)
def test_pandas_types_come_back(kind, tmp_path):
    coords = {"sample": ["a", "b", "c"], "a trait": ("sample", COLUMNS[kind])}
    expr = xr.DataArray(np.eye(3), coords, ("gene", "sample"))
    dnk.save(expr, tmp_path / "a.nc")
    again = dnk.load(tmp_path / "a.nc")
    pd.testing.assert_extension_array_equal(again["a trait"].data, COLUMNS[kind])
    assert again["a trait"].attrs == {}


def test_a_full_disk_is_an_error_and_keeps_the_earlier_file(tmp_path):
    command = [sys.executable, "-B", "-c", FULL_DISK, tmp_path / "a.nc"]
    assert "Cannot write a.nc: File too large" in subprocess.check_output(command, text=True)
    assert [file.name for file in tmp_path.iterdir()] == ["a.nc"]
    assert dnk.load(tmp_path / "a.nc").sizes["gene"] == 2


def test_damage_anywhere_is_refused(tmp_path):
    expr = dnk.simulate.coexpression(genes=60, samples=10, modules=1)
    dnk.save(expr, file := tmp_path / "a.nc")
    assert xr.load_dataset(file).sizes["gene"] == 60  # other readers pass over the checksum
    whole = file.read_bytes()
    for at in range(0, len(whole) - 20, 97):
        for damaged in (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], whole[:at]):
            file.write_bytes(damaged)
            with pytest.raises(dnk.InputError, match=r"a\.nc is damaged"):
                dnk.load(file)


def test_any_error_of_hdf5_on_an_older_file_is_called_damage(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise SystemError

    xr.Dataset().to_netcdf(tmp_path / "old.nc", engine="h5netcdf")
    monkeypatch.setattr(xr, "load_dataset", fail)
    with pytest.raises(dnk.InputError, match="is damaged"):
        dnk.load(tmp_path / "old.nc")
