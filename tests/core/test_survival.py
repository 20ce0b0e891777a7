import numpy as np
import pytest
import xarray as xr
from scipy import stats

import dynnetkit as dnk
from dynnetkit.coexpression._traits.survival import as_survival
from dynnetkit.core.stats.survival import Survival, cox
from dynnetkit.core.traits import read_traits

TIMES = [5.0, 3, 8, 1]


def sheet(**columns):
    return xr.Dataset(coords={name: ("sample", values) for name, values in columns.items()})


def test_without_ties_the_score_test_of_two_groups_is_the_log_rank_test():
    random = np.random.default_rng(0)
    time, event, group = random.random(50), random.random(50) < 0.7, random.random(50) < 0.5
    samples = (stats.CensoredData.right_censored(time[g], ~event[g]) for g in (group, ~group))
    fit = cox(group[None].astype(float), Survival(time, event.astype(float)))
    assert fit.z[0] == pytest.approx(stats.logrank(*samples).statistic)


def test_what_cannot_be_estimated_is_nan():
    time = np.arange(1.0, 13)
    fit = cox(np.array([time * 0, time * np.nan, time]), Survival(time, np.ones(12)))
    assert np.isnan(fit.z).tolist() == [True, True, False]
    assert np.isnan(fit.coefficient).all()  # the last row orders the deaths perfectly
    assert np.isnan(cox(time[None], Survival(time, time * 0)).z).all()


@pytest.mark.parametrize(
    ("time", "event", "values", "name"),
    [
        ("survival_time", "survival_event", [1, 0, 1, np.nan], "survival"),
        ("time", "status", [2, 1, 2, np.nan], "survival"),
        ("surv.time", "status", [1, 0, 1, np.nan], "survival"),
        ("futime", "fustat", [1, 0, 1, np.nan], "survival"),
        ("OS.time", "OS", [1, 0, 1, np.nan], "survival"),
        ("PFI.time", "PFI", [1, 0, 1, np.nan], "pfi"),
        ("DFS_MONTHS", "DFS_STATUS", ["1:Recurred", "0:DiseaseFree", "1:Recurred", ""], "dfs"),
        ("days_to_last_followup", "vital_status", ["Dead", "Alive", "Dead", ""], "survival"),
        ("time_to_relapse", "relapse", ["yes", "no", "yes", ""], "survival"),
    ],
)
def test_pairs_are_known_by_their_usual_names(time, event, values, name):
    data = sheet(**{"age_years": [50, 60, 55, 70], time: TIMES, event: values})
    traits, _ = read_traits(data)
    assert list(traits) == ["age_years", name]
    np.testing.assert_array_equal(traits[name], [TIMES, [1, 0, 1, np.nan]])


def test_other_times_and_statuses_stay_ordinary():
    data = sheet(time=TIMES, status=["case", "control"] * 2, er_status=[0, 1, 1, 0])
    assert list(read_traits(data)[0]) == ["time", "status=control", "status=case", "er_status"]


def test_times_of_the_dead_alone_are_not_survival():
    data = sheet(days_to_death=[5, np.nan, 8, 1], vital_status=["Dead", "Alive", "Dead", "Dead"])
    traits, cautions = read_traits(data)
    assert traits == {}
    assert "no censored sample has a time" in cautions[0]


def test_a_censoring_flag_is_not_guessed_at():
    data = sheet(time=TIMES, censored=[0, 1, 0, 0])
    traits, cautions = read_traits(data)
    assert traits == {}
    assert "as_survival" in cautions[0]
    declared = as_survival(data, "time", "censored", event_value=0)
    assert read_traits(declared)[0]["survival"].event.tolist() == [1, 0, 1, 1]
    with pytest.raises(dnk.InputError, match="event_value"):
        as_survival(sheet(t=TIMES, fate=list("abab")), "t", "fate")
    with pytest.raises(dnk.InputError, match="times of 0 or more"):
        as_survival(sheet(t=[-1, 2], fate=[0, 1]), "t", "fate")
