"""SNS: a publish succeeds although the sandbox posts to no HTTP subscriber."""

from contextlib import suppress
from typing import Any

from moto.sns.models import Subscription
from requests.exceptions import ConnectionError

from undrift.sandbox.mends import patch


@patch(Subscription, "publish")
def undelivered_is_no_error(original: Any, *args: Any, **named: Any) -> None:
    with suppress(ConnectionError):
        original(*args, **named)
