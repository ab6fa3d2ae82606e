"""Forwards the events of global services, such as IAM, from the one region that records them."""

from collections.abc import Mapping
from typing import Any

from aws_cdk import Environment, Stack, Stage, Tags, Token
from aws_cdk.aws_events import CfnRule
from constructs import Construct

from undrift.blueprint.arns import Arns
from undrift.blueprint.roles import allow
from undrift.blueprint.rules import queue_policy
from undrift.deployment import COMPONENT_TAG, Deployment, Lane
from undrift.infra.permissions import add_role
from undrift.infra.queues import add_dead_letters
from undrift.infra.rules import target
from undrift.place import Place


class Forwarder(Stack):
    """A stack beside the owner's, because a stack has one region."""

    def __init__(self, owner: Construct, deployment: Deployment, rules: Mapping[str, dict[str, Any]]) -> None:
        place = deployment.place
        prefix = f"{deployment.name}-{place.region}"
        account = None if Token.is_unresolved(place.account) else place.account
        super().__init__(
            Stage.of(owner),
            f"{prefix}-forwarder",
            env=Environment(account=account, region=place.home_region),
            description=f"undrift: forwards the events of global services to {place.region}",
        )
        Tags.of(self).add(COMPONENT_TAG, deployment.name)
        bus, here = Arns(deployment).bus, Arns(Deployment(Place(place.account, place.home_region), prefix))
        role = add_role(self, f"{prefix}-forwarder", "events", [allow(["events:PutEvents"], [bus])])
        # A rule's dead-letter queue must be in the rule's region.
        policy = queue_policy(here.queue(Lane.DEAD), rules=[*map(here.rule, rules)])
        dead = add_dead_letters(self, here.deployment.queue(Lane.DEAD), policy)
        for name, pattern in rules.items():
            to_bus = target(bus, dead.attr_arn, role.attr_arn)
            CfnRule(self, name.removeprefix(f"{prefix}-"), name=name, event_pattern=pattern, targets=[to_bus])
