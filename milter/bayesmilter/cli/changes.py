"""What the commands that change the training set share: they end with the new model written."""

from collections.abc import Iterator
from contextlib import contextmanager

from bayesmilter.cli.output import warn
from bayesmilter.config.settings import Config
from bayesmilter.model.info import model_path, serving_info
from bayesmilter.store.database import Database
from bayesmilter.store.publication import local_model_id, read_publication
from bayesmilter.store.samples import count_samples
from bayesmilter.store.training_set import counter, open_training_set


@contextmanager
def open_for_change(config: Config) -> Iterator[Database]:
    """While any command holds the lock "change", the service builds no model of its half-done work."""
    local_model_id(config.state_dir)  # a newer release's model is refused before anything changes
    with open_training_set(config) as database, database.lock("change", shared=True):
        yield database


def write_new_model(database: Database, config: Config, *, rebuild: bool = False, force: bool = False) -> int:
    """Publish the model, say what is in service now, and return the exit status."""
    from bayesmilter.training.publishing import publish_model  # scipy, and only after the workers have forked

    local = local_model_id(config.state_dir)
    if local and not counter(database, "revision"):
        rebuild = False  # it was copied here, and there is nothing to build another from
    elif not database.is_shared and (local is None or local != read_publication(database).model):
        rebuild = True
    taught = sum(count_samples(database))
    publication = publish_model(database, config, rebuild=rebuild, force=force)
    ham, spam = count_samples(database)
    if ham + spam < taught:
        warn(f"{taught - ham - spam:,} of the oldest samples were dropped, by the limits in [training]")
    info = serving_info(config.state_dir)
    print(
        f"model {info.id} in {model_path(config.state_dir)}; the training set has {ham} ham and {spam} spam"
    )
    if publication and publication.refusal:
        warn(publication.refusal)
        return 1
    if info.shortfall:
        warn(info.shortfall)
    return 0
