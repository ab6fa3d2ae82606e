"""Lists a deployment's notice channels, and chooses those that get a notice."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from undrift.compose.namespace import Namespace
from undrift.engine.notices import eventbridge, slack, sns, teams
from undrift.engine.runtime import Runtime
from undrift.store.notices import Notice, NoticeType


@dataclass(frozen=True)
class Channel:
    name: str  # a notice stores the names of those that it has reached
    send: Callable[[Runtime, Notice], None]  # raises if the notice may not have arrived
    slack_secret: str = ""


def every_channel(runtime: Runtime) -> list[Channel]:
    """The deployment's own channels, then those that any Namespace names.

    The deployment's Slack channel is among them only if `runtime.slack_secret` is set, which it is not in a command.
    """
    namespaces = teams.read_namespaces(runtime).namespaces.values()
    of_teams = {channel.name: channel for one in namespaces for channel in _team_channels(runtime, one)}
    return [*_own_channels(runtime), *of_teams.values()]


def deliveries(runtime: Runtime, notice: Notice) -> list[tuple[Channel, Notice]]:
    """Each channel for this notice, once, with as much of the notice as that channel may see."""
    if notice.topic is NoticeType.SELFTEST:
        return [(channel, notice) for channel in every_channel(runtime)]
    found = [(channel, notice) for channel in _own_channels(runtime)]
    if not (names := teams.namespaces_in(notice)):
        return found
    catalogue = teams.read_namespaces(runtime)
    channels: dict[str, Channel] = {}
    served: dict[str, set[str]] = defaultdict(set)
    for name in sorted(names):
        namespace = catalogue.namespace(name)
        for channel in _team_channels(runtime, namespace) if namespace else ():
            channels[channel.name] = channel
            served[channel.name].add(name)
    return found + [(one, teams.own_part(notice, served[one.name])) for one in channels.values()]


def _own_channels(runtime: Runtime) -> Iterator[Channel]:
    yield _topic_channel("sns", _own_topic(runtime))
    yield Channel("eventbridge", eventbridge.put_event)
    if runtime.slack_secret:
        yield _slack_channel("slack", runtime.slack_secret)


def _team_channels(runtime: Runtime, namespace: Namespace) -> Iterator[Channel]:
    """Without the deployment's own, which get every notice anyway."""
    topic, secret = namespace.spec.notify, namespace.spec.slack_secret
    if topic and topic != _own_topic(runtime):
        yield _topic_channel(f"team:{topic}", topic)
    if secret and secret != runtime.slack_secret:
        yield _slack_channel(f"slack:{secret}", secret)


def _own_topic(runtime: Runtime) -> str:
    return runtime.home.fill("arn:{partition}:sns:{region}:{account}:{name}", name=runtime.deployment.topic)


def _topic_channel(name: str, arn: str) -> Channel:
    return Channel(name, partial(sns.publish, topic_arn=arn))


def _slack_channel(name: str, secret: str) -> Channel:
    return Channel(name, partial(slack.post, secret=secret), secret)
