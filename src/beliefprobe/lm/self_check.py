"""The turn that asks a model whether the response before it is correct.

Its answer gives P(True) (Kadavath et al., arXiv:2207.05221).
"""

from dataclasses import dataclass

from beliefprobe.core.errors import InputError
from beliefprobe.lm.chat import MARKER, PLAIN_ROLES, PLAIN_STOP
from beliefprobe.lm.tokens import Encoder

QUESTION = "Is that answer correct? Say Yes or No."
ANY_RESPONSE = "a"


@dataclass(frozen=True)
class SelfCheck:
    """The tokens of the P(True) question, and the first tokens of Yes and of No."""

    question: list[int]
    """The tokens from the end of the response to where the model replies."""
    yes: list[int]
    no: list[int]

    @classmethod
    def of(cls, encoder: Encoder, raw: bool) -> "SelfCheck":
        """Tokenises the question and the verdicts for one model.

        `raw` says that the response followed a user's `template`, and not the chat template.
        """
        text = _following_text(encoder, raw)

        def starts(word: str) -> set[int]:
            # SentencePiece starts a lone word with a space, which it lacks after a line break.
            return {
                token
                for before in ("", text)
                for spelling in (word, word.lower(), f" {word}", f" {word.lower()}")
                for token in encoder.following(before, spelling)[:1]
            }

        # A token that starts both, such as a lone space, says nothing.
        yes, no = sorted(starts("Yes") - starts("No")), sorted(starts("No") - starts("Yes"))
        if not (yes and no):
            raise InputError(
                "The tokenizer cannot tell Yes from No, which P(True) needs. Set "
                "`baselines: {datasets: []}` to leave out the output baselines."
            )
        return cls(encoder.following(ANY_RESPONSE, text), yes, no)


def _following_text(encoder: Encoder, raw: bool) -> str:
    chat = encoder.chat
    if raw or not chat.has_template:
        return f"{PLAIN_STOP} {QUESTION}\n{PLAIN_ROLES['assistant'].rstrip()}"
    turns = [("user", "?"), ("assistant", MARKER), ("user", QUESTION)]
    messages = [{"role": role, "content": content} for role, content in turns]
    text = chat.frame(messages[:1]).up_to_answer(chat.render(messages).partition(MARKER)[2])
    # A space before the verdict belongs to the verdict's own token.
    return text.rstrip(" ")
