"""Fixtures: a deployment with a subscriber on each notice channel."""

import json

import pytest

from tests.support.slack import serving_slack
from tests.support.world import World
from undrift.blueprint.arns import Arns


@pytest.fixture
def slack():
    with serving_slack() as server:
        yield server


class WorldWithSubscribers(World):
    def __init__(self, cloud, slack):
        super().__init__(cloud, kinds=("SecurityGroup", "Queue"), slack_secret="slack")
        self.client("secretsmanager").create_secret(Name="slack", SecretString=slack.url)
        self.inbox = self.subscribe("everything")
        self.bus = []
        cloud.on_event.append(lambda event: event["source"] == "undrift" and self.bus.append(event))

    def subscribe(self, name, **attributes):
        arns = Arns(self.deployment)
        url = self.client("sqs").create_queue(QueueName=name)["QueueUrl"]
        self.client("sns").subscribe(
            TopicArn=arns.topic, Protocol="sqs", Endpoint=arns.regional("sqs", name), Attributes=attributes
        )
        return url

    def mail(self, url=None):
        """What has reached a subscriber since the last call."""
        reply = self.client("sqs").receive_message(QueueUrl=url or self.inbox, MaxNumberOfMessages=10)
        for message in reply.get("Messages", []):
            self.client("sqs").delete_message(QueueUrl=url or self.inbox, ReceiptHandle=message["ReceiptHandle"])
        return [json.loads(message["Body"]) for message in reply.get("Messages", [])]


@pytest.fixture
def world(cloud, slack):
    return WorldWithSubscribers(cloud, slack)
