import pytest

from bayesmilter.config import Config
from bayesmilter.store.schema import open_training_set
from rigs.postgresql import Postgresql


@pytest.fixture(params=["sqlite", "postgresql"])
def config(request, workdir, launch):
    store = launch(Postgresql).url if request.param == "postgresql" else None
    return Config(state_dir=workdir / "state", store=store)


@pytest.fixture
def database(config):
    with open_training_set(config) as database:
        yield database
