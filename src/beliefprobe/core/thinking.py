"""The marks with which models set their thinking apart from their answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thinking:
    """One model family's marks around its thinking."""

    start: str
    end: str
    """What closes a thought."""
    answer_start: str = ""
    """What opens the answer, where that has a channel of its own."""
    between: str = ""
    """What stands between `end` and `answer_start`."""

    @property
    def before_answer(self) -> str:
        """The last mark before the answer."""
        return self.answer_start or self.end

    @property
    def closing(self) -> str:
        """All that stands between a thought and its answer."""
        return self.end + self.between + self.answer_start

    @property
    def marks(self) -> tuple[str, ...]:
        """The marks that stay control tokens in a response."""
        return (self.start, self.closing, self.before_answer)

    def is_in(self, response: str) -> bool:
        """Says whether a response brings its own thinking, which the prompt may have opened."""
        if response.lstrip().startswith((self.start, self.before_answer)):
            return True
        return not self.answer_start and self.end in response

    def answer(self, response: str) -> str:
        """Returns what follows the thinking; a thought that is never closed is cut."""
        return response.rpartition(self.before_answer)[2].partition(self.start)[0]

    def is_open(self, text: str) -> bool:
        """Says whether a text ends inside a thought."""
        return self.start in text.rpartition(self.end)[2]


THINK_TAGS = Thinking("<think>", "</think>")
STYLES = (
    # gpt-oss
    Thinking(
        "<|channel|>analysis<|message|>",
        "<|end|>",
        answer_start="<|channel|>final<|message|>",
        between="<|start|>assistant",
    ),
    # Gemma 4
    Thinking("<|channel>", "<channel|>"),
    THINK_TAGS,
    # Mistral's reasoning models
    Thinking("[THINK]", "[/THINK]"),
)
