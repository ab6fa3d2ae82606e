"""A fixture that runs the command line under the role of a GitHub Actions job."""

from functools import partial

import pytest

from tests.support.cli import act_as
from undrift.blueprint.iam.github import Job, plan_statements
from undrift.blueprint.iam.member_roles import MemberScope
from undrift.blueprint.iam.user_policies import Person, person_statements
from undrift.kinds import NAMES
from undrift.sandbox.deployment.permissions import is_allowed, is_denied, required_permissions

MEMBERS = MemberScope(accounts=("111111111111",))


@pytest.fixture
def assume(world, monkeypatch):
    """`assume(job)` gives the command line that role. A call that the role does not allow fails the test."""
    own, derived = plan_statements(world.deployment, NAMES, MEMBERS)
    deployer = person_statements(Person.DEPLOYER, world.deployment, kinds=NAMES, members=MEMBERS)
    policies, denied = {Job.PLAN: own + derived, Job.APPLY: deployer, Job.PREVIEW: deployer}, []

    def check(call):
        if statements := policies.get(call.caller.role_name):
            denied.extend(
                str(n) for n in required_permissions(call) if is_denied(n, statements) or not is_allowed(n, statements)
            )

    world.cloud.before.append(check)
    yield partial(act_as, world, monkeypatch)
    assert denied == []
