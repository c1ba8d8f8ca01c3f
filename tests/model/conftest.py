import random

import pytest

from bayesmilter.training.build import Sample, build_model
from rigs.generated_mail import ham, spam
from rigs.reading import evidence_of


@pytest.fixture(scope="package")
def samples():
    shuffled = [Sample(evidence_of(make(n)), make is spam) for make in (ham, spam) for n in range(300)]
    random.Random(1).shuffle(shuffled)
    return shuffled


@pytest.fixture(scope="package")
def model(samples):
    return build_model(lambda: samples)


@pytest.fixture(scope="package")
def unseen():
    return [Sample(evidence_of(make(n)), make is spam) for make in (ham, spam) for n in range(1000, 1100)]
