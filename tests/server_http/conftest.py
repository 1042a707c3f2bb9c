"""One server is built for all these tests."""

import subprocess

import pytest

import servers
from server_http.programs import build_sanitized


@pytest.fixture(scope="session")
def program(hardtack, tmp_path_factory):
    return build_sanitized(hardtack, tmp_path_factory.mktemp("server"), "address,undefined")


@pytest.fixture(scope="module")
def server(program):
    with servers.running(program, "--workers", 2, "--max-body", "1M") as running:
        yield running


@pytest.fixture
def start(program):
    def with_one_worker(*arguments, **options):
        return servers.running(
            program, "--workers", 1, *arguments, stdin=subprocess.PIPE, **options
        )

    return with_one_worker
