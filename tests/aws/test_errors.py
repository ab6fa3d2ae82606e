"""What AWS's errors mean. The messages are the real services', cut to the part that tells."""

import pytest
from botocore.exceptions import ClientError

from undrift.aws.errors import Remedy, classify, raise_for_entries


def failure(code, message=""):
    return classify("service:Call", ClientError({"Error": {"Code": code, "Message": message}}, "Call"))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("ContinuousBackupsUnavailableException", "Backups are being enabled for the table"),
        ("ValidationException", "Time to live has been modified multiple times within a fixed interval"),
        (
            "LimitExceededException",
            "Subscriber limit exceeded: Only 1 online index can be created or deleted simultaneously per table",
        ),
        ("StaleTag", ""),
        ("InvalidRequestException", "a secret with this name is already scheduled for deletion."),
    ],
)
def test_what_clears_by_itself_is_waited_for(code, message):
    assert failure(code, message).remedy is Remedy.WAIT


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("InvalidParameter", "Invalid parameter: Policy Error: PrincipalNotFound"),
        ("InvalidParameterException", "Invalid repository policy provided"),
        ("InvalidParameterException", "Could not deliver test message to specified Firehose stream."),
        ("InvalidParameterException", "Could not execute the lambda function."),
        ("InvalidParameterValueException", "The provided execution role does not have permissions to call SendMessage"),
        ("InvalidParameterValueException", "because the KMS key is invalid for CreateGrant."),
        ("InsufficientEncryptionPolicyException", ""),
        ("InsufficientSnsTopicPolicyException", ""),
    ],
)
def test_a_dependency_that_is_not_ready_is_tried_again(code, message):
    assert failure(code, message).remedy is Remedy.RETRY


@pytest.mark.parametrize("code", ["ValidationException", "LimitExceededException", "InvalidRequestException"])
def test_the_same_codes_with_other_messages_need_a_person(code):
    assert failure(code, "Subscriber limit exceeded: There is a limit of 2500 tables").remedy is Remedy.PERSON


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        ({"FailedEntries": [{"TargetId": "a", "ErrorCode": "ConcurrentModificationException"}]}, Remedy.RETRY),
        ({"Errors": [{"Key": "a", "Code": "InternalError"}]}, Remedy.RETRY),
        ({"Errors": [{"Key": "a", "Code": "AccessDenied", "Message": "Access Denied"}]}, Remedy.PERSON),
    ],
)
def test_an_entry_that_failed_fails_its_call(reply, remedy):
    raise_for_entries("Call", {key: [] for key in reply})
    with pytest.raises(ClientError) as raised:
        raise_for_entries("Call", reply)
    assert classify("service:Call", raised.value).remedy is remedy
