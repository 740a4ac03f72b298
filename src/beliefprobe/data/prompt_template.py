"""What the model reads before the response: chat turns, or the text of a template."""

from collections.abc import Callable
from dataclasses import dataclass
from string import Formatter

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import Span
from beliefprobe.data.chats import Turn
from beliefprobe.data.records import column_key

Lookup = Callable[[str], str]


@dataclass(frozen=True)
class Template:
    """Pieces of literal text, each with the name that follows it, if any.

    Names are looked up and never evaluated, and what they give is never parsed again.
    """

    pieces: list[tuple[str, str | None]]

    @classmethod
    def parse(cls, key: str, source: str) -> "Template":
        """Splits a format string at its `{name}` fields. `key` is the setting, for errors."""
        hint = "Write {name} for a column, and {{ or }} for a brace."
        try:
            parsed = list(Formatter().parse(source))
        except ValueError as error:
            raise InputError(f"`{key}` has a stray brace. {hint}") from error
        if any(spec or conversion for _, _, spec, conversion in parsed):
            raise InputError(f"`{key}` has a colon or an exclamation mark inside braces. {hint}")
        # Empty braces name nothing, so \boxed{} stays as it is written.
        return cls([(text + "{}" * (name == ""), name or None) for text, name, _, _ in parsed])

    @property
    def names(self) -> list[str]:
        """The names of the fields, in order."""
        return [name for _, name in self.pieces if name]

    def fill(self, lookup: Lookup) -> str:
        """Returns the text with each field looked up."""
        return "".join(text + (lookup(name) if name else "") for text, name in self.pieces)

    def field_spans(self, lookup: Lookup) -> list[Span]:
        """Returns where the looked-up texts lie in what `fill` gives."""
        spans, stop = [], 0
        for text, name in self.pieces:
            start = stop + len(text)
            stop = start + (len(lookup(name)) if name else 0)
            if name:
                spans.append((start, stop))
        return spans


class PromptTemplate:
    """How a data set's rows become prompts: its `system`, `few_shot`, `message` and `template`."""

    def __init__(self, settings: DatasetSettings) -> None:
        self.settings = settings
        self.response_names = {"response", column_key(settings.roles.get("response", "response"))}
        self.message = Template.parse("message", settings.message or default_message(settings))
        if any(map(self._is_response, self.message.names)):
            raise InputError("`message` is the user's turn, so it cannot hold the response.")
        self.template: Template | None = None
        self.names_response = False
        if template := settings.effective_template:
            whole = Template.parse("template", template)
            self.names_response = any(map(self._is_response, whole.names))
            self.template = self._before_response(whole) if self.names_response else whole

    @property
    def names(self) -> list[str]:
        """The names of the fields that the message and the template read."""
        return self.message.names + (self.template.names if self.template else [])

    def messages(self, earlier: list[Turn], lookup: Lookup) -> list[Turn]:
        """Returns a row's chat: the system turn, few-shot examples, its history and its message.

        `earlier` holds the turns of a row's own chat that come before its last user turn.
        """
        has_system = bool(earlier) and earlier[0]["role"] == "system"
        system, history = earlier[:has_system], earlier[has_system:]
        if self.settings.system is not None:
            system = [{"role": "system", "content": self.settings.system}]
        shots = [
            {"role": role, "content": content}
            for shot in self.settings.few_shot
            for role, content in (("user", shot.prompt), ("assistant", shot.response))
        ]
        return [*system, *shots, *history, {"role": "user", "content": self.message.fill(lookup)}]

    def text(self, lookup: Lookup) -> str | None:
        """Returns the filled `template` up to the response, or None if there is no template."""
        if self.template is None:
            return None
        text = self.template.fill(lookup)
        unseparated = not self.names_response and not text[-1:].isspace()
        return text + " " if unseparated and self.settings.has_response else text

    def fields(self, lookup: Lookup) -> list[Span]:
        """Returns the spans of `text` that come from the row, and so may give no control tokens."""
        return self.template.field_spans(lookup) if self.template else []

    def _is_response(self, name: str | None) -> bool:
        if name in self.settings.roles:
            return name == "response"
        return name is not None and column_key(name) in self.response_names

    def _before_response(self, whole: Template) -> Template:
        at = next(i for i, (_, name) in enumerate(whole.pieces) if self._is_response(name))
        if any(name or text.strip() for text, name in whole.pieces[at + 1 :]):
            raise InputError("`template` must end with the response: remove what follows it.")
        return Template([*whole.pieces[:at], (whole.pieces[at][0], None)])


def default_message(settings: DatasetSettings) -> str:
    """Returns the template of the user's turn for a data set that sets no `message`."""
    if settings.entry and not (settings.given_answers or settings.scored):
        return settings.entry.message
    return "{context}\n\n{prompt}" if "context" in settings.roles else "{prompt}"
