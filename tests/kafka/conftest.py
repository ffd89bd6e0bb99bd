"""A real Apache Kafka for the tests of this folder. Each test has topics of its own."""

import os
import uuid

import pytest

from tools.kafka.broker import Broker, missing_programs


@pytest.fixture(scope="session")
def kafka_installed():
    if advice := missing_programs():
        if os.environ.get("CI") == "true":
            pytest.fail(advice)
        pytest.skip(advice)


@pytest.fixture(scope="session")
def broker(kafka_installed, tmp_path_factory):
    """A test that stops it must start it again."""
    node = Broker(tmp_path_factory.mktemp("kafka"))
    node.start()
    yield node
    node.kill()


@pytest.fixture
def prefix():
    return f"test-{uuid.uuid4().hex[:8]}"
