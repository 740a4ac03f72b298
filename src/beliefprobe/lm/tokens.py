"""Turns texts into tokens with their layout, and generated tokens back into text."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, PreTrainedConfig

from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import Layout, Span
from beliefprobe.lm.chat import PLAIN_STOP, Chat, Messages
from beliefprobe.lm.control_tokens import ControlTokens
from beliefprobe.lm.source import tokenizer_folder


def load_tokenizer(folder: Path | str) -> Any:
    """Loads a folder's tokenizer. It needs no config.json, and no code of the folder is run."""
    folder = tokenizer_folder(Path(folder))
    try:
        config, _ = PreTrainedConfig.get_config_dict(folder)
        # transformers applies the fix only to the tokenizers that need it, but only when asked.
        is_mistral = "istral" in config.get("model_type", "")
        options = {"fix_mistral_regex": True} if is_mistral else {}
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{folder} has no tokenizer that transformers can load by itself. It needs a "
            "tokenizer.json, since code that comes with a model is never run."
        ) from error
    # Without its files, transformers builds a tokenizer that knows only its special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{folder} has no tokenizer files.")
    return tokenizer


class Encoder:
    """Tokenises rows for one model, and decodes what it generates.

    Users' text stays text: only templates and a response's thinking marks give control tokens.

    Threads may share one, since encoding changes neither it nor its tokenizer.
    """

    def __init__(self, tokenizer: Any, template_kwargs: dict[str, Any]) -> None:
        self.tokenizer = tokenizer
        self.chat = Chat(tokenizer, template_kwargs)
        self.control = ControlTokens(tokenizer, self.chat.template)
        # This first call also clears any saved padding and truncation, which later ones then leave.
        sample = tokenizer("a", return_special_tokens_mask=True)
        first_ordinary = [*sample.special_tokens_mask, 0].index(0)
        self.opening = sample.input_ids[:first_ordinary]
        """The special tokens, such as BOS, that the tokenizer puts before a text."""
        added, thinking = self.control.added, self.chat.thinking
        self.markers = frozenset(added)
        self.thinking_end = next((i for i in added if added[i].content == thinking.end), None)
        self.hidden = frozenset(
            number
            for number, token in added.items()
            if token.special and not any(token.content in mark for mark in thinking.marks)
        )

    def encode(
        self,
        question: str,
        messages: Messages,
        text: str | None,
        response: str | None,
        with_eos: bool = False,
        fields: Sequence[Span] = (),
    ) -> Layout:
        """Tokenises a row, and finds its parts.

        `text`, if given, is a filled `template`, which is fed in place of `messages`. `fields` are
        the spans of it that came from the row.
        """
        templated = text is None and self.chat.has_template
        eos, thinking = self.tokenizer.eos_token_id, self.chat.thinking
        rest = self._escape_response(response or "")
        if text is None:
            messages = list(map(self._escape_turn, messages))
            text, frame = self.chat.render(messages), self.chat.frame(messages)
            user = (len(frame.before_user), len(text) - len(frame.after_user))
            if response is not None and not thinking.is_in(response):
                text = frame.up_to_answer(text)
            elif thinking.is_open(frame.after_user) and rest.lstrip().startswith(thinking.start):
                rest = rest.partition(thinking.start)[2].lstrip()
            closing = self._ids(frame.after_response)
            eos = next((token for token in closing if token in self.markers), eos)
        else:
            text = self.control.escape(text, fields)
            user = (0, len(text))
            if response is not None and not text[-1:].isspace():
                text += " "
        # A space before a response belongs to the response's first token.
        prompt = text if response is None else text.rstrip(" ")
        layout = self._encode_prompt(prompt, self.control.escape(question), user, templated)
        if not rest:
            return layout
        space = "" if rest[0].isspace() else text[len(prompt) :]
        tokens = self.following(prompt, space + rest)
        return self.with_response(layout, tokens, eos if with_eos else None)

    def with_response(self, prompt: Layout, tokens: list[int], eos: int | None) -> Layout:
        """Returns a prompt's layout with a response's tokens, and `eos` if given, appended."""
        thinking_end = self._find_thinking_end(tokens)
        return replace(
            prompt,
            token_ids=[*prompt.token_ids, *tokens, *([] if eos is None else [eos])],
            response_length=len(tokens),
            thinking_end=-1 if thinking_end is None else prompt.prompt_length + thinking_end,
        )

    def decode(self, tokens: Sequence[int]) -> str:
        """Decodes tokens, without the special ones but for those that mark thinking."""
        return self.tokenizer.decode([token for token in tokens if token not in self.hidden])

    def stop_finder(self, stops: Sequence[str], raw: bool) -> Callable[[list[int]], int | None]:
        """Makes a function that counts the tokens before a stop string, once one is complete."""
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

    def continuation(self, prompt: str, response: str) -> list[int]:
        """Tokenises a response that goes straight on from `prompt`."""
        return self.following(prompt, self._escape_response(response))

    def following(self, before: str, text: str) -> list[int]:
        """Tokenises `text`, control tokens included, as it reads after `before`."""
        alone, together = self._ids(before), self._ids(before + text)
        return together[len(alone) :] if together[: len(alone)] == alone else self._ids(text)

    def _ids(self, text: str) -> list[int]:
        return self.control.tokenise(text)[0]

    def _escape_response(self, response: str) -> str:
        if self.chat.thinking.is_in(response):
            return self.control.escape_but(response, self.chat.thinking.marks)
        return self.control.escape(response)

    def _escape_turn(self, turn: dict[str, str]) -> dict[str, str]:
        """A template may look for the thinking in an earlier response, to leave it out."""
        thinking, content = self.chat.thinking, turn["content"]
        if turn["role"] != "assistant":
            content = self.control.escape(content)
        elif thinking.answer_start and thinking.is_in(content):
            # gpt-oss's template refuses a turn with channels, and never shows earlier thoughts.
            content = self.control.escape(thinking.answer(content))
        else:
            content = self._escape_response(content)
        return turn | {"role": self.control.escape(turn["role"]), "content": content}

    def _find_thinking_end(self, tokens: list[int]) -> int | None:
        thinking = self.chat.thinking
        if self.thinking_end is not None:
            return tokens.index(self.thinking_end) if self.thinking_end in tokens else None
        # Some thinking models, such as OLMo 3, spell the mark with several ordinary tokens.
        if thinking.start not in self.chat.template or thinking.end not in self.decode(tokens):
            return None
        places = range(len(tokens))
        return bisect_left(
            places, True, key=lambda at: thinking.end in self.decode(tokens[: at + 1])
        )

    def _encode_prompt(self, prompt: str, question: str, user: Span, templated: bool) -> Layout:
        ids, offsets = self.control.tokenise(prompt, with_offsets=True)
        # A chat template writes its own BOS token, and so may a user's.
        opening = [] if templated or ids[: len(self.opening)] == self.opening else self.opening
        tokens = [*opening, *ids]
        if not tokens:
            raise InputError("its prompt has no tokens.")
        if not self.tokenizer.is_fast:
            return Layout(tokens, len(tokens), 0, 0, -1)
        starts, stops = [start for start, _ in offsets], [stop for _, stop in offsets]
        found = prompt.rfind(question.strip(), *user)
        start, stop = (found, found + len(question.strip())) if found >= 0 else user
        first, after = bisect_right(stops, start), bisect_left(starts, stop)
        closers = (
            i for i in range(bisect_left(starts, user[1]), len(ids)) if ids[i] in self.markers
        )
        user_end = next(closers, -1) if templated else -1
        return Layout(tokens, len(tokens), len(opening) + first, after - first, user_end)
