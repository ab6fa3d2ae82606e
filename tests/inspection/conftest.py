"""People who hold one of the shipped policies and nothing else."""

import pytest

from undrift.blueprint.people import Person, person_statements
from undrift.engine.runtime import Runtime
from undrift.sandbox import permissions
from undrift.sandbox.call import Refusal


@pytest.fixture
def held_to():
    """Holds a role to these statements, and gives the list of what it is then refused."""

    def hold(world, role, statements):
        refused = []

        def authorize(call):
            for need in permissions.needs(call) if call.caller.role_name == role else ():
                if not permissions.granted(need, statements):
                    refused.append(str(need))
                    raise Refusal("AccessDenied", f"Not authorized to perform {need}", 403)

        world.cloud.before.insert(0, authorize)
        return refused

    return hold


@pytest.fixture
def viewer(held_to):
    def connect(world, statements=None):
        if statements is None:
            statements = person_statements(Person.VIEWER, world.deployment, kinds=world.sandbox.kinds)
        held_to(world, "viewer", statements)
        return Runtime.connect(world.cloud.session("viewer"), world.deployment, clock=world.clock, person=True)

    return connect
