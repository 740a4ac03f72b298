"""The outcome of one check."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from beliefprobe.core.errors import InputError


@dataclass(frozen=True)
class Finding:
    """One check's name and result, printed as a line."""

    check: str
    passed: bool
    text: str
    """What was seen, or the fault and its remedy."""

    def __str__(self) -> str:
        return f"  {'ok  ' if self.passed else 'FAIL'}  {self.check}: {self.text}"


def examine(name: str, check: Callable[..., str], *arguments: Any, remedy: str = "") -> Finding:
    """Runs a check, which returns what it saw or raises. An InputError names its own remedy."""
    try:
        return Finding(name, True, check(*arguments))
    except InputError as error:
        return Finding(name, False, str(error))
    # Drivers and libraries fail in any way, and the remaining checks should still run.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return Finding(name, False, f"{type(error).__name__}: {cause}. {remedy}".strip())
