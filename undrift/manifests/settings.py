"""The Settings document: who is trusted, and when the brake comes on."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from undrift.durations import seconds
from undrift.kinds.core import Text, Whole


def _duration(text: str) -> str:
    seconds(text)
    return text


Duration = Annotated[Text, AfterValidator(_duration)]


class TrustedRole(Whole):
    """A role whose changes are held for a while, not reverted."""

    role: Annotated[str, Field(pattern=r"^arn:[a-z*-]+:iam::(\d{12}|\*):role/.+$")] | None = None
    """The role's ARN, with its path. `*` matches any text."""
    permission_set: Annotated[Text, Field(pattern=r"^[\w+=,.@-]{1,32}$")] | None = None
    """An IAM Identity Center permission set, in any account."""
    duration: Duration = Field(default="4h", alias="for")
    """How long a change is held."""
    then: Literal["enforce", "report"] = "enforce"
    """Afterwards: revert the change, or go on reporting it until someone settles it."""

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.role is None) == (self.permission_set is None):
            raise ValueError("give exactly one of role and permissionSet")
        return self

    def matches(self, arn: str) -> bool:
        if self.role:
            return bool(re.fullmatch(".*".join(map(re.escape, self.role.split("*"))), arn))
        # Only Identity Center can make a role under this path, so the name alone would not do.
        path = r"arn:[a-z-]+:iam::\d{12}:role/aws-reserved/sso\.amazonaws\.com/([a-z0-9-]+/)?"
        return bool(re.fullmatch(rf"{path}AWSReservedSSO_{re.escape(self.permission_set or '')}_[0-9a-f]{{16}}", arn))


class Brake(Whole):
    """Repairs stop when more than this many resources need one within the window."""

    resources: Annotated[int, Field(ge=1, le=5000)] = 50
    """How many distinct resources may be repaired."""
    within: Duration = "10m"
    """The window."""


class Settings(Whole):
    """Settings for the whole deployment. One source may hold them."""

    trusted_roles: tuple[TrustedRole, ...] = ()
    """Roles whose changes are held."""
    grace: Duration = "60s"
    """Where any role is trusted: how long drift that no event explains waits for its event."""
    brake: Brake = Brake()
    """The fleet brake."""
    history: Duration = "400d"
    """How long history is kept."""

    def trust(self, issuer: str) -> TrustedRole | None:
        return next((trusted for trusted in self.trusted_roles if trusted.matches(issuer)), None)
