"""See how gene networks are wired, rewire and tip.

The public names are listed in ``__init__.pyi``; each is imported on first use.
"""

from importlib.metadata import version

import lazy_loader

from dynnetkit.core import notebook as _notebook

__version__ = version("dynnetkit")
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_notebook.connect()
