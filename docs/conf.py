"""Sphinx settings for `make html`.

The source folder is the project's root, so a relative link means the same on the site as it
does in JupyterLab and on GitHub.
"""

from pathlib import Path

project = html_title = "Face recognition by dictionary learning"
root_doc = "docs/index"
include_patterns = ["README.md", "docs/*.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "**/.*", "build"]

# MathJax is copied into the site, so that formulas need no network.
extensions = ["myst_nb", "sphinx-mathjax-offline"]
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_code_prompt_show = "Show the solution"
nb_code_prompt_hide = "Hide the solution"

html_theme = "furo"
html_show_copyright = html_copy_source = False


def write_front_door(app, error):
    page = '<!doctype html><meta http-equiv="refresh" content="0; url=docs/index.html">\n'
    Path(app.outdir, "index.html").write_text(page)


def setup(app):
    app.connect("build-finished", write_front_door)
