"""Asks IAM's simulator whether each role may do what undrift derives for it. That also applies SCPs and boundaries."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from undrift.aws.clients import Client
from undrift.aws.errors import error_code, is_throttling
from undrift.blueprint.arns import Arns
from undrift.blueprint.iam.function_roles import role_statements
from undrift.blueprint.iam.kind_permissions import repair_actions
from undrift.blueprint.iam.member_roles import member_roles
from undrift.blueprint.iam.statements import Statement
from undrift.deployment import Deployment, LambdaFunction
from undrift.inspection.doctor import CheckResult, CheckStatus
from undrift.inspection.doctor.deployment_info import DeploymentInfo
from undrift.inspection.doctor.functions import REQUIRED_FUNCTIONS
from undrift.inspection.doctor.permissions import read_policies
from undrift.inspection.doctor.probe import RESTORE
from undrift.inspection.selftest.context import SelfTest
from undrift.inspection.selftest.planning import Plan
from undrift.inspection.selftest.results import AWS_ERRORS, failed, guarded, ok, skipped, warning
from undrift.lists import as_list, first_few, plural
from undrift.place import Place

# Their requests go to the partition's home region, which an SCP that limits regions has to allow.
_GLOBAL_SERVICES = ("cloudfront", "iam", "route53", "waf")
_THROTTLED_FOR = 60


class Denial(Enum):
    SCP = auto()
    GUARDRAIL = auto()  # an SCP's, of an action that no present resource needs for its reads or repairs
    DOUBTFUL_SCP = auto()  # the simulator also says so of an action that has just worked
    BOUNDARY = auto()
    EXPLICIT = auto()
    NOT_GRANTED = auto()
    UNKNOWN = auto()  # the simulator cannot evaluate it


class _Request(NamedTuple):
    """What the actions of one simulation share."""

    resource: str
    region: str
    condition: str


@dataclass(frozen=True)
class _Role:
    name: str
    place: Place
    statements: Sequence[Statement]

    @property
    def arn(self) -> str:
        return f"arn:{self.place.partition}:iam::{self.place.account}:role/{self.name}"


@dataclass(frozen=True)
class _AsCaller(DeploymentInfo):
    """Has doctor's code read the policies in any account, with the caller's rights there."""

    account: str = ""

    @property
    def arns(self) -> Arns:
        return Arns(Deployment(Place(self.account, self.home.region), self.deployment.name))

    def client(self, service: str, place: Place | None = None) -> Client:
        return super().client(service, self.arns.deployment.place)


def check(test: SelfTest, plan: Plan, *, swept: bool) -> Iterator[CheckResult]:
    if not test.info.same_version:
        message = "The actions are derived from the kinds, so this needs the deployment's version of undrift."
        fix = f"Deploy again, or install undrift {test.info.version} here."
        yield skipped("actions", test.runtime.home, message, fix)
        return
    doubtful = swept and _denies_what_a_sweep_does(test)
    for place in (Place(account, test.runtime.home.region) for account in plan.accounts):
        in_use = plan.kinds_in(place.account) & set(test.info.kinds or ())
        yield from guarded("actions", place, _check_account(test, place, in_use, doubtful=doubtful))


def _denies_what_a_sweep_does(test: SelfTest) -> bool:
    """An SCP may test a key that only a real request has, such as aws:ResourceOrgID, and then seems to deny all."""
    home, deployment = test.runtime.home, test.runtime.deployment
    role = _Role(deployment.role(LambdaFunction.SWEEP), home, ())
    request = _Request(Arns(deployment).table, home.region, "null")
    with suppress(*AWS_ERRORS):  # the simulation of the role reports it
        return Denial.SCP in _simulate(test, role, request, ["dynamodb:GetItem"]).values()
    return False


def _roles(test: SelfTest, place: Place, kinds: Collection[str], *, read_only: bool) -> list[_Role]:
    info, deployment = test.info, test.runtime.deployment
    scope: dict[str, Any] = {"kinds": kinds, "read_only": read_only, "writable_types": info.writable_types}
    if place.account != deployment.place.account:
        roles = member_roles(deployment, place.account, **scope)
        return [_Role(name, place, [*role.own, *role.derived]) for name, role in roles.items()]
    return [
        _Role(deployment.role(one), place, role_statements(one, deployment, slack_secret=info.slack_secret, **scope))
        for one in REQUIRED_FUNCTIONS
    ]


def _check_account(test: SelfTest, place: Place, in_use: set[str], *, doubtful: bool) -> Iterator[CheckResult]:
    roles, allowed, complete = _roles(test, place, test.info.kinds or (), read_only=test.info.read_only), 0, True
    essential = _essential(test, place, in_use)
    for role in roles:
        denials, count = _simulate_role(test, role)
        allowed += count
        for action in denials.pop(Denial.SCP, ()):
            cause = Denial.SCP if action in essential else Denial.GUARDRAIL
            denials[Denial.DOUBTFUL_SCP if doubtful else cause].append(action)
        for denial, actions in denials.items():
            result = _describe(test, role, denial, actions)
            complete &= result.status is not CheckStatus.FAILED
            yield result
    if complete and allowed:
        message = f"{plural(allowed, 'action')} of {plural(len(roles), 'role')} passed SimulatePrincipalPolicy."
        yield ok("actions", place, message)


def _essential(test: SelfTest, place: Place, in_use: set[str]) -> set[str]:
    """What undrift needs to run, and to read and repair these kinds. Organisations forbid much else on purpose."""
    readers = _roles(test, place, in_use, read_only=True)
    reads = {action for role in readers for actions in _requests(role).values() for action in actions}
    return reads | repair_actions(in_use, test.info.writable_types)


def _requests(role: _Role) -> dict[_Request, list[str]]:
    """A statement's actions all apply to each of its resources, so one of those stands for the rest."""
    requests: dict[_Request, list[str]] = defaultdict(list)
    for statement in (one for one in role.statements if one["Effect"] == "Allow"):
        condition = json.dumps(statement.get("Condition"), sort_keys=True)
        for action in statement["Action"]:
            region = role.place.home_region if action.partition(":")[0] in _GLOBAL_SERVICES else role.place.region
            requests[_Request(statement["Resource"][-1], region, condition)].append(action)
    return requests


