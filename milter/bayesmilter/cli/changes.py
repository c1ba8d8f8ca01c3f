"""What the commands that change the training set share: they end with the new model written."""

from bayesmilter.cli.output import warn
from bayesmilter.config.settings import Config
from bayesmilter.model.info import model_path, narrow_ham_advice, serving_info
from bayesmilter.store.database import Database
from bayesmilter.store.integrity import REMOVE_DAMAGED
from bayesmilter.store.publication import local_model_id, read_publication
from bayesmilter.store.samples import count_samples
from bayesmilter.text import counted


def write_new_model(database: Database, config: Config, *, rebuild: bool = False, force: bool = False) -> int:
    """Publish the model, say what is in service now, and return the exit status."""
    from bayesmilter.training.publishing import publish_model  # scipy, and only once the mail is read

    local = local_model_id(config.state_dir)
    if not database.is_shared and (local is None or local != read_publication(database).model):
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
    for advice in filter(None, (info.shortfall, narrow_ham_advice(config.state_dir))):
        warn(advice)
    if publication and publication.damaged:
        warn(f"the model lacks {counted(publication.damaged, 'damaged sample')}; {REMOVE_DAMAGED}")
        return 1
    return 0
