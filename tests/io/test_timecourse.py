import numpy as np
import pandas as pd
import pytest
import xarray as xr

import dynnetkit as dnk
from dynnetkit.io.times import parse_times

ROWS = "time,mouse,Fos,Jun\n2h,a,3.5,4\n0,a,1.5,2\n30 min,a,2.5,3\n0,b,5.5,6\n2h,b,7.5,8\n"
FOS = [[1.5, 2.5, 3.5], [5.5, np.nan, 7.5]]


def arrays(**design):
    values = pd.DataFrame(design).assign(g=lambda frame: np.arange(len(frame)) + 0.5)
    return dnk.as_expression(values, genes="columns")


def test_wide_long_and_sheet_layouts_agree(write, tmp_path):
    course = dnk.read_timecourse(write(ROWS), subject="Mouse")
    assert (course.time.values.tolist(), course.time.units) == ([0, 0.5, 2], "h")
    assert (course.dims, course.paired.item()) == (("gene", "sample", "time"), True)
    np.testing.assert_array_equal(course.sel(gene="Fos"), FOS)

    frame = pd.read_csv(write(ROWS))
    long = frame.rename(columns={"mouse": "sample"}).melt(["sample", "time"], var_name="gene")
    wide, sheet = (
        frame[["Fos", "Jun"]].T.add_prefix("s"),
        frame[["time", "mouse"]].T.add_prefix("s"),
    )
    for other in (
        dnk.read_timecourse(write(long.to_csv(index=False))),
        dnk.read_timecourse(write(wide.to_csv()), sheet.T, subject="mouse"),
        dnk.as_timecourse(dnk.as_expression(course), subject="subject"),
    ):
        xr.testing.assert_equal(other.drop_vars("array"), course.drop_vars("array"))
    dnk.save(course, tmp_path / "course.nc")
    xr.testing.assert_identical(dnk.load(tmp_path / "course.nc"), course)


def test_without_a_subject_only_stacked_series_are_paired(write):
    assert not dnk.read_timecourse(write(ROWS), subject=False).paired
    stacked = dnk.read_timecourse(write("Time\tg\n\n0\t1.5\n5\t2.5\n\n0\t3.5\n5\t4.5\n"))
    assert (stacked.values.tolist(), stacked.paired.item()) == ([[[1.5, 2.5], [3.5, 4.5]]], True)
    named = dnk.read_timecourse(write("gene,x_10min_a,x_2min_a,x_2min_b\ng,1.5,2.5,3.5\n"))
    np.testing.assert_array_equal(named, [[[2.5, 1.5], [3.5, np.nan]]])


@pytest.mark.parametrize(
    ("labels", "numbers"),
    [
        (["T10", "T2", "t0"], [10, 2, 0]),
        (["day 2", "12 h", "Day 1"], [2, 0.5, 1]),
        (["day-1", "day-2"], [1, 2]),
        (["day-1", "day0", "0,5 d"], [-1, 0, 0.5]),
    ],
)
def test_time_labels(labels, numbers):
    assert list(parse_times(labels)[0].values()) == numbers


def test_doubtful_times_are_refused():
    for labels, cause in ((["1h", "2h", "late"], "'late'"), (["1h", "30 min", "2"], "need a unit")):
        with pytest.raises(dnk.InputError, match=cause):
            dnk.as_timecourse(arrays(time=labels))


def test_stages_take_the_stated_order():
    expr = arrays(stage=["tumour", "normal", "polyp"])
    course = dnk.as_timecourse(expr, "stage", stages=["normal", "polyp", "tumour"])
    assert course.values.ravel().tolist() == [1.5, 2.5, 0.5]
    with pytest.warns(dnk.Caution, match="tumour, normal, polyp"):
        assert dnk.as_timecourse(expr, "stage").stage.values[0] == "tumour"


def test_a_shared_baseline_is_copied_into_each_arm():
    expr = arrays(time=[0, 4, 4], group=["none", "air", "gas"])
    course = dnk.as_timecourse(expr, group="group")
    assert list(course.group.values) == ["air", "gas"]
    assert course.values.tolist() == [[[0.5, 1.5], [0.5, 2.5]]]


def test_technical_replicates_of_animals_seen_once_are_averaged_and_unpaired():
    expr = arrays(time=[0, 0, 4, 4], mouse=["m1", "m1", "m2", "m2"])
    with pytest.warns(dnk.Caution, match="technical replicates"):
        course = dnk.as_timecourse(expr, subject="mouse")
    assert (course.values.tolist(), course.paired.item()) == ([[[1, 3]]], False)
    assert course.mouse.values.tolist() == [["m1", "m2"]]


def test_replicates_numbered_alike_in_two_arms_stay_apart():
    design = {"time": [0, 4] * 2, "replicate": [1] * 4, "group": list("aabb"), "sex": list("ffmm")}
    course = dnk.as_timecourse(arrays(**design), subject="replicate", group="group")
    assert (course.values.tolist(), course.sex.dims) == ([[[0.5, 1.5], [2.5, 3.5]]], ("sample",))
