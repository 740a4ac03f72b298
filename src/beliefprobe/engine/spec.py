"""A job's specification: its settings and inputs as one typed, frozen object."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import core_schema

from beliefprobe.engine.tables import Table


@dataclass(frozen=True)
class Artifact:
    """The folder that a stage fills. In a job, `artifact / "name"` is the path of a file in it."""

    stage: str
    """`<rule>/<key>`, which is also the folder's place under the work folder."""
    markers: tuple[str, ...] = ()
    """The outputs of the stage's jobs, which later jobs wait for."""
    work: Path = Path()

    @property
    def rule(self) -> str:
        return self.stage.partition("/")[0]

    @property
    def folder(self) -> Path:
        return self.work / self.stage

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        """Saves the stage alone, so that a key does not depend on where the study lies."""

        def load(value: Any, info: core_schema.ValidationInfo) -> Artifact:
            if isinstance(value, cls):
                return value
            if not (isinstance(value, str) and info.context):
                raise ValueError("An input must be an Artifact.")
            return cls(value, work=info.context["work"])

        stage = core_schema.plain_serializer_function_ser_schema(lambda artifact: artifact.stage)
        return core_schema.with_info_plain_validator_function(load, serialization=stage)


class Fields(BaseModel):
    """A typed, frozen group of settings and inputs, which several specs may share."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="constants"
    )


class Spec(Fields):
    """All that one stage's results depend on, besides its code. Its fields make the stage's key.

    A field that holds an `Artifact` is an input. The job is `run(job, spec)` in the module that is
    named after `rule` and lies beside the spec's own module. A key ignores the order of a mapping,
    so use a list where order matters.
    """

    rule: ClassVar[str]

    @classmethod
    def module(cls) -> str:
        """Returns the name of the job's module."""
        return f"{cls.__module__.rpartition('.')[0]}.{cls.rule}"

    def tables(self) -> list[Table]:
        """Returns the tables of which the job saves a piece, which may be empty."""
        return []

    def loaded_modules(self) -> list[str]:
        """Returns the modules that the job imports by name, so that they enter its key."""
        return []

    def user_code(self) -> list[str]:
        """Returns the `file.py:name` or `package.module:name` of any user's code that it runs."""
        return []

    def needs_check(self) -> bool:
        """Whether the module's `check(job, spec)` is to be called before any job starts."""
        return False

    def inputs(self) -> dict[str, list[Artifact]]:
        """Returns the artifacts in each field that has any."""
        found = {name: list(_artifacts(value)) for name, value in self}
        return {name: artifacts for name, artifacts in found.items() if artifacts}


def _artifacts(value: Any) -> Iterator[Artifact]:
    if isinstance(value, Artifact):
        yield value
    elif isinstance(value, Fields | Mapping):
        yield from _artifacts(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _artifacts(member)
