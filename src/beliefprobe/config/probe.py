"""The registry of probes with their grids, and the settings of one probe."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from beliefprobe.config.base import Scalar, Settings
from beliefprobe.config.layers import Layers
from beliefprobe.config.paper import PAPER_C, PAPER_K
from beliefprobe.core.errors import suggest
from beliefprobe.core.positions import POSITIONS

Grid = dict[str, list[Any]]


@dataclass(frozen=True)
class ProbeKind:
    """A built-in probe: its module, its default grid, and what its jobs need."""

    module: str
    grid: Grid = field(default_factory=dict)
    paper: dict[str, Any] = field(default_factory=dict)
    """The paper's final values."""
    linear: bool = False
    own_process: bool = False
    """Whether it needs more than numpy, or random state of its own."""
    gpu: bool = False


PROBES = {
    "logistic": ProbeKind(
        "beliefprobe.probes.logistic",
        {"C": [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]},
        {"C": 0.8},
        linear=True,
    ),
    "pls": ProbeKind(
        "beliefprobe.probes.pls",
        {"k": list(range(1, 33)), "C": [PAPER_C]},
        {"k": PAPER_K},
        linear=True,
    ),
    "centroid": ProbeKind(
        "beliefprobe.probes.centroid", {"k": [1, 2, 3, 5, 8]}, {"k": PAPER_K}, linear=True
    ),
    "svc": ProbeKind(
        "beliefprobe.probes.svc",
        {"gamma": ["scale", 1e-4, 1e-3, 1e-2, 0.1], "C": [0.1, 1.0, 10.0, 100.0]},
        {"gamma": "scale", "C": 0.9},
    ),
    "xgboost": ProbeKind(
        "beliefprobe.probes.xgboost",
        {"depth": [3, 5, 7], "rate": [0.01, 0.1, 0.2], "trees": [100, 200, 300], "bins": [32]},
        {"depth": 5, "rate": 0.1, "trees": 200},
        own_process=True,
        gpu=True,
    ),
    "mlp": ProbeKind(
        "beliefprobe.probes.mlp",
        {"units": [128, 256, 512], "rate": [1e-4, 1e-3, 1e-2], "epochs": [50], "patience": [5]},
        {"units": 512, "rate": 5e-3},
        own_process=True,
        gpu=True,
    ),
}
USERS_PROBE = ProbeKind("beliefprobe.probes.estimator", own_process=True)


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


def _known_position(name: str) -> str:
    if name not in (known := [*POSITIONS, "primary", "all"]):
        raise ValueError(f"unknown position '{name}'. {suggest(name, known)}")
    return name


Positions = Annotated[
    list[Annotated[str, AfterValidator(_known_position)]], BeforeValidator(_as_list)
]
Values = Annotated[list[Scalar], BeforeValidator(_as_list), Field(min_length=1)]


class ProbeSettings(Settings):
    layers: Layers | None = None
    """The probe's own layers, in place of the study's."""
    positions: Positions | None = None
    """Positions beside the primary one. Linear probes read `all` by default, others `primary`."""
    preset: Literal["paper"] | None = None
    """`paper` replaces the grid by the paper's final values."""
    gpu: bool = False
    """Whether `xgboost` or `mlp` asks for a GPU."""
    estimator: str | None = Field(default=None, alias="class")
    """Your own scikit-learn classifier, as `file.py:Class` or `package.module:Class`."""
    grid: dict[str, Values] = Field(default_factory=dict)
    """The values to choose among. A built-in probe also takes them as keys of its own."""


def kind_of(name: str, settings: ProbeSettings) -> ProbeKind:
    """Returns the kind of a built-in probe, or that of a user's own classifier."""
    return USERS_PROBE if settings.estimator else PROBES[name]


def gather_grid(name: str, given: Any) -> Any:
    """Moves a built-in probe's own keys, such as `C`, under `grid`."""
    given = {} if given is None else given
    if not isinstance(given, dict) or given.get("class"):
        return given
    if name not in PROBES:
        raise ValueError(f"unknown probe '{name}'. {suggest(name, PROBES)} Your own needs `class`.")
    known = [info.alias or key for key, info in ProbeSettings.model_fields.items()]
    grid = dict(given.get("grid") or {}) | {k: v for k, v in given.items() if k not in known}
    for key in grid:
        if key not in PROBES[name].grid:
            hint = suggest(str(key), [*PROBES[name].grid, *known])
            raise ValueError(f"{name}: unknown key '{key}'. {hint}")
    return {key: value for key, value in given.items() if key in known} | {"grid": grid}


def full_grid(name: str, settings: ProbeSettings) -> Grid:
    """Returns the user's values over the preset's, over the default grid."""
    if settings.estimator:
        return settings.grid
    kind = PROBES[name]
    if settings.gpu and not kind.gpu:
        raise ValueError(f"{name}.gpu: this probe runs on the CPU.")
    paper = {key: [value] for key, value in kind.paper.items()} if settings.preset else {}
    given = {
        key: [_checked(f"{name}.{key}", value, kind.grid[key]) for value in values]
        for key, values in settings.grid.items()
    }
    return kind.grid | paper | given


def _checked(key: str, value: Any, defaults: list[Any]) -> Any:
    words = [default for default in defaults if isinstance(default, str)]
    whole = isinstance(defaults[-1], int)
    if value in words:
        return value
    if type(value) in ((int,) if whole else (int, float)) and 0 < value < float("inf"):
        return value if whole else float(value)
    wanted = " or ".join([f"a positive {'whole ' if whole else ''}number", *words])
    raise ValueError(f"{key}: {value!r} should be {wanted}.")
