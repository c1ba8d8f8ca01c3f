"""Reads the whole training set now and then, so that damage shows before a build or a backup meets it."""

import time
from contextlib import suppress

from bayesmilter.config.settings import Config
from bayesmilter.monitoring import log, metrics
from bayesmilter.store.connection import sqlite_path
from bayesmilter.store.database import StoreDamagedError, StoreError
from bayesmilter.store.integrity import verify
from bayesmilter.store.training_set import TRAINING, open_training_set
from bayesmilter.units import DAY, HOUR

LOOK_SECONDS = 1.0
REST_FACTOR = 100  # times as long as the last reading took


def watch_training_set(config: Config) -> None:
    """It is read when its file has changed, and otherwise daily. A shared one is read hourly."""
    seen, damage, earliest = None, "", 0.0
    while True:
        began = time.monotonic()
        # A repair must show soon, however large the training set is.
        if (stamp := _stamp(config, bool(damage))) != seen and (damage or began >= earliest):
            with suppress(StoreError, OSError):  # the jobs report these
                found = _damage(config)
                if found and found != damage:
                    log.error(found)
                metrics.TRAINING_SET_FAULT.set(bool(found), "damaged")
                seen, damage = stamp, found
            earliest = time.monotonic() + REST_FACTOR * (time.monotonic() - began)
        time.sleep(LOOK_SECONDS + (time.monotonic() - began if damage else 0))


def _stamp(config: Config, is_damaged: bool) -> tuple[float, ...]:
    if config.store:
        return (time.monotonic() // (60 if is_damaged else HOUR),)
    with suppress(OSError):
        found = sqlite_path(config.state_dir, TRAINING).stat()
        return time.monotonic() // DAY, found.st_ino, found.st_mtime_ns
    return ()


def _damage(config: Config) -> str:
    try:
        with open_training_set(config, create=False, migrate=False) as training, training.reading():
            training.use_little_memory()
            verify(training)
    except StoreDamagedError as error:
        return str(error)
    return ""
