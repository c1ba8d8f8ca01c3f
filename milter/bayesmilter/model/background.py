"""What every site's model starts from: hashed counts of the words in today's ham and spam."""

from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from bayesmilter.features import layout
from bayesmilter.model.likelihoods import Floats

STARTER_PATH = Path(__file__).with_name("starter.npz")
# Not senders, routes or headers, which would tell only where the corpora came from.
FIELDS = (layout.TEXT, layout.SUBJECT, layout.LINKS, layout.MARKUP)


class Background(Struct, frozen=True, eq=False):
    slots: NDArray[np.intp]
    counts: Floats  # of ham and of spam, for each of the slots
    totals: Floats  # as the learner keeps them


def load_background() -> Background:
    with np.load(STARTER_PATH) as stored:
        return Background(
            stored["steps"].cumsum(dtype=np.intp), stored["counts"].T.astype(np.float32), stored["totals"]
        )


def write_starter(background: Background, model: bytes, path: Path) -> None:
    """With the model that has learned nothing else, so that an untrained service need not build it."""
    with path.open("wb") as file:
        np.savez_compressed(
            file,
            steps=np.diff(background.slots, prepend=0).astype(np.uint32),
            counts=np.ascontiguousarray(background.counts.T, np.float16),
            totals=background.totals,
            model=np.frombuffer(model, np.uint8),
        )
