"""Lets a command use the fleet's model on a host where no service keeps the local copy fresh."""

from bayesmilter.cli.output import warn
from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.store.publication import sync_model
from bayesmilter.store.training_set import open_training_set


def fetch_model(config: Config) -> None:
    try:
        with open_training_set(config) as database:
            sync_model(database, config.state_dir)
    except UserError as error:
        warn(f"using this host's copy of the model: {error}")
