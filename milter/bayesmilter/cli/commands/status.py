"""`status`: shows the model in service and the training set. It starts quickly, so it imports no numpy."""

import argparse

from msgspec import Struct, json

from bayesmilter.cli.output import shown_time, warn
from bayesmilter.config.settings import Config
from bayesmilter.model.info import model_path, narrow_ham_advice, serving_info
from bayesmilter.store.database import StoreUnreachableError
from bayesmilter.store.publication import needs_build, read_publication, sync_model
from bayesmilter.store.samples import count_samples, last_lesson
from bayesmilter.store.training_set import TrainingSetMissingError, open_training_set


class Status(Struct):
    """Its fields are the JSON keys."""

    ham: int = 0
    spam: int = 0
    model: str = ""
    model_path: str = ""
    model_written: float | None = None
    may_block: bool = False
    shortfall: str = ""
    advice: str = ""
    store: str | None = None  # None while the database is out of reach
    last_lesson: float | None = None
    build_pending: bool = False
    refusal: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace, config: Config) -> int:
    status = Status()
    try:
        _read_training_set(status, config)
    except StoreUnreachableError as error:
        warn(f"the database is out of reach, so the counts are those of this host's model: {error}")
    except TrainingSetMissingError as error:
        warn(str(error))
    info = serving_info(config.state_dir)
    path = model_path(config.state_dir)
    status.model, status.may_block, status.shortfall = info.id, info.may_block, info.shortfall
    status.advice = narrow_ham_advice(config.state_dir)
    status.model_path = str(path)
    status.model_written = path.stat().st_mtime if path.exists() else None
    if status.store is None or (status.last_lesson is None and not status.build_pending):
        status.ham, status.spam = info.ham, info.spam  # all that we have is a model that was built elsewhere
    print(json.format(json.encode(status), indent=0).decode() if arguments.json else _text(status))
    return 0


def _read_training_set(status: Status, config: Config) -> None:
    with open_training_set(config, create=False) as database:
        sync_model(database, config.state_dir)
        with database.reading():
            status.ham, status.spam = count_samples(database)
            status.last_lesson = last_lesson(database)
            status.build_pending = needs_build(database)
            status.refusal = read_publication(database).refusal
        status.store = database.location


def _text(status: Status) -> str:
    written = f"written {shown_time(status.model_written)}" if status.model_written else "not built yet"
    lines = {
        "model": status.model,
        "model file": f"{status.model_path}, {written}",
        "training set": status.store or "missing or out of reach",
        "samples": f"{status.ham} ham, {status.spam} spam",
        "last lesson": status.last_lesson and shown_time(status.last_lesson),
        "needed": status.shortfall,
        "advice": status.advice,
        "pending": status.build_pending and "a build; the running service does it, or `bayesmilter train`",
        "REFUSED": status.refusal,
    }
    return "\n".join(f"{name + ':':14}{text}" for name, text in lines.items() if text)
