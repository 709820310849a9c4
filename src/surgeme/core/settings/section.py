"""What every table of study.toml has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from surgeme.core.errors import suggest


class Section(BaseModel):
    """Immutable, blind to the letter case of its keys, and strict about unknown ones."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = {key.strip().lower().replace("-", "_"): value for key, value in data.items()}
        for key in data:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(key, cls.model_fields)}")
        return data
