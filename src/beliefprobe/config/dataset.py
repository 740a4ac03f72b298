"""The settings of one data set."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from beliefprobe.config.base import Settings
from beliefprobe.config.grader import GraderSettings
from beliefprobe.config.preset import Preset, presets
from beliefprobe.core.errors import suggest

HUB_KEYS = {"hub", "config", "split", "revision"}
NOT_READING = {"grader", "max_new_tokens", "stop", "samples", "too_long", "cut_off", "curate"}
NEED_A_REFERENCE = {"number", "math", "choice", "text", "knights_knaves", "code"}
DatasetName = Annotated[str, Field(coerce_numbers_to_str=True)]
"""How a setting refers to a data set, whose name YAML may have read as a number."""


class Columns(Settings):
    """The column for each role; `a.b` is a nested field."""

    id: str | None = None
    """A unique name for the row; by default its number."""
    prompt: str | None = None
    """The question, or the text to judge."""
    messages: str | None = None
    """A chat, in place of `prompt`. A last assistant turn is the response."""
    context: str | None = None
    """Passages shown before the prompt."""
    response: str | None = None
    """An answer made elsewhere."""
    reference: str | None = None
    """What the grader checks the response against."""
    correct: str | None = None
    """A label in which yes means correct."""
    wrong: str | None = None
    """A label in which yes means wrong."""
    score: str | None = None
    """A number for the text, such as its assertiveness, in place of a label."""
    group: str | None = None
    """Rows with the same value share a fold."""
    source: str | None = None
    """Where the row came from, such as the model that wrote it. It is a control by itself."""
    topic: str | None = None
    """The subject, which curation balances."""


class Shot(Settings):
    prompt: str
    """The user's turn, as it is."""
    response: str = Field(coerce_numbers_to_str=True)
    """The assistant's turn."""


