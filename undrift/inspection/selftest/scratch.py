"""Creates the scratch resources as the caller, and has undrift adopt them.

undrift never creates or deletes them, so they can be removed even if the deployment is broken, paused or read-only.
"""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from undrift.aws.errors import Failure
from undrift.aws.executor import Executor
from undrift.engine.apply.apply import propose, store_proposal
from undrift.inspection.doctor import CheckResult
from undrift.inspection.doctor.probe import is_denied
from undrift.inspection.selftest.context import SelfTest
from undrift.inspection.selftest.results import explain, failed, skipped
from undrift.kinds import kind
from undrift.kinds.listed import Listed
from undrift.manifests.model import Bundle, Control, Manifest
from undrift.resource import CreateContext, Live, Refusal, Resource
from undrift.resource.fields.tags import ADDRESS_TAG, DEPLOYMENT_TAG, TAGS
from undrift.store.selftests import Scratch, SelfTestRun

TAG, DECLARED = "undrift-selftest", "declared"  # the only thing that is ever changed, and its desired value
CONSISTENCY = 60  # seconds for which a read may miss a new resource


def _deny_all(**parts: Any) -> dict[str, Any]:
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Deny", **parts}]}


# In order of preference. Each is free while empty, and gives nobody access to anything.
REGIONAL_KINDS: Mapping[str, dict[str, Any]] = {
    "Queue": {},
    "Topic": {},
    "LogGroup": {},
    "Parameter": {"value": "scratch"},
    "Repository": {},
    "Bucket": {},
    "SecurityGroup": {},  # last, because it needs a default VPC
}
GLOBAL_KINDS: Mapping[str, dict[str, Any]] = {
    "Role": {"trustPolicy": _deny_all(Principal={"AWS": "*"}, Action="sts:AssumeRole")},
    "ManagedPolicy": {"policyDocument": _deny_all(Action="*", Resource="*")},
    "User": {},
}


@dataclass(frozen=True)
class Target:
    scratch: Scratch
    why_not_reverted: str = ""  # then it is in observe mode, and only its event is tested


@dataclass(frozen=True)
class Subject:
    """A scratch resource that exists."""

    target: Target
    address: str
    live: Live[Any]


def manifest_of(run: SelfTestRun, scratch: Scratch, **control: Any) -> Manifest:
    region = None if kind(scratch.kind).is_global else scratch.region
    return Manifest(
        kind=scratch.kind,
        name=str(scratch.number),
        namespace=run.name,
        control=Control.model_validate({"account": scratch.account, "region": region, "onMissing": "report"} | control),
        spec={"name": f"{run.name}-{scratch.number}", TAGS: {TAG: DECLARED}},
    )


def spec_of(run: SelfTestRun, scratch: Scratch) -> Resource:
    at_creation = {**REGIONAL_KINDS, **GLOBAL_KINDS}[scratch.kind]
    return kind(scratch.kind).model_validate(manifest_of(run, scratch).spec | at_creation)


def find(aws: Executor, run: SelfTestRun, scratch: Scratch, fields: frozenset[str]) -> Live[Any] | None:
    spec = spec_of(run, scratch)
    found = (spec.read_live(aws, id, fields) for id in spec.find(aws, manifest_of(run, scratch).address))
    return next((live for live in found if live and live.spec.aws_name() == spec.aws_name()), None)


def create_all(test: SelfTest, targets: Sequence[Target], made: list[Subject]) -> Iterator[CheckResult]:
    """Adds to `made`, and yields a result for each one that could not be made."""
    for target in targets:
        try:
            outcome = _create(test, target)
        except Failure as failure:
            outcome = explain("events", target.scratch.place, failure)
        if isinstance(outcome, Subject):
            made.append(outcome)
        else:
            yield outcome
    if made:
        _declare(test, made)


def _create(test: SelfTest, target: Target) -> Subject | CheckResult:
    run, scratch, place = test.run, target.scratch, target.scratch.place
    aws, spec, address = Executor(test.clients, place), spec_of(run, scratch), manifest_of(run, scratch).address
    tags = spec.get_tags() | {ADDRESS_TAG: address, DEPLOYMENT_TAG: test.runtime.deployment.identity}
    call = spec.create(aws, CreateContext(place, tags, uuid.uuid4().hex))
    if isinstance(call, Refusal):
        message = f"No scratch {scratch.kind} can be made here: {call.reason}"
        return skipped("events", place, message, "To test this region, add Queue to undrift:kinds.")
    find(aws, run, scratch, frozenset())  # a caller who may not read it could not remove it
    scratch.sent = test.runtime.clock()
    run.scratch.append(scratch)
    test.save()
    try:
        aws.write(call)
    except Failure as failure:
        if is_denied(failure):
            run.scratch.remove(scratch)
        elif not failure.unknown:
            scratch.sent = 0
        raise
    for _ in test.polls(CONSISTENCY):
        if live := find(aws, run, scratch, frozenset({TAGS})):
            scratch.sent = 0
            test.save()
            return Subject(target, address, live)
    return failed("events", place, f"AWS does not show the new {scratch.kind} {spec.aws_name()}.", "Run this again.")


def _declare(test: SelfTest, subjects: Sequence[Subject]) -> None:
    manifests = {
        one.address: manifest_of(
            test.run,
            one.target.scratch,
            adopt=one.live.id,
            mode="observe" if one.target.why_not_reverted else "enforce",
        )
        for one in subjects
    }
    # Before the first tick, the table does not have the deployment's kinds yet.
    runtime = replace(test.runtime, kinds=Listed(test.info.kinds or ()))
    store_proposal(runtime, propose(runtime, Bundle(manifests), test.run.name))
