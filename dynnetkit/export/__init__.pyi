from ._figure import figure as figure
from ._report import report as report
from ._table import table as table
