"""Which column of a plain table holds what."""

from collections.abc import Mapping

from surgeme.core.errors import InputError, suggest
from surgeme.core.settings.source import Source
from surgeme.io.table import Table, split_name

DEFAULT_TOOL = "tool"
AXES = {
    "position": ("x", "y", "z"),
    "orientation": ("qw", "qx", "qy", "qz"),
    "force": ("fx", "fy", "fz"),
    "torque": ("mx", "my", "mz"),
    "gripper": ("gripper",),
}
KNOWN = tuple(name for names in AXES.values() for name in names)
TIME = ("time", "t", "timestamp", "time_stamp", "elapsed_time", "elapsed", "seconds")
COUNTERS = ("frame", "sample", "index")

_ALIASES = {
    **{f"{word}_{a}": a for word in ("pos", "position") for a in "xyz"},
    **{f"force_{a}": f"f{a}" for a in "xyz"},
    **{f"{word}_{a}": f"m{a}" for word in ("torque", "moment") for a in "xyz"},
    **{f"{word}_{a}": f"q{a}" for word in ("q", "quat", "orientation") for a in "wxyz"},
    **{name: name for name in KNOWN},
}
_ALIASES |= {alias.replace("_", ""): name for alias, name in _ALIASES.items()}
# In `velocity_x` and the like, the word before the axis names a quantity and not a tool.
_QUANTITIES = frozenset({
    "v", "vel", "velocity", "speed", "a", "acc", "accel", "acceleration", "gyro", "mag", "rot",
    "rotation", "euler", "angle", "angular", "linear", "error", "screen",
})  # fmt: skip

Layout = dict[str, dict[str, int]]  # tool -> our column name -> column


def parse_key(key: str) -> tuple[str, str] | None:
    """`left_pos_x` as the tool `left` and our name `x`; None if it is no channel of ours."""
    words = key.split("_")
    for size in (2, 1):
        name, tool = _ALIASES.get("_".join(words[-size:])), words[:-size]
        if name and not (tool and tool[-1] in _QUANTITIES):
            return "_".join(tool) or DEFAULT_TOOL, name
    return None


def layout(table: Table, source: Source) -> tuple[dict[str, int], Layout]:
    """The columns that all tools share (`time`, `frame`, `tool`, `valid`), and each tool's own."""
    mapped = _resolve(table, source.columns)
    shared = {
        name: column
        for name, words in {
            "time": TIME, "frame": COUNTERS[:1], "tool": ("tool",), "valid": ("valid",)
        }.items()
        if (column := mapped.pop(name, table.find(*words))) is not None
    }  # fmt: skip
    if source.tools:
        return shared, {tool: mapped | _resolve(table, own) for tool, own in source.tools.items()}
    tools = _by_name(table, {*shared.values(), *mapped.values()})
    if mapped:
        tools = {DEFAULT_TOOL: tools.get(DEFAULT_TOOL, {}) | mapped}
    return shared, tools


def _resolve(table: Table, mapping: Mapping[str, int | str]) -> dict[str, int]:
    columns = {}
    for ours, theirs in mapping.items():
        if isinstance(theirs, int):
            column = theirs - 1 if 0 < theirs <= len(table.header) else None
            remedy = f"It has columns 1 to {len(table.header)}."
        else:
            column = table.header.index(theirs) if theirs in table.header else table.find(theirs)
            remedy = suggest(theirs, table.header)
        if column is None:
            raise InputError(f"has no column {theirs!r} to read as {ours}. {remedy}", table.path)
        columns[split_name(ours)[0]] = column
    return columns


def _by_name(table: Table, taken: set[int]) -> Layout:
    free = {c: key for c, key in enumerate(table.keys) if key and c not in taken}
    keys = set(free.values())
    renamed = {}
    if "qx" in keys and "qw" not in keys:
        renamed["q0"] = "qw"
    if "fx" in keys and "mx" not in keys and "q0" not in keys:  # elsewhere Tx is a translation
        renamed |= {f"t{a}": f"m{a}" for a in "xyz"}
    elif keys >= {"tx", "ty", "tz"} and "x" not in keys and keys & {"q0", "qw"}:
        renamed |= {f"t{a}": a for a in "xyz"}
    if not any((parse_key(key) or ("", ""))[1] in AXES["force"] for key in keys):
        renamed["force"] = "fz"  # a load cell has one axis
    tools: Layout = {}
    others = {}
    for column, key in free.items():
        parsed = parse_key(renamed.get(key, key))
        # Beside a bare `x`, `target_x` is something about the tool and not a second one.
        if parsed and (parsed[0] == DEFAULT_TOOL or "x" not in keys):
            own = tools.setdefault(parsed[0], {})
            if own.setdefault(parsed[1], column) != column:
                raise InputError(
                    f"has two columns for '{key}'. Rename them, as in left_x and right_x.",
                    table.path,
                )
        elif key not in (*COUNTERS, *TIME, "date") and not key.startswith("unnamed"):
            others[key] = column
    for key, column in others.items():
        owners = [tool for tool in tools if key.startswith(tool + "_")]
        if table.is_numeric(column) and (owners or len(tools) == 1):
            tool = max(owners or tools, key=len)
            tools[tool][key.removeprefix(tool + "_")] = column
    return tools
