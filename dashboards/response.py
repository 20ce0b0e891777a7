"""Run with: panel serve dashboards/response.py"""

import dynnetkit as dnk

# Or: dnk.read_timecourse("counts.csv", "samples.csv") and dnk.datasets.regulators("human")
course, targets = dnk.simulate.response()
dnk.explore.response(course, targets).page().servable(title="Response in time")
