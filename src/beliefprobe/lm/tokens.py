"""Turns texts into tokens with their layout, and generated tokens back into text."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from beliefprobe.errors import InputError
from beliefprobe.lm.chat import PLAIN_STOP, Chat, Messages
from beliefprobe.positions import Layout

THINKING_START, THINKING_END = "<think>", "</think>"


def load_tokenizer(folder: Path | str) -> Any:
    # transformers applies the fix only to the tokenizers that need it, but only when asked.
    is_mistral = "istral" in AutoConfig.from_pretrained(folder).model_type
    options = {"fix_mistral_regex": True} if is_mistral else {}
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} has no tokenizer that transformers can load.") from error
    # Without its files, transformers builds a tokenizer that knows only its special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{folder} has no tokenizer files.")
    return tokenizer


class Encoder:
    def __init__(self, tokenizer: Any, template_kwargs: dict[str, Any]) -> None:
        self.tokenizer = tokenizer
        self.chat = Chat(tokenizer, template_kwargs)
        sample = tokenizer("a", return_special_tokens_mask=True)
        self.opening = sample.input_ids[: [*sample.special_tokens_mask, 0].index(0)]
        added = tokenizer.added_tokens_decoder
        self.markers = frozenset(added)
        self.thinking_end = next((i for i in added if added[i].content == THINKING_END), None)
        self.hidden = frozenset(
            number
            for number, token in added.items()
            if token.special and token.content not in (THINKING_START, THINKING_END)
        )

    def encode(
        self,
        question: str,
        messages: Messages,
        text: str | None,
        response: str | None,
        with_eos: bool = False,
    ) -> Layout:
        """`text`, if given, is fed as it is in place of `messages`."""
        templated = text is None and self.chat.has_template
        eos = self.tokenizer.eos_token_id
        if text is None:
            text, frame = self.chat.render(messages), self.chat.frame(messages)
            user = (len(frame.before_user), len(text) - len(frame.after_user))
            if response is not None and THINKING_END not in response:
                text += frame.response_lead
            closing = self._ids(frame.after_response)
            eos = next((token for token in closing if token in self.markers), eos)
        else:
            user = (0, len(text))
            if response is not None and not text[-1:].isspace():
                text += " "
        # A space before a response belongs to the response's first token.
        prompt = text if response is None else text.rstrip(" ")
        layout = self._encode_prompt(prompt, question, user, templated)
        if not response:
            return layout
        space = "" if response[0].isspace() else text[len(prompt) :]
        own = self.continuation(prompt, space + response)
        return self.with_response(layout, own, eos if with_eos else None)

    def with_response(self, prompt: Layout, tokens: list[int], eos: int | None) -> Layout:
        places = enumerate(tokens, prompt.prompt_length)
        return replace(
            prompt,
            token_ids=[*prompt.token_ids, *tokens, *([] if eos is None else [eos])],
            response_length=len(tokens),
            thinking_end=next((index for index, token in places if token == self.thinking_end), -1),
        )

    def decode(self, tokens: Sequence[int]) -> str:
        """Special tokens are left out, but for those that tell a grader where thinking ends."""
        return self.tokenizer.decode([token for token in tokens if token not in self.hidden])

    def stop_finder(self, stops: Sequence[str], raw: bool) -> Callable[[list[int]], int | None]:
        """A function that says how many tokens precede a stop string, once one is complete."""
        stops = [*stops, *([] if raw or self.chat.has_template else [PLAIN_STOP])]
        reach = max((len(stop.encode()) for stop in stops), default=0) + 1

        def find(tokens: list[int]) -> int | None:
            if not stops or not any(stop in self.decode(tokens[-reach:]) for stop in stops):
                return None
            text = self.decode(tokens)
            start = min((text.find(stop) for stop in stops if stop in text), default=len(text))
            kept = len(tokens)
            while kept and len(self.decode(tokens[: kept - 1])) >= start:
                kept -= 1
            return kept

        return find

    def _ids(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids

    def continuation(self, prompt: str, rest: str) -> list[int]:
        """The tokens of `rest` in context. The prompt's own tokens never depend on them."""
        alone, together = self._ids(prompt), self._ids(prompt + rest)
        return together[len(alone) :] if together[: len(alone)] == alone else self._ids(rest)

    def _encode_prompt(
        self, prompt: str, question: str, user: tuple[int, int], templated: bool
    ) -> Layout:
        fast = self.tokenizer.is_fast
        encoded = self.tokenizer(
            prompt, add_special_tokens=False, return_offsets_mapping=fast, verbose=False
        )
        ids = encoded.input_ids
        # A chat template writes its own BOS token, and so may a user's.
        opening = [] if templated or ids[: len(self.opening)] == self.opening else self.opening
        tokens = [*opening, *ids]
        if not tokens:
            raise InputError("its prompt has no tokens.")
        if not fast:
            return Layout(tokens, len(tokens), 0, 0, -1)
        starts, stops = ([pair[side] for pair in encoded.offset_mapping] for side in (0, 1))
        found = prompt.rfind(question.strip(), *user)
        start, stop = (found, found + len(question.strip())) if found >= 0 else user
        first, after = bisect_right(stops, start), bisect_left(starts, stop)
        closers = (
            i for i in range(bisect_left(starts, user[1]), len(ids)) if ids[i] in self.markers
        )
        user_end = next(closers, -1) if templated else -1
        return Layout(tokens, len(tokens), len(opening) + first, after - first, user_end)
