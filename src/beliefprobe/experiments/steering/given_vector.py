"""Reads and checks a user's own steering vector while the study is planned."""

from math import isfinite

from beliefprobe.config.layers import choose_layers
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.engine.keys import file_digest
from beliefprobe.experiments.steering.settings import VectorFile
from beliefprobe.experiments.steering.specs import GivenVector
from beliefprobe.pipeline.planner import ModelRun


def read_given_vector(given: VectorFile, model_run: ModelRun) -> GivenVector:
    """Reads the vector, and refuses one that does not fit the model or its stored layers."""
    key, model = f"steering.vectors.{model_run.model}", model_run.workload.model
    choose_layers([given.layer], model.layers, f"{key}.layer", model_run.model)
    if given.layer not in model_run.layers:
        raise InputError(f"{key}.layer: add {given.layer} to `layers`, as its norm sets the unit.")
    return GivenVector(layer=given.layer, values=_read_values(given, model.width, key))


def _read_values(given: VectorFile, width: int, key: str) -> list[float]:
    from safetensors import SafetensorError, safe_open

    path = given.path.expanduser()
    try:
        # Its error says why a file cannot be opened, and where relative paths start.
        file_digest(path)
        file = safe_open(path, "numpy")
    except (InputError, SafetensorError) as error:
        raise InputError(f"{key}.path: not a readable safetensors file. {error}") from None
    names = file.keys()
    name = given.tensor or (names[0] if len(names) == 1 else "")
    if name not in names:
        raise InputError(f"{key}.tensor: name one of the file's vectors. {suggest(name, names)}")
    if (dtype := file.get_slice(name).get_dtype()) not in ("F16", "F32", "F64"):
        raise InputError(f"{key}: '{name}' is {dtype}. Save it as float32.")
    vector = file.get_tensor(name).squeeze()
    if vector.shape != (width,):
        raise InputError(f"{key}: '{name}' has shape {vector.shape}, not ({width},).")
    if not (vector.any() and all(map(isfinite, vector))):
        raise InputError(f"{key}: '{name}' must be finite, and not all zero.")
    return vector.tolist()
