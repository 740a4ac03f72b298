"""Which grader labels a data set's responses, and its options."""

import re
from typing import Any

from pydantic import Field, field_validator, model_validator

from beliefprobe.config.base import Settings
from beliefprobe.core.errors import suggest

GRADERS: dict[str, str] = {
    "number": "beliefprobe.graders.number",
    "math": "beliefprobe.graders.math",
    "choice": "beliefprobe.graders.choice",
    "text": "beliefprobe.graders.text",
    "knights_knaves": "beliefprobe.graders.knights_knaves",
    "plan": "beliefprobe.graders.plan",
    "code": "beliefprobe.graders.code",
}
# Long enough for a function that loads a model of its own, or waits for a server.
SECONDS_PER_FUNCTION = 1800


class GraderSettings(Settings):
    name: str
    """A built-in grader, or your own function as `file.py:function`."""
    tolerance: float = Field(default=0, ge=0)
    """`number`: the error allowed, as a fraction of the reference."""
    seconds: int = Field(default=10, ge=1)
    """`code` and `math`: the time allowed for one run of a program, or for one response. For a
    call of your own function the default is 1800.
    """
    memory_mb: int = Field(default=1024, ge=64)
    """`code` and `math`: the address space allowed to a program's process, or to one response."""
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
    def _fill_in(cls, given: Any) -> Any:
        given = {"name": given} if isinstance(given, str) else given
        if isinstance(given, dict) and str(given.get("name")) not in GRADERS:
            return {"seconds": SECONDS_PER_FUNCTION} | given
        return given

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
