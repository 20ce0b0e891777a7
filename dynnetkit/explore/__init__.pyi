from ._coexpression.explorer import coexpression as coexpression
from ._dynamic.explorer import dynamic as dynamic
from ._response.explorer import response as response
from ._subnetworks.explorer import subnetworks as subnetworks
from ._tipping.explorer import tipping as tipping
from ._workbench.routes import example as example
from ._workbench.study_file import open_study as open_study
