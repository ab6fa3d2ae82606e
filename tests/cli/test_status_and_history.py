"""`status` and `history`."""

import csv
import io

import pytest

from tests.support.shop_estate import GROUP, ORDERS, QUEUE, SHOP, SSH, WEB, open_port, set_timeout, states
from undrift.durations import format_time

DAY = 86_400


def repairs(cli, *arguments):
    events = cli("history", *arguments, "--action", "repaired", "--output", "json").json["events"]
    return [event["address"] for event in events]


def test_status_selects_by_address_glob_id_arn_label_and_place(cli, shop, world):
    group, queue = world.item(WEB).status, world.item(ORDERS).status
    for selector, address in [
        ([WEB], WEB),
        (["*/Queue/*"], ORDERS),
        ([group.id], WEB),
        ([queue.outputs["arn"]], ORDERS),
        (["-l", "tier=edge"], WEB),
    ]:
        assert states(cli("status", *selector, "-o", "json")) == {address: "InSync"}
    assert states(cli("status", "--in-region", "eu-west-1", "-o", "json")) == {}
    assert len(states(cli("status", "--in-account", "123456789012", "-o", "json"))) == 2


def test_a_selector_that_matches_nothing_is_an_error_with_a_suggestion(cli, shop):
    result = cli("status", "web")
    assert result.code == 1
    assert f"did you mean '{WEB}'" in result.err


def test_observed_drift_exits_with_2(cli, shop, world):
    world.apply(SHOP.replace("spec:", "control: {mode: observe}\nspec:"))
    world.settle()
    open_port(world)
    world.drain()
    result = cli("status", WEB, "-o", "json")
    [group] = result.json["resources"]
    assert (result.code, group["state"], group["account"], group["region"]) == (
        2,
        "Drifted",
        "123456789012",
        "us-east-1",
    )
    assert SSH in group["changes"][0]["have"]


def test_status_shows_the_owning_tool_and_what_each_needs(cli, world):
    owned = GROUP.replace("tier: edge", "managed-by: terraform")
    world.apply(f"{owned}---\n{QUEUE}  tags: {{group: '${{SecurityGroup.web.id}}'}}\n")
    world.settle()
    lines = cli("status").out.splitlines()
    assert lines[0].split()[:4] == ["InSync", ORDERS, "enforce", "undrift"]
    assert lines[1].strip() == f"needs {WEB}"
    assert lines[2].split()[:4] == ["InSync", WEB, "enforce", "terraform"]


def test_history_says_who_opened_the_port_and_for_how_long(cli, shop, world):
    open_port(world, role="developer")
    opened = world.clock.now
    world.clock.now += 7
    world.drain()
    repair = cli("history", WEB, "-o", "json").json["events"][-1]
    assert (repair["action"], repair["trigger"], repair["secondsOpen"]) == ("repaired", "event", 7)
    assert (repair["opened"], repair["closed"]) == (format_time(opened), format_time(opened + 7))
    [actor] = repair["actors"]
    assert (actor["eventName"], actor["arn"].split("/")[1]) == ("AuthorizeSecurityGroupIngress", "developer")
    assert "open for 7s" in cli("history").out


def test_history_does_not_say_how_long_a_change_without_an_event_was_open(cli, shop, world):
    world.events = False
    open_port(world)
    world.clock.now += 200
    assert "repaired" in (out := cli("sweep", "--wait").out + cli("history", WEB).out)
    assert "open for" not in out


def test_history_counts_a_change_without_an_event_from_when_it_was_first_seen(cli, shop, world):
    cli("pause", WEB, "--reason", "An incident")
    world.events = False
    open_port(world)
    cli("sweep", "--wait")
    world.advance(120)
    cli("resume", WEB)
    world.settle()
    assert "open for at least 2m" in cli("history", WEB).out


def test_status_warns_when_the_deployment_has_stopped(cli, shop, world):
    world.advance(60)
    assert cli("status").err == ""
    world.clock.now += 600
    stopped = cli("status", "-o", "json")
    assert "so these states may be out of date" in stopped.err
    assert (stopped.code, {one["state"] for one in stopped.json["resources"]}) == (0, {"InSync"})


def test_an_apply_of_only_settings_does_not_speak_of_removed_resources(cli, declare):
    declare("apiVersion: undrift/v1\nkind: Settings\nmetadata: {name: default}\nspec: {grace: 1m}")
    assert "Source default has no resources." in cli("apply", "--yes", "--wait").out


def test_history_filters_and_outlives_the_manifest(cli, shop, world):
    group, first = world.item(WEB).status.id, format_time(world.clock.now)
    open_port(world, role="developer")
    world.drain()
    world.clock.now += 3 * DAY
    set_timeout(world, 5, role="operator")
    world.drain()
    assert repairs(cli, "-l", "tier=edge") == [WEB]
    world.apply(QUEUE)
    world.settle()
    assert repairs(cli) == [WEB, ORDERS]
    assert (
        repairs(cli, "--limit", "1") == repairs(cli, "--since", "1d") == repairs(cli, "--actor", "Operator") == [ORDERS]
    )
    assert repairs(cli, "--until", first[:10]) == repairs(cli, "--since", first, "--until", first) == [WEB]
    assert repairs(cli, WEB) == repairs(cli, group) == repairs(cli, "--actor", "*:role/developer") == [WEB]


@pytest.mark.parametrize("arguments", [["--since", "March"], ["--since", "1d", "--until", "2d"]])
def test_history_refuses_a_time_that_makes_no_sense(offline, arguments):
    result = offline("history", *arguments)
    assert result.code == 1
    assert "--since" in result.err


def test_csv_keeps_users_text_from_becoming_a_formula(cli, declare, shop):
    declare(QUEUE)
    cli("apply", "--yes", "--commit", '=HYPERLINK("x"),\n1')
    rows = list(csv.DictReader(io.StringIO(cli("history", WEB, "-o", "csv").out)))
    assert (rows[-1]["action"], rows[-1]["commit"]) == ("removed", '\'=HYPERLINK("x"),\\n1')
