"""Checks that a test notice reaches each channel, by way of the outbox and the notifier."""

from collections.abc import Iterator
from dataclasses import replace

from undrift.deployment import LambdaFunction
from undrift.engine.notices.channels import deliveries
from undrift.inspection.doctor import CheckResult, alerting
from undrift.inspection.selftest.context import SelfTest
from undrift.inspection.selftest.results import failed, ok
from undrift.store.history import EVERYTHING
from undrift.store.notices import Notice, NoticeType

_DELIVERY = 180  # seconds; the tick queues a notice again after a minute
_FIXES = {
    "sns": "Check the topic's policy and its KMS key.",
    "team": "Check that the topic exists, and that its policy and its KMS key allow the notifier's role.",
    "eventbridge": "Check that nothing denies events:PutEvents to the notifier's role.",
    "slack": "Check that the secret holds the URL of an active webhook, and that the notifier's role may read it.",
}


def check(test: SelfTest) -> Iterator[CheckResult]:
    runtime, home, notice = test.runtime, test.runtime.home, _test_notice(test)
    names = [one.name for one, _ in deliveries(replace(runtime, slack_secret=test.info.slack_secret), notice)]
    runtime.store.table.write(runtime.store.notices.post_write(notice))
    runtime.queues.invoke_tick([notice.key])
    for _ in test.wait(_DELIVERY):
        # The notifier deletes a notice once every channel has it. Its reasons never quote a webhook's URL.
        row = runtime.store.table.get(notice.key)
        failures = Notice.model_validate_json(row["notice"]).failures if row else {}
        if failures or not row:
            break
    else:
        fix = test.fix_for_silence(LambdaFunction.NOTIFIER)
        yield failed("notices", home, "The notifier did not deliver the test notice.", fix)
        return
    for name, reason in failures.items():
        fix = _FIXES.get(name.partition(":")[0], "Fix the cause, and run the self-test again.")
        yield failed("notices", home, f"The test notice did not reach {name}: {reason}", fix)
    if reached := [name for name in names if name not in failures]:
        yield ok("notices", home, f"The test notice {notice.id} reached {', '.join(reached)}.")
    for probe in (probe for probe in alerting.probes(test.info) if probe.check == "topic"):
        yield from (CheckResult("notices", home, one.status, one.message, one.fix) for one in probe.results())


def _test_notice(test: SelfTest) -> Notice:
    """A notice of this type goes to every channel, also the teams'."""
    return Notice(
        id=test.run.name,
        time=test.runtime.clock(),
        topic=NoticeType.SELFTEST,
        address=EVERYTHING,
        reason="Someone ran `undrift selftest`. There is nothing to do.",
        actors=[test.runtime.caller("selftest")],
    )