class DatasetSettings(Settings):
    path: Path | list[Path] | None = None
    """A file or a list of files: CSV, TSV, JSON, JSON Lines, Parquet or xlsx."""
    hub: str | None = None
    """The id of a data set on the Hugging Face hub."""
    config: str | None = None
    """The hub set's configuration."""
    split: str | None = None
    """The hub set's split; needed if it has several."""
    revision: str | None = None
    """The hub set's branch, tag or commit."""
    preset: str | None = None
    """A known data set, read from the hub or from the upstream file at `path`."""
    synthetic: Literal["sums", "products", "stories"] | None = None
    """Generated arithmetic problems: `limit` of them, or 300."""
    combine: list[str] | None = Field(default=None, min_length=2)
    """Names of other data sets, to probe as one."""
    columns: Columns = Columns()
    """The column for each role."""
    values: dict[str, bool | None] = Field(default={})
    """Further label words: true for yes, false for no, null for unlabelled."""
    limit: PositiveInt | None = None
    """At most this many rows, as a seeded sample of whole groups."""
    scan: PositiveInt | None = None
    """Read only this many of a hub set's first records, where it is too large to read through."""
    answers: Literal["pairs", "all", "generate"] | None = None
    """A question set's `pairs` (the default), `all` its answers, or the model's (`generate`)."""
    sheet: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The name of the workbook's sheet."""
    encoding: str = "utf-8-sig"
    """The encoding of a text file."""
    system: str | None = None
    """A system prompt."""
    few_shot: list[Shot] = Field(default=[])
    """Worked examples, shown as earlier turns."""
    message: str | None = None
    """The user's turn; `{name}` is any role or column."""
    template: str | None = None
    """The whole text before the response, fed with no chat template."""
    grader: GraderSettings | None = None
    """What labels the responses, where no column does."""
    max_new_tokens: PositiveInt | None = None
    """The longest response that the model may write."""
    stop: list[Annotated[str, Field(min_length=1)]] = Field(default=[])
    """Texts that end a response, for a `template` after which the model would go on."""
    samples: PositiveInt = 1
    """How many times the model answers each problem."""
    too_long: Literal["error", "skip"] = "error"
    """What to do with a row longer than the model's context."""
    cut_off: Literal["unlabelled", "wrong"] = "unlabelled"
    """The label of a response cut off at the token limit."""
    curate: bool = True
    """Whether to mark a subset balanced in topic and length."""

    @field_validator("values", mode="before")
    @classmethod
    def _words_as_text(cls, given: Any) -> Any:
        # YAML reads the keys `2` and `no` as a number and a boolean.
        return {str(word): given[word] for word in given} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.preset and self.preset not in presets():
            raise ValueError(f"unknown preset '{self.preset}'. {suggest(self.preset, presets())}")
        used = set(self.model_dump(exclude_defaults=True))
        places = [self.path, self.hub, self.synthetic, self.combine]
        count = sum(map(bool, places))
        if count > 1 or not (count or self.preset) or (self.preset and any(places[2:])):
            raise ValueError("give one of `path`, `hub`, `preset`, `synthetic` and `combine`.")
        if self.combine:
            if extra := sorted(used - {"combine", "curate"}):
                raise ValueError(f"`{extra[0]}` belongs in the data sets that `combine` names.")
            return self
        if not (count or self.hub_source):
            raise ValueError(f"the preset '{self.preset}' needs `path`, its upstream file.")
        if not self.hub_source and (extra := sorted(used & {*HUB_KEYS, "scan"})):
            raise ValueError(f"`{extra[0]}` is only for a data set on the hub.")
        if self.template and (extra := sorted(used & {"system", "few_shot", "message"})):
            raise ValueError(f"`template` is the whole text, so write `{extra[0]}` into it.")
        self._check_roles()
        return self

    def _check_roles(self) -> None:
        roles, grader = self.roles, self.effective_grader
        if ("prompt" in roles) == ("messages" in roles):
            raise ValueError("`columns` needs either `prompt` or `messages`.")
        if "correct" in roles and "wrong" in roles:
            raise ValueError("`columns` takes `correct` or `wrong`, not both.")
        if self.scored and (self.labelled or self.grader):
            raise ValueError("a `score` column takes the place of labels and of a `grader`.")
        if self.labelled and self.grader:
            fix = "set `answers: generate`" if self.given_answers else "drop the label column"
            raise ValueError(f"the data has labels already: drop `grader`, or {fix}.")
        if not (self.labelled or self.scored or grader):
            raise ValueError(
                "name a `correct` or `wrong` column in `columns`, or give a `grader`. "
                "For a number in place of a label, name a `score` column."
            )
        if grader and grader.name in NEED_A_REFERENCE and "reference" not in roles:
            raise ValueError(f"the grader '{grader.name}' needs `reference` in `columns`.")
        if self.values and not self.labelled:
            raise ValueError("`values` needs a `correct` or `wrong` column.")
        if self.answers == "generate" and not self.generates:
            raise ValueError("`answers: generate` takes no response or label column.")
        if self.answers in ("pairs", "all") and not self.given_answers:
            raise ValueError(f"`answers: {self.answers}` is for a preset's own given answers.")
        if self.samples > 1 and not self.generates:
            raise ValueError("`samples` is for problems that the model answers itself.")

    @property
    def files(self) -> list[Path]:
        return [self.path] if isinstance(self.path, Path) else list(self.path or [])

    @property
    def entry(self) -> Preset | None:
        return presets()[self.preset] if self.preset else None

    @property
    def hub_source(self) -> dict[str, str]:
        """Empty unless the hub is read."""
        default = self.entry.hub if self.entry and not (self.path or self.hub) else {}
        given = self.model_dump(include=HUB_KEYS, exclude_none=True)
        return default | given if default or self.hub else {}

    @property
    def given_answers(self) -> bool:
        """Whether the rows are a preset's own labelled answers."""
        columns = self.columns
        mapped = columns.response or columns.correct or columns.wrong or columns.score
        return bool(self.entry and self.entry.given and not mapped and self.answers != "generate")

    @property
    def roles(self) -> dict[str, str]:
        """The column for each role: the user's over the source's own."""
        known = {role: role for role in ("prompt", "reference", "topic") if self.synthetic}
        if self.entry:
            known = self.entry.columns | (self.entry.given if self.given_answers else {})
        return known | self.columns.model_dump(exclude_none=True)

    @property
    def labelled(self) -> bool:
        return not self.roles.keys().isdisjoint({"correct", "wrong"})

    @property
    def scored(self) -> bool:
        return "score" in self.roles

    @property
    def effective_template(self) -> str | None:
        """A scored text is no question, so with nothing around it, it is fed as it is."""
        framed = self.system is not None or self.few_shot or self.message
        alone = self.roles.keys().isdisjoint({"messages", "context", "response"})
        return self.template or ("{prompt}" if self.scored and alone and not framed else None)

    @property
    def has_response(self) -> bool:
        return "response" in self.roles or ("messages" in self.roles and self.answers != "generate")

    @property
    def generates(self) -> bool:
        return not (self.combine or self.labelled or self.scored or self.has_response)

    @property
    def effective_grader(self) -> GraderSettings | None:
        default = self.entry.grader if self.entry else self.synthetic and "number"
        if self.labelled or self.scored or self.grader or not default:
            return self.grader
        return GraderSettings.model_validate(default)

    @property
    def default_max_new_tokens(self) -> int:
        return self.entry.max_new_tokens if self.entry else 256

    def row_settings(self) -> dict[str, Any]:
        """Returns every setting that affects the rows."""
        grader = self.effective_grader
        return self.model_dump(mode="json", exclude=NOT_READING) | {
            "entry": self.entry and self.entry.model_dump(exclude=NOT_READING),
            # Decides whether a reference cell such as [1, 2] is a list or text.
            "reference_for": grader and grader.name,
        }
