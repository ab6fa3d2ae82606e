"""Everything that each function's role may do, as IAM statements."""

from collections.abc import Collection, Sequence
from typing import Any

from undrift.blueprint.arns import Arns
from undrift.blueprint.functions import FUNCTIONS
from undrift.blueprint.grants import kind_statements
from undrift.deployment import Deployment, Function
from undrift.store.layout import Family

Statement = dict[str, Any]

TABLE_READS = ("dynamodb:BatchGetItem", "dynamodb:GetItem", "dynamodb:Query")
# IAM checks a transaction as the single writes in it.
TABLE_WRITES = (
    "dynamodb:BatchWriteItem",
    "dynamodb:ConditionCheckItem",
    "dynamodb:DeleteItem",
    "dynamodb:PutItem",
    "dynamodb:UpdateItem",
)
_SEND = ("sqs:GetQueueUrl", "sqs:SendMessage")
_RECEIVE = ("sqs:ChangeMessageVisibility", "sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ReceiveMessage")
_LOG = ("logs:CreateLogStream", "logs:PutLogEvents")
_OWN_READS = {
    "Describe": ("cloudtrail", "dynamodb", "events", "logs"),
    "Get": ("cloudtrail", "dynamodb", "iam", "lambda", "logs", "s3", "sns", "sqs"),
    "List": ("cloudtrail", "dynamodb", "events", "iam", "lambda", "logs", "s3", "sns", "sqs"),
}


def allow(actions: Sequence[str], resources: Sequence[str], condition: Statement | None = None) -> Statement:
    statement = {"Effect": "Allow", "Action": list(actions), "Resource": list(resources)}
    return {**statement, "Condition": condition} if condition else statement


def only_items(*families: Family) -> Statement:
    """A condition that holds a table action to these families of items."""
    keys = [f"{family}*" if family.endswith("#") else str(family) for family in families]
    return {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": keys}}


def role_statements(
    function: Function,
    deployment: Deployment,
    *,
    kinds: Collection[str],
    read_only: bool,
    slack_secret: str = "",
    asset: str = "",
) -> list[Statement]:
    """`asset` is the ARN of the S3 object that the loader reads."""
    return [
        *own_statements(function, deployment, slack_secret=slack_secret, asset=asset),
        *estate_statements(function, deployment, kinds=kinds, read_only=read_only),
    ]


def own_statements(
    function: Function, deployment: Deployment, *, slack_secret: str = "", asset: str = ""
) -> list[Statement]:
    """What a function may do with undrift's own parts, whichever kinds are enforced."""
    arns, spec = Arns(deployment), FUNCTIONS[function]
    statements = [allow(_LOG, [arns.logs(function)])]
    if spec.lane:
        statements.append(allow(_RECEIVE, [arns.queue(spec.lane)]))
    if spec.sends:
        statements.append(allow(_SEND, [arns.queue(lane) for lane in spec.sends]))
    if function is Function.NOTIFIER:
        return [*statements, *_notify(arns, slack_secret)]
    statements += [allow([*TABLE_READS, *TABLE_WRITES], [arns.table]), allow(["dynamodb:Query"], [arns.indexes])]
    if function is Function.TICK:
        statements.append(allow(["sqs:GetQueueUrl", "sqs:TagQueue"], [arns.canary]))
    if function is Function.LOADER and asset:
        statements.append(allow(["s3:GetObject"], [asset]))
    if function is Function.WORKER:
        statements += _self_protection(arns)
    return statements


def estate_statements(
    function: Function, deployment: Deployment, *, kinds: Collection[str], read_only: bool
) -> list[Statement]:
    """What a function may do with the user's resources."""
    if function not in (Function.WORKER, Function.SWEEP):
        return []
    place, write = deployment.place, function is Function.WORKER and not read_only
    return kind_statements(kinds, account=place.account, partition=place.partition, write=write)


def _notify(arns: Arns, slack_secret: str) -> list[Statement]:
    notices = ["dynamodb:DeleteItem", "dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:UpdateItem"]
    return [
        allow(notices, [arns.table], only_items(Family.NOTICE)),
        allow(["sns:Publish"], [arns.topic]),
        allow(["events:PutEvents"], [arns.bus], {"StringEquals": {"events:source": "undrift"}}),
        *([allow(["secretsmanager:GetSecretValue"], [arns.secret(slack_secret)])] if slack_secret else []),
    ]


def _self_protection(arns: Arns) -> list[Statement]:
    """Denies all but reading and its daily work, so that a kind added later is covered too."""
    deployment, place = arns.deployment, arns.deployment.place
    reads = [f"{service}:{verb}*" for verb, services in _OWN_READS.items() for service in services]
    deny = {"Effect": "Deny", "NotAction": sorted({*reads, *TABLE_READS, *TABLE_WRITES, *_SEND, *_RECEIVE, *_LOG})}
    name = deployment.name
    # By name and not by our tag: whoever could tag a resource could then switch its repairs off.
    own = [
        arns.table,
        f"{arns.table}/*",
        arns.topic,
        arns.trail,
        arns.rules,
        *arns.queues,
        arns.trail_bucket,
        *(arn for function in Function for arn in (arns.function(function), arns.logs(function))),
        arns.iam(f"role/{name}-{place.region}-*"),
        arns.iam(f"policy/{name}-{place.region}-*"),
        *(arns.iam(f"role/{name}-*-{function}") for function in Function),  # its namesakes in other regions
        arns.iam(f"role/cdk-*-role-{place.account}-*"),
        f"arn:{place.partition}:s3:::cdk-*-assets-{place.account}-*",  # holds our code and the desired state
    ]
    return [{**deny, "Resource": own}]
