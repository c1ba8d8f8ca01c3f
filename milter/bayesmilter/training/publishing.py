"""Builds the training set's model and puts it in service, unless it would call much known ham spam."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.features.evidence import Evidence
from bayesmilter.model.background import load_background
from bayesmilter.model.file import decode_model, encode_model
from bayesmilter.model.info import METHOD_VERSION, read_model
from bayesmilter.model.model import Model
from bayesmilter.store.counters import counter
from bayesmilter.store.database import Database, Row
from bayesmilter.store.publication import (
    Publication,
    install_model,
    local_model_id,
    needs_build,
    read_publication,
    sync_model,
    write_publication,
)
from bayesmilter.store.retention import expire, oldest_date
from bayesmilter.store.samples import all_samples, corrections_since, count_samples, known_ham
from bayesmilter.store.votes import LessonKind
from bayesmilter.training.build import Sample, build_model, corrected

HAM_TRIED = 1000
MAX_HAM_LOST = 0.1
FEWEST_TRIED = 50  # so that one odd ham among a few refuses no model
# Fewer relabelled ham than this are mistakes put right. More may be a wrong folder, or poisoning.
FEWEST_SUSPECT_RELABELS = 50
# A quick model is for a few corrections. More than this wait for the exact build.
MAX_QUICK_CORRECTIONS = 1000


def publish_model(
    database: Database, config: Config, *, wait: bool = True, rebuild: bool = False, force: bool = False
) -> Publication | None:
    """Build the exact model if the samples have changed, or with `rebuild`. `force` overrides a refusal.

    One process on one host builds at a time. Without `wait`, the result is None while another does.
    """
    local = local_model_id(config.state_dir)  # refuses a newer release's
    if not counter(database, "revision") and local:
        return read_publication(database)  # it was copied here, and there is nothing to build another from
    with database.lock("build", wait=wait) as ours:
        if not ours:
            return None
        # A builder before us may have covered our lessons too.
        if rebuild or needs_build(database) or (force and read_publication(database).refusal):
            _build(database, config, force)
    sync_model(database, config.state_dir)
    return read_publication(database)


def publish_corrections(database: Database, config: Config) -> bool:
    """Put the newest corrections in service at once, ahead of the exact build. Says whether it did."""
    with database.reading():
        last = read_publication(database)
        revision = counter(database, "revision")
        rows = corrections_since(database, last.corrected, MAX_QUICK_CORRECTIONS + 1)
    if last.refusal or not 0 < len(rows) <= MAX_QUICK_CORRECTIONS:
        return False
    sync_model(database, config.state_dir)
    model = _published_model(last, config)
    if model is None or model.info.serving().is_starter:
        return False
    model = corrected(model, list(_samples(rows)))
    if _ham_lost(database, model, config) > last.excused + MAX_HAM_LOST:
        return False
    with database.writing():
        if read_publication(database) != last:
            return False
        publication = replace(last, model=model.info.id, corrected=revision)
        install_model(database, config.state_dir, publication, encode_model(model))
    return True


def _build(database: Database, config: Config, force: bool) -> None:
    if read_publication(database).method > METHOD_VERSION:
        raise UserError(
            "the model was built by a newer bayesmilter: upgrade this host, or teach on one that has it"
        )
    limits = config.training
    expire(database, limits.max_samples, oldest_date(database, limits.max_age_days))
    with database.reading():
        revision = counter(database, "revision")
        model = build_model(lambda: _samples(all_samples(database)), load_background())
        lost = _ham_lost(database, model, config)
        damaged = sum(count_samples(database)) - model.info.ham - model.info.spam
    last = read_publication(database)
    if lost > last.excused + MAX_HAM_LOST and not force:
        with database.writing():
            refused = replace(
                read_publication(database), built=revision, method=METHOD_VERSION, refusal=_refusal(lost)
            )
            write_publication(database, refused)
        return
    corrected_to = revision
    if last.corrected > revision:  # a quick model went into service while we built: keep what it knows
        corrected_to = last.corrected
        model = corrected(model, list(_samples(corrections_since(database, revision, MAX_QUICK_CORRECTIONS))))
    excused = lost if force else min(last.excused, lost)
    publication = Publication(model.info.id, revision, corrected_to, None, excused, METHOD_VERSION, damaged)
    with database.writing():
        install_model(database, config.state_dir, publication, encode_model(model))


def _published_model(publication: Publication, config: Config) -> Model | None:
    if publication.model is None or local_model_id(config.state_dir) != publication.model:
        return None
    data = read_model(config.state_dir)
    return decode_model(data) if data else None


def _samples(rows: Iterable[Row]) -> Iterator[Sample]:
    correction = int(LessonKind.CORRECTION)
    return (
        Sample(Evidence.from_bytes(data), bool(spam), kind == correction, user or "")
        for data, spam, kind, user in rows
    )


def _ham_lost(database: Database, model: Model, config: Config) -> float:
    """The share of the known ham that `model` would call spam."""
    tried = list(_samples(known_ham(database, HAM_TRIED)))
    if sum(sample.spam for sample in tried) < FEWEST_SUSPECT_RELABELS:
        tried = [sample for sample in tried if not sample.spam]
    threshold = max(config.thresholds.spam, 0.5)  # a lower one is the site's choice, and no model's fault
    return sum(model.score(sample.evidence).probability >= threshold for sample in tried) / max(
        len(tried), FEWEST_TRIED
    )


def _refusal(lost: float) -> str:
    return (
        f"the newest model is not served, because it would call {lost:.0%} of the known ham spam. Find the "
        "cause with `bayesmilter lessons` and take it back with `bayesmilter undo`, or serve the model all "
        "the same with `bayesmilter train --force`"
    )
