"""The report's sections, in order.

Each name is a module here and a template `templates/<name>.html`. The module has a `TITLE` and a
function `context(results, gallery)`, which draws the section's figures and returns the template's
variables, or None where the study has nothing for it.
"""

SECTIONS = (
    "findings",
    "quality",
    "distributions",
    "motion",
    "anatomy",
    "tables",
    "gestures",
    "clusters",
    "classification",
    "progress",
    "methods",
)
