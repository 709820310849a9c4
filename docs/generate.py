"""Write the reference pages that come from the code: run `make docs` after changing it."""

import inspect
import json
import re
import typing
from pathlib import Path

from pydantic import BaseModel

import surgeme
from surgeme.metrics.registry import built_in

DOCS = Path(__file__).parent
MARK = "<!-- From here on, `make docs` writes this page. -->\n"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |\n" for row in lines)


def metrics():
    def unit(metric):
        words = {"position": "mm", "force": "N", "torque": "N·m", "power": "³"}
        return re.sub(r"\{(\w+)\}", lambda name: words.get(name[1], "mm"), metric.unit)

    rows = [
        [
            f"`{m.name}`" + " Σ" * m.total,
            unit(m),
            ", ".join(m.needs),
            m.better or "",
            m.description,
            m.source,
        ]
        for m in built_in()
    ]
    return table(["Metric", "Unit", "Needs", "Better", "Definition", "Source"], rows)


def nested(annotation):
    """The table of settings inside an annotation, if there is one."""
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(nested, typing.get_args(annotation))), None)


def settings(model=surgeme.Settings, headings=("",)):
    rows, tables = [], {}
    for name, field in model.model_fields.items():
        if inner := nested(field.annotation):
            each = ".NAME" * (typing.get_origin(field.annotation) is dict)
            tables.setdefault(inner, []).append(f"{headings[0]}.{name}{each}".lstrip("."))
            continue
        unset = field.is_required() or field.default in (None, [], {})
        default = "" if unset else json.dumps(field.default)
        default = "see below" if len(default) > 40 else default
        rows.append([f"`{name}`", default and f"`{default}`", field.description or ""])
    title = ", ".join(f"`[{heading}]`" for heading in headings if heading) or "Top level"
    own = f"## {title}\n\n{table(['Key', 'Default', 'Meaning'], rows)}".replace(
        "`see below`", "the paper's"
    )
    return "\n".join([own, *(settings(inner, names) for inner, names in tables.items())])


def api():
    parts = []
    for name in surgeme.__all__:
        function = getattr(surgeme, name)
        if not inspect.isfunction(function):
            continue
        plain = [
            p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()
        ]
        signature = re.sub(r"<function (\w+) at \w+>", r"\1", str(inspect.Signature(plain)))
        parts.append(f"### `{name}`\n\n`{name}{signature}`\n\n{inspect.getdoc(function)}\n")
    return "\n".join(parts)


def pages():
    for write in (metrics, settings, api):
        path = DOCS / f"{write.__name__}.md"
        yield path, path.read_text("utf-8").split(MARK)[0] + MARK + "\n" + write()


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, "utf-8")
