"""Runs the PagerDuty route of docs/notices.md: its filter policies in moto's SNS, and its script in Node.js."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.engine.notices.test_delivery import DESIRED, WEB, open_ssh, shorten_timeout
from tests.support.requirements import missing
from undrift.blueprint.alarms import alarms
from undrift.blueprint.arns import Arns
from undrift.resource.compare import Change
from undrift.store.notices import Notice, NoticeType

ROUTE = (Path(__file__).parents[3] / "docs/notices.md").read_text("utf-8").split("## PagerDuty")[1].split("\n## ")[0]
NOTICES, ALARMS = map(json.loads, re.findall(r"--attributes '(.*?)'", ROUTE, re.DOTALL))
TEST_PAGE = json.loads(re.search(r"--message-attributes '(.*?)'", ROUTE)[1])
SCRIPT = re.search(r"```js\n(.*?)```", ROUTE, re.DOTALL)[1]
PD = """var PD = {
  Trigger: "trigger",
  inputRequest: {rawBody: require("fs").readFileSync(0, "utf8")},
  emitGenericEvents: (events) => console.log(JSON.stringify(events)),
};"""


def deploy(world, observed):
    world.apply(DESIRED)
    world.settle()
    documents = DESIRED.split("---")
    documents[observed] += "\n    control: {mode: observe}\n    "
    world.apply("---".join(documents))
    world.settle()
    return world.subscribe("pager", **NOTICES)


@pytest.mark.parametrize("by_sweep", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("observed", "pages"), [(0, 1), (1, 0)], ids=["access left open", "access closed"])
def test_only_access_that_is_still_open_pages(world, observed, pages, by_sweep):
    pager = deploy(world, observed)
    world.events = not by_sweep
    open_ssh(world)
    shorten_timeout(world)
    world.sweep() if by_sweep else world.drain()
    world.advance(60)

    assert (len(world.mail()), len(world.mail(pager))) == (1 if by_sweep else 2, pages)


def test_which_topics_are_urgent():
    def urgent(opens):
        changes = [Change("ingress", [], ["ssh"], opens)]
        return {one for one in NoticeType if Notice(id="n", time=0, topic=one, address=WEB, changes=changes).is_urgent}

    assert urgent(False) == {"missing", "brake", "unmanaged"}
    assert urgent(True) - urgent(False) == {"drifted", "blocked", "error", "fight"}


def test_each_subscription_gets_only_its_own_messages(world):
    pager, cloudwatch = deploy(world, 0), world.subscribe("cloudwatch", **ALARMS)
    for name in alarms(world.deployment):
        body = json.dumps({"AlarmName": f"{world.deployment.name}-{name}", "NewStateValue": "ALARM"})
        world.client("sns").publish(TopicArn=Arns(world.deployment).topic, Message=body)

    named = {json.loads(mail["Message"])["AlarmName"] for mail in world.mail(cloudwatch)}
    assert (named, world.mail(pager)) == (set(json.loads(ALARMS["FilterPolicy"])["AlarmName"]), [])


def test_the_script_makes_an_incident_of_a_notice_and_of_the_confirmation(world):
    if not shutil.which("node"):
        missing("needs Node.js")

    def transformed(message):
        done = subprocess.run(["node", "-e", PD + SCRIPT], input=json.dumps(message), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)[0]

    pager = deploy(world, 0)
    open_ssh(world)
    world.drain()

    incident = transformed(*world.mail(pager))
    assert incident["description"] == f"[undrift] Access is open. Drift left in place on {WEB}"
    assert incident["incident_key"] == world.bus[-1]["detail"]["id"]
    assert f"undrift repair {WEB}" in incident["details"]["notice"]
    world.client("sns").publish(TopicArn=Arns(world.deployment).topic, Message="Test", MessageAttributes=TEST_PAGE)
    (page,) = world.mail(pager)
    assert (transformed(page)["incident_key"], transformed(page)["details"]) == (page["MessageId"], {"notice": "Test"})
    confirmation = {"Type": "SubscriptionConfirmation", "MessageId": "1", "SubscribeURL": "https://example.com/yes"}
    assert transformed(confirmation)["details"] == {"open": "https://example.com/yes"}
