"""Templates to HTML. Everything is escaped, so a user's text stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from surgeme.core.version import __version__
from surgeme.core.words import counted, listed
from surgeme.report import words


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("surgeme.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (
        words.number,
        words.fixed,
        words.p_value,
        words.percent,
        words.prose,
        counted,
        listed,
    )
    environment.filters.update({function.__name__: function for function in filters})
    environment.globals["version"] = __version__
    return environment


def render(template: str, /, **context: Any) -> str:
    """A file of templates/. A whole page extends base.html; parts.html has the shared macros."""
    return _environment().get_template(template).render(context)
