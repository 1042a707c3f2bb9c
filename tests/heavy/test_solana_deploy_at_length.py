"""Long deployments to `hardtack localnet`."""

import signal

import pytest

from localnet import FAULTS, SOL
from solana_deployments import Lab, User, cost_of


@pytest.fixture(scope="module")
def lab(hardtack, hardtack_path, hardtack_environment, tmp_path_factory):
    return Lab(hardtack, hardtack_path, hardtack_environment, tmp_path_factory)


def test_interruptions(lab):
    with lab.start("--drop", 0.7, slot_ms=10) as net:
        user = User(lab, net)
        first = user.deploy("large")

        assert "again" in user.interrupt("apart", signal.SIGTERM, after=2)
        user.run("large")
        assert user.deploy_exactly("large", "--tidy")["status"] == "tidied"
        user.check_nothing_stranded(first, "large")

        user.interrupt("apart", signal.SIGKILL, after=2)
        user.check_nothing_stranded(user.deploy_exactly("small"), "small")

        steps = user.deploy("apart", "--dry-run")["steps"]
        before_weights = sum(step["transactions"] for step in steps[:-2])
        user.interrupt("apart", signal.SIGKILL, after=before_weights + 1)
        assert "weights" in user.run("apart", status=2)
        user.check_nothing_stranded(user.deploy_exactly("apart"), "apart")
        user.run("apart")
        user.check_nothing_stranded(user.deploy_exactly("other_apart"), "other_apart")
        user.run("other_apart")


def test_megabytes_of_weights_in_several_accounts(lab):
    with lab.start(*FAULTS) as net:
        user = User(lab, net)
        report = user.deploy("parts")
        assert len(net.accounts_of(report["program_id"])) > 1
        assert 100 * SOL - net.balance(user.address) == cost_of(report)
        assert user.run("parts")["transactions"] > 1
        balance = net.balance(user.address)
        closing = user.deploy("parts", "--close")
        assert balance - net.balance(user.address) == cost_of(closing)
        assert report["rent_lamports"] + closing["rent_lamports"] == net.rent(36)


def test_an_automatic_priority_fee_follows_the_cluster(lab):
    with lab.start(slot_ms=40) as net:
        user = User(lab, net)
        assert user.deploy("small", "--priority-fee", "auto", "--dry-run")["priority_fee"] == 0
        user.deploy("small", "--priority-fee", 777)
        assert user.deploy_exactly("wider", "--priority-fee", "auto")["priority_fee"] == 777
