"""A `Model` to and from its file, and the starter model that ships in the package."""

from io import BytesIO
from mmap import mmap
from pathlib import Path

import msgspec
import numpy as np

from bayesmilter.model.background import STARTER_PATH
from bayesmilter.model.history import History
from bayesmilter.model.info import STARTER, model_path, pack, read_model, verify
from bayesmilter.model.model import Model, Parameters, encoded_head
from bayesmilter.model.stage1 import SLOTS


def encode_model(model: Model) -> bytes:
    return pack(
        encoded_head(model.info.ham, model.info.spam, model.parameters),
        model.history.data,
        model.weights.data,
    )


def decode_model(data: bytes | mmap, name: object = "the model") -> Model:
    """The model's tables are views of `data`."""
    info, parameters = verify(BytesIO(data), name)
    history = History(memoryview(data)[data.find(b"\n", data.find(b"\n", 0) + 1) + 1 : -SLOTS])
    weights = np.frombuffer(data, np.int8, offset=len(data) - SLOTS)
    return Model(info, weights, msgspec.json.decode(parameters, type=Parameters), history)


def load_starter() -> Model:
    with np.load(STARTER_PATH) as stored:
        model = decode_model(stored["model"].tobytes(), STARTER_PATH)
    return Model(STARTER, model.weights, model.parameters, model.history)


def load_serving(state_dir: Path) -> Model:
    """The site's model, or the starter while the site has no samples. Raises ModelError."""
    data = read_model(state_dir)
    if data is None:
        return load_starter()
    model = decode_model(data, model_path(state_dir))
    return load_starter() if model.info.serving().is_starter else model
