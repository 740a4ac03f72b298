"""Settings of one language model."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from beliefprobe.config.base import Scalar, Settings

Dtype = Literal["float32", "bfloat16", "float16"]


class Sampling(Settings):
    temperature: Annotated[float, Field(gt=0)] = 1.0
    """Divides the logits."""
    top_k: PositiveInt | None = None
    """Keep this many tokens."""
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Keep the likeliest tokens that hold this much probability."""


class ModelSettings(Settings):
    source: str
    """A Hugging Face hub id or a local folder."""
    revision: str | None = None
    """A hub branch, tag or commit. The commit that the first run finds is kept from then on."""
    dtype: Dtype | Literal["auto"] = "auto"
    """`auto` is float32 below a billion parameters and bfloat16 from there on, on any machine."""
    fast_path: bool = True
    """`false` forces the safe path, transformers' own code, even where the fast one agrees."""
    chat_template_kwargs: dict[str, Scalar] = Field(default_factory=dict)
    """Passed to the chat template, such as `enable_thinking`."""
    sampling: Sampling | None = None
    """Decoding is greedy without it. The model's own generation settings are never used."""
    max_new_tokens: PositiveInt | None = None
    """The longest response. Where the data set gives one too, the larger holds."""
