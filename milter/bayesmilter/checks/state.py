"""Checks the state folder, the model in it and the training set."""

import os
import pwd
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bayesmilter.checks.result import CheckResult, failure, ok, warning
from bayesmilter.config.settings import Config
from bayesmilter.model.info import ModelError, model_path, narrow_ham_advice, serving_info
from bayesmilter.store.connection import connect
from bayesmilter.store.database import StoreDamagedError, StoreError
from bayesmilter.store.integrity import verify
from bayesmilter.store.journal import JOURNAL
from bayesmilter.store.publication import read_publication
from bayesmilter.store.training_set import TrainingSetMissingError, open_training_set
from bayesmilter.units import DAY

SERVICE_USER = "bayesmilter"
OLD_MODEL_DAYS = 30


def check_state(config: Config) -> Iterator[CheckResult]:
    folder = config.state_dir
    if os.path.exists(folder) and not os.access(folder, os.R_OK | os.X_OK):
        yield failure(f"this user may not read the state folder {folder}", "run this as root")
        return
    if folder.exists():
        yield from _check_owners(folder)
    yield from _check_model(folder)
    yield from _check_training_set(config)
    yield from _check_journal(config)


def _check_owners(folder: Path) -> Iterator[CheckResult]:
    owner = folder.stat().st_uid
    if folder == Config().state_dir:
        with suppress(KeyError):
            owner = pwd.getpwnam(SERVICE_USER).pw_uid
    name, quoted = _user_name(owner), shlex.quote(str(folder))
    strangers = []
    for path in (folder, *folder.iterdir()):
        with suppress(FileNotFoundError):  # a running service has temporary files
            if (
                path.stat() if path == folder else path.lstat()
            ).st_uid != owner and path.name != "lost+found":
                strangers.append(path)
    if strangers:
        yield failure(
            f"{strangers[0]} has the wrong owner, so the service may be unable to use it",
            f"chown -R {name} {quoted}",
        )
    elif folder.stat().st_mode & 0o007:
        yield warning(f"any user may look into {folder}, which is as private as mail", f"chmod 700 {quoted}")
    else:
        yield ok(f"the state folder {folder} belongs to {name}")


def _check_training_set(config: Config) -> Iterator[CheckResult]:
    try:
        with open_training_set(config, create=False, migrate=False) as database, database.reading():
            verify(database)
            refusal = read_publication(database).refusal
    except TrainingSetMissingError as error:
        yield failure("the training set is missing", str(error))
    except StoreDamagedError as error:
        yield failure("the training set is damaged", str(error))
    except StoreError as error:
        yield failure("the training set cannot be opened, so nothing is learned", str(error))
    else:
        if refusal:
            yield warning("the newest build is not served", refusal)


def _check_journal(config: Config) -> Iterator[CheckResult]:
    try:
        with connect(config, JOURNAL, create=False, migrate=False) as journal:
            journal.check_structure()
    except StoreDamagedError as error:
        yield failure("the journal is damaged", str(error))
    except StoreError:
        return  # the training set's finding has said why


def _user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def _check_model(folder: Path) -> Iterator[CheckResult]:
    try:
        info = serving_info(folder)
    except ModelError as error:
        yield failure("the model cannot be loaded", str(error))
        return
    if info.shortfall:
        yield warning(f"too few samples; {info.shortfall}", "bayesmilter train --ham FOLDER --spam FOLDER")
    if info.is_starter:
        return
    if advice := narrow_ham_advice(folder):
        yield warning(advice, "bayesmilter train --ham FOLDER")
    days = int((time.time() - model_path(folder).stat().st_mtime) / DAY)
    if days >= OLD_MODEL_DAYS:
        yield warning(
            f"the model {info.id} is old: it has learned nothing for {days} days",
            "train it on recent mail, and check that your users' feedback arrives",
        )
    else:
        yield ok(f"the model {info.id} has learned {info.ham} ham and {info.spam} spam")
