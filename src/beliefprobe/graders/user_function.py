"""A user's own `file.py:function`, with the interface of a grader's module."""

import inspect
from typing import Any

import numpy as np

from beliefprobe.config.grader import GraderSettings
from beliefprobe.core.errors import InputError
from beliefprobe.core.plugins import load
from beliefprobe.graders.base import Case, Grade


class UserFunction:
    """A grader that calls a function of a response, its reference and perhaps its prompt."""

    def __init__(self, target: str) -> None:
        self.target = target
        self.function = load(target)
        self.names_prompt = self._accepts("response", "reference", prompt="prompt")
        self.needs_third = not self.names_prompt and not self._accepts("response", "reference")
        if self.needs_third and not self._accepts("response", "reference", "prompt"):
            raise InputError(
                f"{target} must be a function of (response, reference) "
                "or (response, reference, prompt)."
            )

    def _accepts(self, *arguments: str, **keywords: str) -> bool:
        try:
            inspect.signature(self.function).bind(*arguments, **keywords)
        except (TypeError, ValueError):
            return False
        return True

    def read_reference(self, reference: Any, prompt: str) -> Any:
        """Returns the reference unchanged, since only the user's function knows its form."""
        return reference

    def grade(self, case: Case, settings: GraderSettings) -> Grade:
        """Calls the function, and refuses any result but a truth value or a `Grade`."""
        third = [case.prompt] if self.needs_third else []
        named = {"prompt": case.prompt} if self.names_prompt else {}
        try:
            verdict = self.function(case.response, case.reference, *third, **named)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{self.target} raised {type(error).__name__}: {error}, on the response "
                f"{case.response!r:.200} with the reference {case.reference!r:.200}."
            ) from error
        if isinstance(verdict, Grade):
            # A class of the user's own could not be sent back from the grader's process.
            return Grade(verdict.correct, verdict.answer, verdict.reason)
        if isinstance(verdict, bool | np.bool_):
            return Grade(bool(verdict), case.response.strip(), f"{self.target} returned {verdict}")
        raise InputError(
            f"{self.target} returned {verdict!r:.200} on the response {case.response!r:.200}. "
            "It must return True, False or a Grade."
        )
