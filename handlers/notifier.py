"""The notifier: delivers notices from the outbox."""

from typing import Any

from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from undrift.engine.notices.delivery import deliver
from undrift.engine.runtime import Runtime
from undrift.handlers.lambda_runtime import Event, each_message, entry_point
from undrift.store.notices import Notice


def handle(event: Event, context: LambdaContext, runtime: Runtime) -> Any:
    def send(record: SQSRecord) -> None:
        body = record.json_body
        family, id = body["key"]
        notice = (
            Notice.model_validate_json(body["notice"]) if "notice" in body else runtime.store.notices.at((family, id))
        )
        if notice:
            deliver(runtime, notice)

    return each_message(event, context, send)


handler = entry_point(handle)
