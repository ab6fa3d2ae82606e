"""Fights and the brake."""

from tests.scene import HTTPS, WEB, group, settings
from undrift.engine import people
from undrift.engine.reconcile.guards import FREE_REPAIRS
from undrift.manifests.selectors import Selection

NAMES = ("a", "b", "c", "d")


def fight(scene, rounds):
    """Opens the port again as soon as it is closed. Returns how long each repair took."""
    delays = []
    for _ in range(rounds):
        scene.world.clock.now += 1
        scene.open()
        scene.world.drain()
        delays.append(scene.world.due()[WEB] - scene.world.clock.now if 22 in scene.ports() else 0)
        if delays[-1]:
            scene.world.advance(delays[-1])
        assert scene.ports() == [443]
    return delays


def test_a_fight_slows_to_five_minutes_alerts_once_and_never_leaves_the_drift(scene):
    scene.declare(group())
    assert fight(scene, FREE_REPAIRS + 8) == [0] * FREE_REPAIRS + [4, 9, 19, 39, 79, 159, 299, 299]
    assert scene.topics() == ["repaired"] * FREE_REPAIRS + ["fight"]


def test_after_a_fight_has_ended_a_change_is_repaired_and_told_as_ever(scene):
    scene.declare(group())
    fight(scene, FREE_REPAIRS + 1)
    scene.world.advance(3600)
    scene.notices.clear()
    assert (fight(scene, 1), scene.topics()) == ([0], ["repaired"])


def declare(scene, **spec):
    scene.declare(settings(brake={"resources": 2}), *(group(name, **spec) for name in NAMES))


def close_each(scene, seconds_apart=0):
    for name in NAMES:
        scene.close(name, 443)
        scene.world.advance(seconds_apart)


def test_the_brake_stops_repairs_and_alerts_once_until_everything_is_resumed(scene):
    declare(scene)
    close_each(scene)
    scene.world.advance(3600)
    scene.world.sweep()
    assert [scene.ports(name) for name in NAMES] == [[443], [443], [], []]
    assert "undrift resume --all" in scene.status("default/SecurityGroup/d").reason
    assert (scene.topics().count("brake"), len(scene.entries("braked", "*"))) == (1, 1)
    people.resume(scene.world.runtime, Selection())
    scene.world.advance(1)
    assert [scene.ports(name) for name in NAMES] == [[443]] * 4


def test_under_the_brake_added_access_still_goes_and_nothing_else_is_written(scene):
    declare(scene)
    close_each(scene)
    scene.open("a")
    scene.open("d")
    scene.ec2.delete_security_group(GroupId=scene.id("b"))
    scene.world.drain()
    assert (scene.ports("a"), scene.groups("b"), scene.ports("d")) == ([443], [], [])


def test_the_brake_stops_a_bad_apply_from_taking_away_what_was_declared(scene):
    declare(scene)
    declare(scene, ingress=[HTTPS | {"ports": 444}])
    assert sorted(scene.ports(name) for name in NAMES) == [[443], [443], [444], [444]]


def test_the_brake_counts_distinct_resources_within_its_window(scene):
    declare(scene)
    for _ in range(3):
        scene.close("a", 443)
        scene.world.advance(2)
    close_each(scene, 601)
    assert (len(scene.entries("repaired", "default/SecurityGroup/a")), "brake" in scene.topics()) == (4, False)
