import pytest

from bayesmilter.checks.mail_server_lines import postfix_lines
from bayesmilter.config import load_config


@pytest.fixture
def service(make_trained_service):
    """A running service that rejects from 0.999, and so rejects GTUBE."""
    return make_trained_service(thresholds={"reject": 0.999}).start()


@pytest.fixture
def postfix_for(make_postfix):
    """postfix_for(service) gives a Postfix with the main.cf lines that we tell administrators to add."""

    def make(service, **settings):
        return make_postfix(main_cf="\n".join(postfix_lines(load_config(service.config))), **settings)

    return make


@pytest.fixture
def postfix(postfix_for, service):
    return postfix_for(service)