def _simulate_role(test: SelfTest, role: _Role) -> tuple[dict[Denial, list[str]], int]:
    """The actions that are denied, by cause, and the number of those that are allowed."""
    requests = _requests(role)
    found = [
        (request, action, denial)
        for request, actions in requests.items()
        for action, denial in _simulate(test, role, request, sorted(set(actions))).items()
    ]
    granted = _granted(test, role) if any(denial is Denial.NOT_GRANTED for _, _, denial in found) else {}
    denials: dict[Denial, list[str]] = defaultdict(list)
    for request, action, denial in found:
        # The simulator also says "not granted" of a sample ARN or a condition key that it cannot apply to an action.
        in_policy = ("Allow", action.lower(), request.resource, request.condition) in granted
        denials[Denial.UNKNOWN if denial is Denial.NOT_GRANTED and in_policy else denial].append(action)
    every = {action for actions in requests.values() for action in actions}
    return denials, len(every - {action for _, action, _ in found})


def _granted(test: SelfTest, role: _Role) -> Mapping[Any, str]:
    info = _AsCaller(replace(test.runtime, clients=test.clients), test.info.now, None, account=role.place.account)
    return read_policies(info, role.name)[0]


def _simulate(test: SelfTest, role: _Role, request: _Request, actions: list[str]) -> dict[str, Denial]:
    try:
        results = _call(test, role, request, actions)
    except ClientError as error:
        if error_code(error) not in ("InvalidInput", "PolicyEvaluation"):
            raise
        # IAM refuses to simulate together some actions that "require different authorization information".
        if len(actions) == 1:
            return {actions[0]: Denial.UNKNOWN}
        half = len(actions) // 2
        return _simulate(test, role, request, actions[:half]) | _simulate(test, role, request, actions[half:])
    return {one["EvalActionName"]: _denial(one) for one in results if one["EvalDecision"] != "allowed"}


