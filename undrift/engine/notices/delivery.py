"""Delivers one notice to each channel that has not had it."""

from undrift.engine.runtime import Runtime
from undrift.store.notices import Notice


def deliver(runtime: Runtime, notice: Notice) -> None:
    topic = runtime.home.fill("arn:{partition}:sns:{region}:{account}:{name}", name=runtime.deployment.topic)
    runtime.clients.get("sns").publish(TopicArn=topic, Message=notice.stored())
    runtime.store.table.write(runtime.store.notices.dropping(notice))
