"""Keeps the model up to date: corrections go live at once, and the exact build follows."""

from time import monotonic

from bayesmilter.config.settings import Config
from bayesmilter.monitoring import log, metrics
from bayesmilter.monitoring.failures import MAINTENANCE, FailureLog
from bayesmilter.service.builder.process import Build
from bayesmilter.store.corrections import last_correction
from bayesmilter.store.counters import counter
from bayesmilter.store.database import Database
from bayesmilter.store.publication import (
    Publication,
    local_model_id,
    needs_build,
    read_publication,
    sync_model,
)
from bayesmilter.training.publishing import publish_corrections
from bayesmilter.units import DAY

# The rest after a build is this many times its CPU time, so that steady feedback takes a fifth of a core.
REST_FACTOR = 4
MAX_REST_SECONDS = 600.0
RETRY_SECONDS = 15.0
REPAIR_SECONDS = 30.0  # a lost model file is built again, unless somebody puts one back within this time


class ModelUpdater:
    def __init__(self) -> None:
        self._seen: tuple[int, Publication] = (-1, Publication())
        self._usable_at = self._rebuilt_at = self._rest_until = monotonic()
        self._build: Build | None = None
        self._builds = FailureLog("build the model", MAINTENANCE)

    def update(self, training: Database, config: Config) -> None:
        self._finish_build()
        revision, publication = counter(training, "revision"), read_publication(training)
        if publication.model != local_model_id(config.state_dir):
            sync_model(training, config.state_dir)
        if (revision, publication) != self._seen:
            metrics.LESSON_AGE.set(last_correction(training))
            metrics.MODEL_REFUSED.set(bool(publication.refusal))
            if publication.refusal and publication.refusal != self._seen[1].refusal:
                log.error(publication.refusal)
            if publish_corrections(training, config):
                metrics.BUILDS.add("quick")
            self._seen = revision, publication
        rebuild = self._must_rebuild(publication, config)
        if not self._build and (rebuild or needs_build(training)) and monotonic() >= self._rest_until:
            # A command that is still teaching would have us build from half of its mail.
            with training.lock("change", wait=False) as quiet:
                if quiet:
                    self._build, self._rebuilt_at = Build(config, rebuild=rebuild), monotonic()

    def _must_rebuild(self, publication: Publication, config: Config) -> bool:
        """Whether the model's file is lost, or samples may have aged out."""
        if local_model_id(config.state_dir):
            self._usable_at = monotonic()
        lost = monotonic() > self._usable_at + REPAIR_SECONDS and not publication.refusal
        aged = config.training.max_age_days is not None and monotonic() > self._rebuilt_at + DAY
        return publication.model is not None and (lost or aged)

    def _finish_build(self) -> None:
        if not self._build or not self._build.has_ended:
            return
        build, self._build = self._build, None
        with self._builds.attempt():
            if build.result():
                metrics.BUILDS.add("exact")
        rest = min(REST_FACTOR * build.cpu_seconds, MAX_REST_SECONDS)
        if self._builds.trouble:
            metrics.BUILDS.add("failed")
            rest = max(rest, RETRY_SECONDS)
        self._rest_until = monotonic() + rest
