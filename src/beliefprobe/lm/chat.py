"""Turns a conversation into the text that the model reads."""

import json
import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

from jinja2 import TemplateError

from beliefprobe.errors import InputError

Messages = list[dict[str, str]]
MARKER = "\ue000marker\ue000"
# Some templates print today's date, which would change results overnight.
FIXED_DATE = date(2024, 7, 26)
TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
PLAIN_ROLES = {"system": "", "user": "Question: ", "assistant": "Answer: "}
# Without a chat template nothing ends a turn, and the model goes on to its own next question.
PLAIN_STOP = "\n" + PLAIN_ROLES["user"].rstrip()


@dataclass(frozen=True)
class Frame:
    """What a template puts around the last user turn and around a response."""

    before_user: str
    after_user: str
    """Up to where the model starts to write."""
    response_lead: str
    """What a finished turn has between that point and its response, such as an empty thought."""
    after_response: str


class Chat:
    def __init__(self, tokenizer: Any, template_kwargs: dict[str, Any]) -> None:
        self.tokenizer, self.template_kwargs = tokenizer, template_kwargs
        self.has_template = bool(tokenizer.chat_template)
        template = tokenizer.get_chat_template() if self.has_template else ""
        self.template = TODAY.sub(lambda call: repr(FIXED_DATE.strftime(call[2])), template)
        self._frame = lru_cache(maxsize=64)(self._find_frame)

    def render(self, messages: Messages, to_answer: bool = True) -> str:
        if not self.has_template:
            turns = [PLAIN_ROLES.get(each["role"], "") + each["content"] for each in messages]
            return "\n".join([*turns, PLAIN_ROLES["assistant"].rstrip()] if to_answer else turns)
        try:
            return self.tokenizer.apply_chat_template(
                messages,
                tokenize=False,
                add_generation_prompt=to_answer,
                **{"chat_template": self.template, **self.template_kwargs},
            )
        except TemplateError as error:
            raise InputError(f"the model's chat template refuses it: {error}") from error

    def frame(self, messages: Messages) -> Frame:
        return self._frame(json.dumps(messages[:-1]))

    def _find_frame(self, history: str) -> Frame:
        asked = [*json.loads(history), {"role": "user", "content": MARKER}]
        before_user, _, after_user = self.render(asked).partition(MARKER)
        answered = self.render([*asked, {"role": "assistant", "content": MARKER}], to_answer=False)
        _, between, after_response = (answered + 2 * MARKER).split(MARKER)[:3]
        lead = between.removeprefix(after_user) if between.startswith(after_user) else ""
        return Frame(before_user, after_user, lead, after_response)
