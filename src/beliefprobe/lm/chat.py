"""Turns a conversation into the text that the model reads."""

import json
import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from os.path import commonprefix
from typing import Any

from jinja2 import TemplateError

from beliefprobe.core.errors import InputError
from beliefprobe.core.thinking import STYLES, THINK_TAGS, Thinking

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
    dropped: str
    """The end of `after_user` that a finished turn lacks, such as the opening of a thought."""
    response_prefix: str
    """What a finished turn has between that point and its response, such as an empty thought."""
    after_response: str

    def up_to_answer(self, prompt: str) -> str:
        """Extends a rendered prompt to where an answer without thinking starts."""
        return prompt.removesuffix(self.dropped) + self.response_prefix


class Chat:
    """A tokenizer's chat template, or plain question-and-answer lines where it has none."""

    def __init__(self, tokenizer: Any, template_kwargs: dict[str, Any]) -> None:
        self.tokenizer, self.template_kwargs = tokenizer, template_kwargs
        self.has_template = bool(tokenizer.chat_template)
        template = tokenizer.get_chat_template() if self.has_template else ""
        self.template = TODAY.sub(lambda call: repr(FIXED_DATE.strftime(call[2])), template)
        self.thinking = _thinking_style(tokenizer, template)
        self._frame = lru_cache(maxsize=64)(self._find_frame)

    def render(self, messages: Messages, to_answer: bool = True) -> str:
        """Renders a conversation; with `to_answer`, up to where the model starts to write."""
        if not self.has_template:
            turns = [PLAIN_ROLES.get(turn["role"], "") + turn["content"] for turn in messages]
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
        """Returns what the template puts around the last of these turns and its response."""
        return self._frame(json.dumps(messages[:-1]))

    def _find_frame(self, history: str) -> Frame:
        asked = [*json.loads(history), {"role": "user", "content": MARKER}]
        before_user, _, after_user = self.render(asked).partition(MARKER)
        answered = self.render([*asked, {"role": "assistant", "content": MARKER}], to_answer=False)
        _, between, after_response = (answered + 2 * MARKER).split(MARKER)[:3]
        return Frame(before_user, after_user, *self._to_answer(after_user, between), after_response)

    def _to_answer(self, asked: str, answered: str) -> tuple[str, str]:
        """What to drop from the end of `asked` and what to add, so that an answer can follow."""
        thinking = self.thinking
        if thinking.is_open(asked) and thinking.end in answered:
            shared = len(commonprefix([asked, answered]))  # noqa: RUF071 (these are not paths)
            return asked[shared:], answered[shared:]
        prefix = answered.removeprefix(asked) if answered.startswith(asked) else ""
        if thinking.is_open(asked + prefix):
            # The template shows no empty thought, so it gets the one that Qwen's models write.
            prefix += f"\n{thinking.end}\n\n" if thinking is THINK_TAGS else thinking.closing
        return "", prefix


def _thinking_style(tokenizer: Any, template: str) -> Thinking:
    """The style that the template writes, or else one that the tokenizer has tokens for."""
    added = "".join(token.content for token in tokenizer.added_tokens_decoder.values())
    found = (style for text in (template, added) for style in STYLES if style.before_answer in text)
    return next(found, THINK_TAGS)
