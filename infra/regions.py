"""What some regions lack. A stack that used it there would fail to deploy, so it is left out by default."""

from undrift.place import Place

_NO_HTTP_API = ("mx-central-1",)
_NO_INVOKE_POLICIES = ("me-central-1",)


def has_http_api(place: Place) -> bool:
    return place.region not in _NO_HTTP_API


def has_invoke_policies(place: Place) -> bool:
    """Whether CloudFormation has AWS::Lambda::ResourcePolicy."""
    return place.partition == "aws" and place.region not in _NO_INVOKE_POLICIES and not place.is_emulated
