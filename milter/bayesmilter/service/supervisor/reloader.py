"""Keeps the newest good model in memory that the scoring processes share."""

import os
from pathlib import Path
from time import monotonic

from bayesmilter.files import stamp_of
from bayesmilter.model.file import load_serving, load_starter
from bayesmilter.model.info import model_path
from bayesmilter.model.model import Model
from bayesmilter.model.shared import SharedModel
from bayesmilter.monitoring import log, metrics

RETRY_SECONDS = 2.0  # a load can also fail for want of memory or descriptors, with nothing wrong in the file


class Reloader:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._path = model_path(state_dir)
        self._retry_at: float | None = None
        self._stamp = stamp_of(self._path)
        self._had_file = False
        self.shared = self._load(news=True) or self._announced(load_starter())

    def refresh(self) -> bool:
        """Says whether `shared` has another model now."""
        stamp = stamp_of(self._path)
        news = stamp != self._stamp
        if news or (self._retry_at is not None and monotonic() >= self._retry_at):
            self._stamp = stamp
            if shared := self._load(news):
                self.shared.file.close()
                self.shared = shared
                metrics.MODEL_RELOADS.add("ok")
                return True
        return False

    def _load(self, news: bool) -> SharedModel | None:
        try:
            if self._had_file:
                os.stat(self._path)  # the starter must not silently replace a model that has vanished
            shared = self._announced(load_serving(self._state_dir))
        except Exception as problem:
            self._retry_at = monotonic() + RETRY_SECONDS
            if news:
                cause = log.cause_of(problem)
                log.error(f"cannot load the model, so the last good one or the starter stays in use: {cause}")
                metrics.MODEL_RELOADS.add("failed")
                metrics.RELOAD_FAILING.set(1, "model")
            return None
        self._retry_at = None
        self._had_file = self._stamp is not None
        metrics.RELOAD_FAILING.set(0, "model")
        metrics.MODEL_AGE.set(self._stamp[-1] if self._stamp else 0)
        return shared

    def _announced(self, model: Model) -> SharedModel:
        shared, info = SharedModel.of(model), model.info
        metrics.MODEL_INFO.set(info.id)
        metrics.MODEL_STARTER.set(info.is_starter)
        metrics.MODEL_MAY_BLOCK.set(info.may_block)
        metrics.MODEL_SAMPLES.set(info.ham, "ham")
        metrics.MODEL_SAMPLES.set(info.spam, "spam")
        notes = (f"{info.ham} ham and {info.spam} spam learned for {self._path}", info.shortfall)
        log.info(f"using model {info.id}: {'; '.join(filter(None, notes))}")
        return shared
