"""Which grader labels a data set's responses, and its options."""

import re
from typing import Any

from pydantic import Field, field_validator, model_validator

from beliefprobe.config.base import Settings
from beliefprobe.errors import suggest

GRADERS: dict[str, str] = {
    "number": "beliefprobe.graders.number",
    "math": "beliefprobe.graders.math",
    "choice": "beliefprobe.graders.choice",
    "text": "beliefprobe.graders.text",
    "knights_knaves": "beliefprobe.graders.knights_knaves",
    "plan": "beliefprobe.graders.plan",
    "code": "beliefprobe.graders.code",
}


class GraderSettings(Settings):
    name: str
    """A built-in grader, or your own function as `file.py:function`."""
    tolerance: float = Field(default=0, ge=0)
    """`number`: the error allowed, as a fraction of the reference."""
    seconds: int = Field(default=10, ge=1)
    """`code` and `math`: the time allowed for one run of a program, or for one comparison."""
    memory_mb: int = Field(default=1024, ge=64)
    """`code`: the address space allowed to each process of a program."""
    processes: int = Field(default=16, ge=1)
    """`code`: how many processes and threads a program may have at once."""
    output_mb: int = Field(default=16, ge=1)
    """`code`: the most that a program may print, or write to files."""
    sandbox: tuple[str, ...] | None = Field(default=None, min_length=1)
    """`code`: a command, as a list of words, that starts Python in your own sandbox in place of
    bubblewrap, such as `[apptainer, exec, --containall, --net, --network, none, py.sif, python3]`.
    """

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name not in GRADERS and not re.fullmatch(r".+\.py:\w+", name):
            raise ValueError(
                f"unknown grader '{name}'. {suggest(name, GRADERS)} "
                "Your own function is named as file.py:function."
            )
        return name

    @property
    def module(self) -> str | None:
        """The module of a built-in grader; None for a user's function."""
        return GRADERS.get(self.name)
