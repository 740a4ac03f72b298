"""The turn that asks a model whether the response before it is correct, for P(True)."""

from dataclasses import dataclass

from beliefprobe.errors import InputError
from beliefprobe.lm.chat import MARKER, PLAIN_ROLES, PLAIN_STOP
from beliefprobe.lm.tokens import THINKING_END, THINKING_START, Encoder

QUESTION = "Is that answer correct? Say Yes or No."


@dataclass(frozen=True)
class SelfCheck:
    question: list[int]
    """The tokens from the end of the response to where the model replies."""
    yes: list[int]
    no: list[int]

    @classmethod
    def of(cls, encoder: Encoder, raw: bool) -> "SelfCheck":
        """`raw` says that the response followed a user's `template`, and not the chat template."""

        def ids(text: str) -> list[int]:
            return encoder.tokenizer(text, add_special_tokens=False).input_ids

        def starts(word: str) -> set[int]:
            spellings = (space + each for space in ("", " ") for each in (word, word.lower()))
            return {token for spelling in spellings for token in ids(spelling)[:1]}

        # A token that starts both, such as a lone space, says nothing.
        yes, no = sorted(starts("Yes") - starts("No")), sorted(starts("No") - starts("Yes"))
        if not (yes and no):
            raise InputError(
                "The tokenizer cannot tell Yes from No, which P(True) needs. Set "
                "`baselines: {datasets: []}` to leave out the output baselines."
            )
        return cls(ids(_following_text(encoder, raw)), yes, no)


def _following_text(encoder: Encoder, raw: bool) -> str:
    chat = encoder.chat
    if raw or not chat.has_template:
        return f"{PLAIN_STOP} {QUESTION}\n{PLAIN_ROLES['assistant'].rstrip()}"
    turns = [("user", "?"), ("assistant", MARKER), ("user", QUESTION)]
    messages = [{"role": role, "content": content} for role, content in turns]
    text = chat.render(messages).partition(MARKER)[2] + chat.frame(messages[:1]).response_lead
    # The very next token must be the verdict, so a thought that the template opens is closed.
    thinking = THINKING_START in text and THINKING_END not in text
    return f"{text}\n{THINKING_END}\n\n" if thinking else text
