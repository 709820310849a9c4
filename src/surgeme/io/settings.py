"""Reading study.toml, and changing settings by name."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from surgeme.core.errors import InputError
from surgeme.core.settings import Settings
from surgeme.core.types import PathArg
from surgeme.io.paths import locate
from surgeme.io.text import decode, read_bytes


def read_settings(path: PathArg) -> Settings:
    text = decode(read_bytes(path, 2**24))
    if text is None:
        raise InputError("is not a text file. Save it in UTF-8.", path)
    try:
        data = tomllib.loads(text.replace("\xa0", " "))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{error}. Put text in straight quotes, use a decimal point, and write paths with /.",
            path,
        ) from None
    except RecursionError:
        raise InputError("has brackets within too many others. Close them.", path) from None
    settings, folder = validated(data, path), Path(path).absolute().parent
    files = {key: str(locate(folder, str(name))) for key, name in named_files(settings).items()}
    return changed(settings, files)


def named_files(settings: Settings) -> dict[str, Path]:
    """The files that the settings name, by dotted key. In a file they are relative to it."""
    names = {
        "anatomy.lumen": settings.anatomy.lumen,
        "video.empty": settings.video.empty,
        "gestures.model": settings.gestures.model,
    }
    return {key: Path(name) for key, name in names.items() if name and name.lower() != "auto"}


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """With values such as {"force.offset": 1.5} set. A value of None changes nothing."""
    changes = {key: value for key, value in changes.items() if value is not None}
    if not changes:
        return settings
    data = settings.model_dump(exclude_unset=True)
    for key, value in changes.items():
        *tables, name = key.split(".")
        section = data
        for table in tables:
            section = section.setdefault(table, {})
        section[name] = value
    return validated(data)


def _in_lower_case(data: Any, problems: Sequence[Any]) -> Any:
    """With the words that failed as a choice, such as `method = "Taps"`, in lower case."""
    if isinstance(data, dict):
        return {key: _in_lower_case(value, problems) for key, value in data.items()}
    if isinstance(data, list):
        return [_in_lower_case(value, problems) for value in data]
    # By identity, so that a column or a name with the same spelling stays as it is.
    failed = any(p["type"] == "literal_error" and p["input"] is data for p in problems)
    return data.strip().lower() if failed and isinstance(data, str) else data


def validated(data: dict[str, Any], path: PathArg | None = None) -> Settings:
    try:
        return Settings.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
    if (folded := _in_lower_case(data, problems)) != data:
        return validated(folded, path)
    # A value that may be of several types fails once for each, under the type's name.
    place = [str(part) for part in problems[0]["loc"]]
    if len(problems) > 1 and problems[1]["loc"][:-1] == problems[0]["loc"][:-1]:
        place = place[:-1] if re.search(r"[\[-]|^(int|str|float)$", place[-1]) else place
    same = [p for p in problems if [str(part) for part in p["loc"][: len(place)]] == place]
    message = " or ".join(
        dict.fromkeys(p["msg"].removeprefix("Value error, ") for p in (same if place else same[:1]))
    ).replace("Input should", "should")
    message = re.sub(r", unable to parse string as an? \w+", "", message)
    if place and not message.startswith("unknown key"):
        message = f"{message.rstrip('.')} (found {problems[0]['input']!r:.60})."
    raise InputError(f"{'.'.join(place)}: {message}" if place else message, path)
