"""Tests the Slack channels that Namespaces name, through the real notifier under its own role."""

import threading

import pytest

from tests.support.claim_samples import own, text
from tests.support.slack import serving_slack
from undrift.blueprint.iam.user_policies import Person, person_statements
from undrift.deployment import InternalQueue
from undrift.engine.notices import delivery
from undrift.engine.notices.channels import deliveries, every_channel
from undrift.errors import UndriftError
from undrift.inspection.doctor import slack as slack_check
from undrift.inspection.doctor.deployment_info import DeploymentInfo
from undrift.sandbox.deployment.permissions import RequiredPermission, is_allowed
from undrift.store.notices import Notice, NoticeType, taken_in_notice

SHOP, BILLING = "shop/Queue/orders", "billing/Queue/invoices"


def declare(world, secrets):
    world.apply(text(*(own("Namespace", name, {"slackSecret": secret}) for name, secret in secrets.items())))


@pytest.fixture
def teams(world):
    with serving_slack() as shop, serving_slack() as billing:
        for name, server in {"shop": shop, "billing": billing}.items():
            world.client("secretsmanager").create_secret(Name=f"undrift-slack/{name}", SecretString=server.url)
        declare(world, {"shop*": "undrift-slack/shop", "billing": "undrift-slack/billing"})
        yield shop, billing


def notice(address, topic=NoticeType.BLOCKED, time=0, **values):
    return Notice(id="n1", time=time, topic=topic, address=address, **values)


def post_digest(world, *addresses):
    digest = notice("*", NoticeType.DIGEST, world.clock.now, parts=[notice(address) for address in addresses])
    world.runtime.store.table.write(world.runtime.store.notices.post_write(digest))
    return digest


def send_digest(world, *addresses):
    world.sandbox.queues.send(InternalQueue.NOTICES, {"key": post_digest(world, *addresses).key})
    world.drain()


def team_copies(world, whole):
    return {one.name.split("/")[-1]: copy for one, copy in deliveries(world.runtime, whole) if ":" in one.name}


def test_a_team_gets_one_digest_of_its_own_namespaces(world, slack, teams):
    addresses = [SHOP, "shop-pr-7/Queue/orders", BILLING, "other/Queue/jobs"]
    send_digest(world, *addresses)

    seen = [[[one for one in addresses if one in str(sent)] for sent in server.messages] for server in (*teams, slack)]
    assert seen == [[addresses[:2]], [[BILLING]], [addresses]]


def test_a_failing_team_is_retried_alone_and_its_url_is_kept_nowhere(world, slack, teams, caplog, capsys):
    shop, billing = teams
    shop.answer = (410, "channel_is_archived")
    send_digest(world, SHOP, BILLING)

    (waiting,) = world.runtime.store.notices.undelivered()
    assert waiting.failures == {"slack:undrift-slack/shop": "Slack answered 410 channel_is_archived."}
    assert "s3cr3t" not in f"{waiting}{caplog.text}{capsys.readouterr()}"
    shop.answer = (200, "ok")
    world.advance(120)
    assert [len(one) for one in (shop.messages, billing.messages, slack.messages, world.mail())] == [1, 1, 1, 1]


def test_the_channels_reached_are_stored_while_a_slow_one_is_still_open(world, teams, monkeypatch):
    monkeypatch.setattr(delivery, "SLOW_SECONDS", 0.01)
    shop, notices = teams[0], world.runtime.store.notices
    shop.may_answer, stored, write = threading.Event(), [], notices.progress_write

    def recording(sent, now):
        stored.append(set(sent.delivered))
        if len(sent.delivered) == 4:
            shop.may_answer.set()
        return write(sent, now)

    monkeypatch.setattr(notices, "progress_write", recording)
    assert delivery.deliver(world.runtime, post_digest(world, SHOP, BILLING).key) == {}
    assert stored[-1] == {"sns", "eventbridge", "slack", "slack:undrift-slack/billing"}