def _call(test: SelfTest, role: _Role, request: _Request, actions: list[str]) -> list[dict[str, Any]]:
    context = {"aws:RequestedRegion": request.region, "aws:PrincipalArn": role.arn, "aws:SecureTransport": "true"}
    context |= {"aws:PrincipalAccount": role.place.account, "aws:ResourceAccount": role.place.account}
    context |= {"aws:PrincipalIsAWSService": "false", "aws:ViaAWSService": "false"}
    context |= _meeting(json.loads(request.condition) or {}, role.place)
    entries = [
        {"ContextKeyName": key, "ContextKeyValues": [value], "ContextKeyType": _key_type(key, value)}
        for key, value in context.items()
    ]
    paginator = test.clients.get("iam", role.place).get_paginator("simulate_principal_policy")
    parameters = {"ActionNames": actions, "ResourceArns": [_sample_arn(request.resource, role.place)]}
    attempts = test.polls(_THROTTLED_FOR)
    next(attempts)
    while True:
        try:
            pages = paginator.paginate(PolicySourceArn=role.arn, ContextEntries=entries, **parameters)
            return [result for page in pages for result in page["EvaluationResults"]]
        except ClientError as error:
            if not is_throttling(error_code(error), str(error)) or next(attempts, "over") == "over":
                raise


def _meeting(condition: Mapping[str, Mapping[str, Any]], place: Place) -> dict[str, str]:
    """Values that meet a condition. undrift tests for `Null` only to require that a key is absent."""
    values = {key: as_list(one)[0] for test, keys in condition.items() if test != "Null" for key, one in keys.items()}
    return {key: str(value).replace(".*.", f".{place.region}.").replace("*", "") for key, value in values.items()}


def _key_type(key: str, value: str) -> str:
    if key == "dynamodb:LeadingKeys":  # a request has several
        return "stringList"
    return "boolean" if value in ("true", "false") else "string"


def _sample_arn(pattern: str, place: Place) -> str:
    if pattern == "*":
        return pattern
    arn, partition, service, region, account, resource = pattern.split(":", 5)
    region, account = region.replace("*", place.region), account.replace("*", place.account)
    return ":".join([arn, partition, service, region, account, resource.replace("*", "sample").replace("?", "a")])


def _denial(result: Mapping[str, Any]) -> Denial:
    details = [result, *result.get("ResourceSpecificResults", ())]

    def refused_by(detail: str, key: str) -> bool:
        return any(one.get(detail, {}).get(key) is False for one in details)

    if refused_by("OrganizationsDecisionDetail", "AllowedByOrganizations"):
        return Denial.SCP
    if refused_by("PermissionsBoundaryDecisionDetail", "AllowedByPermissionsBoundary"):
        return Denial.BOUNDARY
    return Denial.EXPLICIT if result["EvalDecision"] == "explicitDeny" else Denial.NOT_GRANTED


def _describe(test: SelfTest, role: _Role, denial: Denial, actions: list[str]) -> CheckResult:
    named = first_few(sorted(actions), 8)
    if denial is Denial.UNKNOWN:
        return skipped("actions", role.place, f"The simulator could not evaluate {named} for {role.name}.")
    if denial is Denial.DOUBTFUL_SCP:
        message = f"The simulator says that an SCP denies {named} to {role.name}, but it says so of calls that work."
        return skipped("actions", role.place, message, "If one is really denied, `undrift status` shows AccessDenied.")
    if denial is Denial.GUARDRAIL:
        message = f"A service control policy denies {named} to {role.name}, always or under a condition."
        fix = f"No present resource needs these to be read or repaired. If undrift should use them, exempt {role.arn}."
        return warning("actions", role.place, message, fix)
    restore = RESTORE if role.place.account == test.runtime.home.account else "Deploy the member stack there again."
    message, fix = {
        Denial.SCP: (
            f"A service control policy denies {named} to {role.name}.",
            f"Have {role.arn} exempted from it, or remove the kinds that need these from undrift:kinds.",
        ),
        Denial.BOUNDARY: (f"The permissions boundary of {role.name} denies {named}.", "Allow these in the boundary."),
        Denial.EXPLICIT: (f"A policy of {role.name} denies {named}.", "Remove that policy or its Deny from the role."),
        Denial.NOT_GRANTED: (f"The role {role.name} lacks {named}.", restore),
    }[denial]
    return failed("actions", role.place, message, fix)
