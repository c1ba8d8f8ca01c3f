"""A `Model` to and from its file, and the starter model that ships in the package."""

import zlib
from io import BytesIO
from pathlib import Path

import msgspec
import numpy as np

from bayesmilter.model.history import History
from bayesmilter.model.info import STARTER_ID, ModelInfo, model_path, pack, read_model, verify
from bayesmilter.model.model import Model, Parameters, encoded_head
from bayesmilter.model.stage1 import SLOTS

STARTER_PATH = Path(__file__).with_name("starter.model.z")


def encode_model(model: Model) -> bytes:
    return pack(
        encoded_head(model.info.ham, model.info.spam, model.parameters),
        model.history.data,
        model.weights.data,
    )


def decode_model(data: bytes, name: object = "the model") -> Model:
    info, parameters = verify(BytesIO(data), name)
    history = History(memoryview(data)[data.index(b"\n", data.index(b"\n") + 1) + 1 : -SLOTS])
    weights = np.frombuffer(data, np.int8, offset=len(data) - SLOTS)
    return Model(info, weights, msgspec.json.decode(parameters, type=Parameters), history)


def load_starter(ham: int = 0, spam: int = 0) -> Model:
    """`ham` and `spam` are how many samples the site has so far."""
    model = decode_model(zlib.decompress(STARTER_PATH.read_bytes()), STARTER_PATH)
    return Model(ModelInfo(STARTER_ID, ham, spam), model.weights, model.parameters, History())


def write_starter(model: Model, path: Path) -> None:
    path.write_bytes(zlib.compress(encode_model(model)))


def load_serving(state_dir: Path) -> Model:
    """The site's model, or the starter while the site has too few samples. Raises ModelError."""
    data = read_model(state_dir)
    if data is None:
        return load_starter()
    model = decode_model(data, model_path(state_dir))
    return load_starter(model.info.ham, model.info.spam) if model.info.serving().is_starter else model
