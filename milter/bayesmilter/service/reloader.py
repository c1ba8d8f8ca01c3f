"""Keeps the newest good model and preferences in memory. Scoring reads `model` and never waits for a load."""

import os
from contextlib import suppress
from pathlib import Path
from time import monotonic

from bayesmilter.model.file import load_serving, load_starter
from bayesmilter.model.info import model_path
from bayesmilter.model.model import Model
from bayesmilter.model.preferences import Preferences, preferences_path
from bayesmilter.monitoring import log, metrics

RETRY_SECONDS = 2.0  # a load can also fail for want of memory or descriptors, with nothing wrong in the file

_Stamp = tuple[int, int, int, float] | None


class Reloader:
    """Each process watches the file for itself. Only the supervisor reports on it."""

    def __init__(self, state_dir: Path) -> None:
        self.reports = True
        self._state_dir = state_dir
        self._path = model_path(state_dir)
        self._retry_at: float | None = None
        self._stamp = _stamp_of(self._path)
        self._had_file = False
        self.preferences = Preferences()
        self._preferences_stamp: _Stamp = None
        self._refresh_preferences()
        self.model = self._load(news=True) or self._announced(load_starter())

    def refresh(self) -> None:
        self._refresh_preferences()
        stamp = _stamp_of(self._path)
        news = stamp != self._stamp
        if news or (self._retry_at is not None and monotonic() >= self._retry_at):
            self._stamp = stamp
            if model := self._load(news):
                self.model = model
                if self.reports:
                    metrics.MODEL_RELOADS.add("ok")

    def _refresh_preferences(self) -> None:
        """The maintenance process writes a lost or damaged file again."""
        path = preferences_path(self._state_dir)
        if (stamp := _stamp_of(path)) != self._preferences_stamp:
            with suppress(OSError, ValueError):
                self.preferences, self._preferences_stamp = Preferences(path), stamp

    def _load(self, news: bool) -> Model | None:
        try:
            if self._had_file:
                os.stat(self._path)  # the starter must not silently replace a model that has vanished
            model = load_serving(self._state_dir)
        except Exception as problem:
            self._retry_at = monotonic() + RETRY_SECONDS
            if news and self.reports:
                cause = log.cause_of(problem)
                log.error(f"cannot load the model, so the last good one or the starter stays in use: {cause}")
                metrics.MODEL_RELOADS.add("failed")
                metrics.RELOAD_FAILING.set(1, "model")
            return None
        self._retry_at = None
        self._had_file = self._stamp is not None
        if self.reports:
            metrics.RELOAD_FAILING.set(0, "model")
            metrics.MODEL_AGE.set(self._stamp[-1] if self._stamp else 0)
        return self._announced(model)

    def _announced(self, model: Model) -> Model:
        info = model.info
        if self.reports:
            metrics.MODEL_INFO.set(info.id)
            metrics.MODEL_STARTER.set(info.is_starter)
            metrics.MODEL_MAY_BLOCK.set(info.may_block)
            metrics.MODEL_SAMPLES.set(info.ham, "ham")
            metrics.MODEL_SAMPLES.set(info.spam, "spam")
            notes = (f"{info.ham} ham and {info.spam} spam learned for {self._path}", info.shortfall)
            log.info(f"using model {info.id}: {'; '.join(filter(None, notes))}")
        return model


def _stamp_of(path: Path) -> _Stamp:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_ctime_ns, found.st_mtime
