"""The registry of kinds. Each is imported on first use, which keeps a cold start short."""

from functools import cache
from importlib import import_module

from undrift.kinds.core import Resource

# Each kind's module, then the services whose events concern it, so that an event imports no other kind.
_KINDS = {
    "SecurityGroup": ("security_group", "ec2"),
    "Bucket": ("bucket", "s3"),
    "Role": ("role", "iam"),
    "Queue": ("queue", "sqs"),
    "ManagedPolicy": ("managed_policy", "iam"),
    "User": ("user", "iam"),
    "Vpc": ("vpc", "ec2"),
    "Subnet": ("subnet", "ec2"),
    "RouteTable": ("route_table", "ec2"),
    "InternetGateway": ("internet_gateway", "ec2"),
    "Instance": ("instance", "ec2"),
    "DBInstance": ("db_instance", "rds"),
    "DBSubnetGroup": ("db_subnet_group", "rds"),
    "DBParameterGroup": ("db_parameter_group", "rds"),
    "Table": ("table", "dynamodb"),
    "CacheCluster": ("cache_cluster", "elasticache"),
    "Topic": ("topic", "sns"),
    "EventRule": ("event_rule", "events"),
    "Key": ("key", "kms"),
    "Secret": ("secret", "secretsmanager"),
    "ConnectionSecret": ("connection_secret", "secretsmanager"),
    "Parameter": ("parameter", "ssm"),
    "Function": ("function", "lambda"),
    "LogGroup": ("log_group", "logs"),
    "Repository": ("repository", "ecr"),
    "Trail": ("trail", "cloudtrail"),
    "RecordSet": ("record_set", "route53"),
    "EksCluster": ("eks_cluster", "eks"),
    "AccountSettings": ("account_settings", "s3", "ec2", "iam"),
}
NAMES = tuple(_KINDS)


@cache
def kind(name: str) -> type[Resource]:
    model: type[Resource] = getattr(import_module(f"undrift.kinds.{_KINDS[name][0]}"), name)
    return model


def services(name: str) -> tuple[str, ...]:
    return _KINDS[name][1:]
