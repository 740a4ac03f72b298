"""What all settings share: they are frozen, and an unknown key suggests the nearest known one."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from beliefprobe.core.errors import suggest


def _typed(value: Any) -> Any:
    """Snakemake hands over nested `--config` values as text, as YAML 1.1 does with 1e-3."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value.lower()) if value[:1] not in '"[{' else value
    except ValueError:
        return value


Scalar = Annotated[Any, BeforeValidator(_typed)]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, serialize_by_alias=True
    )

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key '{key}'. {suggest(str(key), known)}")
        return given
