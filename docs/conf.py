"""Sphinx's settings. Build the manual with ``sphinx-build docs site``."""

from pathlib import Path

from dynnetkit.explore._course import copy_course

project = html_title = "dynnetkit"
extensions = ["myst_nb", "sphinx.ext.autosummary", "numpydoc", "sphinx_copybutton"]
html_theme = "furo"
html_show_copyright = False
templates_path = ["_templates"]
exclude_patterns = ["_templates"]

myst_heading_anchors = 3
myst_enable_extensions = ["dollarmath"]
suppress_warnings = ["mystnb.unknown_mime_type"]  # HoloViews' output also comes as HTML
copybutton_prompt_text, copybutton_prompt_is_regexp = r">>> |\.\.\. ", True

add_module_names = False
autodoc_typehints = "none"  # the docstrings give the types in words
autosummary_ignore_module_all, autosummary_imported_members = False, True
numpydoc_show_class_members = False
# Docstrings write absolute values as |r|, which reStructuredText takes for a substitution.
rst_prolog = "\n".join(
    rf".. |{name}| replace:: \|{name}\|" for name in ("r", "Δr", "a", "p", "θ", "log fold change")
)

nb_execution_mode = "cache"
nb_execution_timeout = 600
nb_execution_raise_on_error = True
nb_output_stderr = "remove"

# Sphinx reads nothing outside this folder.
_course = Path(__file__).with_name("course")
for _old in _course.glob("*.ipynb"):
    _old.unlink()
copy_course(_course)
