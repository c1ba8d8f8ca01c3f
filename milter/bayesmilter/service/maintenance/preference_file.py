"""Keeps this host's copy of the preferences in step with the training set."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from bayesmilter.files import replacing
from bayesmilter.model.preferences import HEADER_CELLS, STATE_BITS, UNSET, preferences_path
from bayesmilter.store.database import Database
from bayesmilter.store.preferences import preferences_version, states_since


def update_preference_file(training: Database, state_dir: Path) -> None:
    path, header = preferences_path(state_dir), [0, 0]
    with suppress(FileNotFoundError):
        header = [*np.fromfile(path, np.int64, HEADER_CELLS).tolist(), -1, -1][:HEADER_CELLS]
    with training.reading():
        epoch, revision = preferences_version(training)
        if header == [epoch, revision]:
            return
        is_behind = header[0] == epoch and 0 < header[1] < revision
        rows = states_since(training, header[1] if is_behind else 0)
        changes = np.fromiter((digest << STATE_BITS | state for digest, state in rows), np.int64)
    changes.sort()
    cells = np.fromfile(path, np.int64)[HEADER_CELLS:] if is_behind else changes[:0]
    if len(cells):
        keys = changes >> STATE_BITS
        places = cells.searchsorted(keys << STATE_BITS).clip(max=len(cells) - 1)
        cells = np.delete(cells, places[cells[places] >> STATE_BITS == keys])
    changes = changes[changes % (1 << STATE_BITS) != UNSET]
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(np.array([epoch, revision], np.int64).data)
        file.write((np.insert(cells, cells.searchsorted(changes), changes) if len(cells) else changes).data)
