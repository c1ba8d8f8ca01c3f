"""A scoring process's sidecar thread. It swaps in new models and preferences, so scoring never waits."""

import threading
from contextlib import suppress

from bayesmilter.files import stamp_of
from bayesmilter.model.preferences import Preferences, preferences_path
from bayesmilter.model.shared import SharedModel
from bayesmilter.service.child import ControlChannel


class Sidecar:
    def __init__(self, control: ControlChannel, shared: SharedModel) -> None:
        self._take_model(shared)
        self.preferences = Preferences()
        self._control = control
        self._path = preferences_path(control.config.state_dir)
        self._stamp: object = None
        self._refresh_preferences()
        control.on_model = self._take_model
        threading.Thread(target=self._work, name="sidecar", daemon=True).start()

    def _work(self) -> None:
        while self._control.tick():
            self._refresh_preferences()

    def _take_model(self, shared: SharedModel) -> None:
        with shared.file:
            self.model = shared.mapped()

    def _refresh_preferences(self) -> None:
        """The maintenance process writes a lost or damaged file again."""
        if (stamp := stamp_of(self._path)) != self._stamp:
            with suppress(OSError, ValueError):
                self.preferences, self._stamp = Preferences(self._path), stamp
