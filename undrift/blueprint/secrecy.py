"""Denies undrift's roles the secrets that their reads would otherwise open."""

from collections.abc import Collection

from undrift.blueprint.statements import Statement


def secrecy_statements(kinds: Collection[str]) -> list[Statement]:
    """The key `aws/ssm` lets the whole account decrypt, so GetParameter alone would open its SecureStrings."""
    through_ssm = {"StringLike": {"kms:ViaService": "ssm.*"}}
    denial = {"Effect": "Deny", "Action": ["kms:Decrypt"], "Resource": ["*"], "Condition": through_ssm}
    return [denial] if "Parameter" in kinds else []
