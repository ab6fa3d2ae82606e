"""Checks that the queues refuse the caller's messages, and that a message that keeps failing is dead-lettered."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from botocore.exceptions import ClientError

from undrift.blueprint.functions import FUNCTIONS, MAX_RECEIVES
from undrift.deployment import InternalQueue, LambdaFunction
from undrift.engine import failing_message
from undrift.engine.queues import MARK
from undrift.inspection.doctor import CheckResult
from undrift.inspection.doctor.probe import RESTORE, is_denied
from undrift.inspection.selftest.context import SelfTest
from undrift.inspection.selftest.results import failed, ok, skipped
from undrift.lists import plural
from undrift.store.health import Shard
from undrift.store.layout import Family
from undrift.store.selftests import SelfTestRun

LONG_POLL = 2  # seconds; a message that a poll is waiting for is never visible, so the alarm does not count it
_ARRIVAL = failing_message.LIFETIME + 30


def check_senders(test: SelfTest) -> Iterator[CheckResult]:
    runtime, sqs = test.runtime, test.runtime.clients.get("sqs")
    accepted, unproven = [], []
    for queue in (queue for spec in FUNCTIONS.values() for queue in spec.reads):
        name, body = runtime.deployment.queue(queue), json.dumps({MARK: 1, **_harmless(test.run, queue)})
        url = _url(test, queue)
        try:
            sqs.send_message(QueueUrl=url, MessageBody=body)
            accepted.append(name)
        except ClientError as error:
            if not is_denied(error):
                raise
            # As in "because no identity-based policy allows". An explicit Deny would be named in its place.
            unproven += [name] if "because no " in str(error) else []
    if accepted and test.is_emulated:  # if a Deny is missing, the queues check says so
        yield skipped("senders", runtime.home, "This emulator does not enforce the queues' policies.")
    elif accepted:
        message = f"{', '.join(accepted)} accepted a message from you, so its messages can be forged."
        yield failed("senders", runtime.home, message, RESTORE)
    elif unproven:
        message = f"You lack sqs:SendMessage on {', '.join(unproven)}, so a refusal says nothing about its policy."
        yield skipped("senders", runtime.home, message, "Use a role that has it, such as an administrator's.")
    else:
        yield ok("senders", runtime.home, "Each queue that a function reads refused your message.")


def _harmless(run: SelfTestRun, queue: InternalQueue) -> dict[str, Any]:
    """A message that the queue's reader accepts, about something that does not exist."""
    match queue:
        case InternalQueue.SHARDS:
            return {"shard": asdict(Shard(run.name, 0, []))}
        case InternalQueue.NOTICES:
            return {"key": [f"{Family.NOTICE}0", f"{run.name}-none"]}
        case _:
            return {"look": f"{run.name}/Queue/none", "hops": 0}


def check_dead_letters(test: SelfTest) -> Iterator[CheckResult]:
    runtime, name = test.runtime, test.runtime.deployment.queue(InternalQueue.DEAD)
    if obstacle := _why_not_dead_letters(test):
        yield obstacle
        return
    test.run.message_sent = runtime.clock()
    test.save()
    try:
        runtime.queues.invoke(LambdaFunction.TICK, {"selftest": test.run.id})
    except ClientError:
        test.run.message_sent = 0
        raise
    if remove_dead_letter(test, test.run):
        message = f"A message that failed {MAX_RECEIVES} times reached {name}, and was removed from there."
        yield ok("dead-letters", runtime.home, message)
    else:
        fix = (
            f"Check the redrive policy of {runtime.deployment.queue(InternalQueue.WORK)} and the policies of {name}, "
            f"and look for the failures in {test.info.logs_command(LambdaFunction.WORKER)}."
        )
        yield failed("dead-letters", runtime.home, f"A message that keeps failing did not reach {name}.", fix)


def _why_not_dead_letters(test: SelfTest) -> CheckResult | None:
    """Finding a message means receiving others, so that is done only in an empty queue."""
    home, sqs, url = test.runtime.home, test.runtime.clients.get("sqs"), _url(test, InternalQueue.DEAD)
    name, count = test.runtime.deployment.queue(InternalQueue.DEAD), "ApproximateNumberOfMessages"
    if held := int(sqs.get_queue_attributes(QueueUrl=url, AttributeNames=[count])["Attributes"][count]):
        message = f"{name} already holds {plural(held, 'message')}, which the self-test leaves alone."
        return skipped("dead-letters", home, message, "Run `undrift doctor` to see what to do with them.")
    calls = {
        "ReceiveMessage": partial(sqs.receive_message, VisibilityTimeout=0, WaitTimeSeconds=0),
        "DeleteMessage": partial(sqs.delete_message, ReceiptHandle="none"),
    }
    for operation, call in calls.items():
        try:
            call(QueueUrl=url)
        except ClientError as error:  # a caller who may delete is told that the handle is invalid
            if is_denied(error):
                message = f"You may not call {operation} on {name}, so a test message could not be removed."
                return skipped("dead-letters", home, message, "Use a role that may, such as an administrator's.")
    return None


def remove_dead_letter(test: SelfTest, run: SelfTestRun) -> bool:
    """Waits for that run's message for as long as it can arrive, whatever the timeout, or it would fire the alarm."""
    if not run.message_sent:
        return False
    sqs, url, found = test.runtime.clients.get("sqs"), _url(test, InternalQueue.DEAD), False
    for _ in test.polls(max(run.message_sent + _ARRIVAL - test.runtime.clock(), 10), longest_pause=0.2):
        reply = sqs.receive_message(
            QueueUrl=url, MaxNumberOfMessages=10, VisibilityTimeout=5, WaitTimeSeconds=LONG_POLL
        )
        for message in reply.get("Messages", ()):
            if failing_message.is_one(message["Body"]) and run.id in message["Body"]:
                sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
                found = True
        if found:
            break
    run.message_sent = 0
    test.runs.save(run)
    return found


def _url(test: SelfTest, queue: InternalQueue) -> str:
    return str(
        test.runtime.clients.get("sqs").get_queue_url(QueueName=test.runtime.deployment.queue(queue))["QueueUrl"]
    )
