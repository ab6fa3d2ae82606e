"""An AWS account and region, and the partition that they are in."""

from dataclasses import dataclass

ACCOUNT = r"[0-9]{12}"
REGION = r"[a-z]{2,4}(?:-[a-z]+)+-[0-9]+"
_PARTITIONS = {"us-gov-": "aws-us-gov", "cn-": "aws-cn", "eusc-": "aws-eusc"}
_HOMES = {"aws": "us-east-1", "aws-us-gov": "us-gov-west-1", "aws-cn": "cn-north-1", "aws-eusc": "eusc-de-east-1"}
_DOMAINS = {"aws-cn": "amazonaws.com.cn", "aws-eusc": "amazonaws.eu"}


@dataclass(frozen=True, order=True)
class Place:
    account: str
    region: str

    @property
    def partition(self) -> str:
        return next((name for prefix, name in _PARTITIONS.items() if self.region.startswith(prefix)), "aws")

    @property
    def home_region(self) -> str:
        """Where this partition's global services, such as IAM, record their events."""
        return _HOMES[self.partition]

    @property
    def is_emulated(self) -> bool:
        """Whether it has ministack's and LocalStack's account id, which AWS gives to nobody. The sandbox's has not."""
        return self.account == "000000000000"

    @property
    def domain(self) -> str:
        return _DOMAINS.get(self.partition, "amazonaws.com")

    def fill(self, template: str, **more: str) -> str:
        """Put this place into a template such as `arn:{partition}:sqs:{region}:{account}:{id}`."""
        return template.format(
            account=self.account, region=self.region, partition=self.partition, domain=self.domain, **more
        )