def test_a_team_hears_only_of_its_part_of_a_pause_or_a_take_in(world, teams):
    paused = team_copies(world, notice(f"{SHOP} billing/* other/* -l tier=web", NoticeType.PAUSED))
    assert {name: one.address for name, one in paused.items()} == {
        "shop": f"{SHOP} -l tier=web",
        "billing": "billing/* -l tier=web",
    }
    assert not team_copies(world, notice("-l team=shop/web", NoticeType.PAUSED))
    assert not team_copies(world, notice("*", NoticeType.BRAKE))

    parts = [notice(f"shop/Queue/q{number}") for number in range(53)] + [notice(BILLING)]
    taken = team_copies(world, taken_in_notice("n1", 0, "all", "54 changed", parts))
    assert {name: (len(one.parts), one.more, one.reason) for name, one in taken.items()} == {
        "shop": (50, 3, ""),
        "billing": (0, 1, ""),
    }


def test_every_channel_is_listed_once_and_gets_a_test_notice(world):
    declare(world, {"a": "undrift-slack/shared", "b": "undrift-slack/shared"})
    names = [channel.name for channel in every_channel(world.runtime)]
    assert names == ["sns", "eventbridge", "slack", "slack:undrift-slack/shared"]
    assert [channel.name for channel, _ in deliveries(world.runtime, notice("*", NoticeType.SELFTEST))] == names


@pytest.mark.parametrize("secret", ["https://hooks.example/services/hunter2", "undrift/shop/hunter2", "undrift-slack/"])
def test_a_namespace_names_only_a_webhooks_secret_and_the_error_repeats_no_url(world, secret):
    with pytest.raises(UndriftError, match="starts with undrift-slack/") as refused:
        declare(world, {"shop": secret})
    assert "hunter2" not in str(refused.value)


def test_doctor_names_each_secret_that_the_notifier_cannot_read(world, slack):
    secrets = world.client("secretsmanager")
    key = world.client("kms").create_key()["KeyMetadata"]["Arn"]
    for name, more in {"fine": {}, "deleted": {}, "own-key": {"KmsKeyId": key}}.items():
        secrets.create_secret(Name=f"undrift-slack/{name}", SecretString=slack.url, **more)
    secrets.create_secret(Name="undrift-slack/empty")
    secrets.delete_secret(SecretId="undrift-slack/deleted")
    declare(world, {name: f"undrift-slack/{name}" for name in ("absent", "deleted", "empty", "fine", "own-key")})

    (probe,) = slack_check.probes(DeploymentInfo(world.runtime, 0, ()))
    assert [
        (one.status, one.message.split(", ")[0].split("/")[1], one.message.split(", ")[2]) for one in probe.results()
    ] == [
        ("failed", "absent", "does not exist."),
        ("failed", "deleted", "is scheduled for deletion."),
        ("failed", "empty", "has no value."),
        ("warning", "own-key", "has a KMS key that the notifier may be unable to use."),
    ]


def test_doctor_checks_the_deployments_own_secret_by_name_or_arn(world):
    def checked(secret):
        probe, _ = slack_check.probes(DeploymentInfo(world.runtime, 0, (), slack_secret=secret))
        (result,) = probe.results()
        return result

    secrets = world.client("secretsmanager")
    arn = secrets.describe_secret(SecretId="slack")["ARN"]
    assert [checked(one).status for one in ("slack", arn)] == ["ok", "ok"]
    assert "create-secret --name absent " in checked("absent").fix
    assert "deploy again" in checked(arn.replace(":slack-", ":absent-")).fix
    secrets.delete_secret(SecretId="slack")
    assert checked("slack").message == "The secret slack, which undrift:slackSecret names, is scheduled for deletion."


def test_a_viewer_may_describe_the_deployments_own_secret_and_not_read_it(world):
    policy = person_statements(Person.VIEWER, world.deployment, kinds=(), slack_secret="slack")
    arn = world.client("secretsmanager").describe_secret(SecretId="slack")["ARN"]

    def allowed(action, secret):
        return is_allowed(RequiredPermission(f"secretsmanager:{action}", secret), policy)

    assert allowed("DescribeSecret", arn)
    assert not allowed("GetSecretValue", arn)
    assert not allowed("DescribeSecret", arn.replace(":slack-", ":other-"))
