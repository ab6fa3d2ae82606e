"""An EC2 security group, with its rules owned whole."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from undrift.kinds.core import (
    ACCESS,
    FIXED,
    Api,
    Birth,
    Call,
    Fields,
    Grant,
    Live,
    Op,
    Read,
    Refusal,
    Reply,
    Step,
    Taggable,
    Text,
    read_tags,
    tag_list,
    tag_specification,
)
from undrift.kinds.core.firewall import SELF, Rule, Rules, permissions, read_rules

GROUP = "arn:{partition}:ec2:*:{account}:security-group/*"
RULE = "arn:{partition}:ec2:*:{account}:security-group-rule/*"
VPC = "arn:{partition}:ec2:*:*:vpc/*"  # a shared VPC is another account's
TAGGED = "requestParameters.resourcesSet.items[].resourceId"
ADDED, REVOKED = ("InvalidPermission.Duplicate",), ("InvalidPermission.NotFound",)

ec2 = Api(
    "ec2",
    # Newer calls nest their parameters under one PascalCase key.
    ids="requestParameters.groupId || requestParameters.*.GroupId",
    names="requestParameters.groupName || requestParameters.*.GroupName",
    on=[GROUP],
    read=[Op(name, on=("*",)) for name in ("DescribeSecurityGroups", "DescribeVpcs", "DescribeNetworkInterfaces")],
    create=[
        Op(
            "CreateSecurityGroup",
            ids="responseElements.groupId",
            returns="GroupId",
            on=(GROUP, VPC),
            needs=(Grant("ec2:CreateTags", (GROUP,)),),
        )
    ],
    repair=[
        Op("AuthorizeSecurityGroupIngress", "ingress", on=(GROUP, RULE), absent=ADDED),
        Op("AuthorizeSecurityGroupEgress", "egress", on=(GROUP, RULE), absent=ADDED),
        Op("RevokeSecurityGroupIngress", "ingress", absent=REVOKED),
        Op("RevokeSecurityGroupEgress", "egress", absent=REVOKED),
        Op("UpdateSecurityGroupRuleDescriptionsIngress", "ingress"),
        Op("UpdateSecurityGroupRuleDescriptionsEgress", "egress"),
        Op("CreateTags", "tags", ids=TAGGED),
    ],
    delete=[Op("DeleteSecurityGroup", absent=("InvalidGroup.NotFound",))],
    watch=[Op("ModifySecurityGroupRules", ("ingress", "egress")), Op("DeleteTags", "tags", ids=TAGGED)],
)


class SecurityGroup(Taggable):
    """An EC2 security group."""

    apis = (ec2,)
    outputs: ClassVar = {
        "id": "sg-0123456789abcdef0",
        "arn": "arn:aws:ec2:us-east-1:123456789012:security-group/sg-0123456789abcdef0",
        "vpcId": "vpc-0123456789abcdef0",
    }

    name: Annotated[Text, FIXED, Field(min_length=1, max_length=255)]
    """The group's name in AWS."""
    description: Annotated[Text | None, FIXED, Field(max_length=255)] = None
    """Left out, a new group is described by its name."""
    vpc_id: Annotated[str | None, FIXED, Field(pattern=r"^vpc-[0-9a-f]+$")] = None
    """Left out: the default VPC."""
    ingress: Annotated[Rules | None, ACCESS] = None
    """Every inbound rule, each with one peer."""
    egress: Annotated[Rules | None, ACCESS] = None
    """Every outbound rule. Left out, a new group keeps AWS's rule that allows everything."""

    @classmethod
    def identify(cls, text: str) -> str | None:
        found = re.fullmatch(r"(?:arn:[^/]+:security-group/)?(sg-[0-9a-f]+)", text)
        return found[1] if found else None

    @classmethod
    def observe(cls, read: Read, id: str, fields: Fields) -> Live[Self] | None:
        return cls.observe_many(read, {id: fields})[id]

    @classmethod
    def observe_many(cls, read: Read, wanted: Mapping[str, Fields]) -> Mapping[str, Live[Self] | None]:
        ids = list(wanted)
        # One unknown id would fail a whole describe. A filter does not, and takes 200 values.
        batches = (_groups(read, {"group-id": ids[start : start + 200]}) for start in range(0, len(ids), 200))
        found = {group["GroupId"]: cls._live(read, group) for batch in batches for group in batch}
        return {id: found.get(id) for id in ids}

    @classmethod
    def _live(cls, read: Read, group: Reply) -> Live[Self]:
        id = group["GroupId"]
        # A rule must be revoked as AWS spells it.
        spelled = {
            field: read_rules(group.get(key, []), id, group["OwnerId"])
            for field, key in (("ingress", "IpPermissions"), ("egress", "IpPermissionsEgress"))
        }
        spec = cls.seen(
            name=group["GroupName"],
            description=group.get("Description", ""),
            vpc_id=group.get("VpcId", ""),
            **{field: frozenset(rule.canonical for rule in rules) for field, rules in spelled.items()},
            tags=read_tags(group.get("Tags")),
        )
        arn = read.place.fill("arn:{partition}:ec2:{region}:{account}:security-group/{id}", id=id)
        return Live(id, spec, {"arn": arn, "vpcId": spec.vpc_id}, raw=spelled)

    @classmethod
    def discover(cls, read: Read) -> Iterable[str]:
        return [group["GroupId"] for group in read(ec2.call("DescribeSecurityGroups"))["SecurityGroups"]]

    def find(self, read: Read, address: str) -> list[str]:
        vpc = self._vpc(read)
        groups = _groups(read, {"vpc-id": [vpc], "group-name": [self.name]}) if vpc else []
        # Filters read * and ? as wildcards.
        return [group["GroupId"] for group in groups if group["GroupName"] == self.name]

    def _vpc(self, read: Read) -> str | None:
        if self.vpc_id:
            return self.vpc_id
        vpcs = read(ec2.call("DescribeVpcs", Filters=[{"Name": "is-default", "Values": ["true"]}]))["Vpcs"]
        return vpcs[0]["VpcId"] if vpcs else None

    def align(self, read: Read, live: Live[Self]) -> Self:
        declared = {field: self.get(field) for field in ("ingress", "egress") if self.get(field)}
        account = read.place.account
        return self.having({f: frozenset(r.within(live.id, account) for r in rules) for f, rules in declared.items()})

    def create(self, read: Read, birth: Birth) -> Step:
        if not (vpc := self._vpc(read)):
            return Refusal(f"{birth.place.region} has no default VPC. Set spec.vpcId.")
        return ec2.call(
            "CreateSecurityGroup",
            GroupName=self.name,
            Description=self.description or self.name,
            VpcId=vpc,
            TagSpecifications=tag_specification("security-group", birth.tags),
        )

    def repair(self, field: str, live: Live[Self]) -> Iterator[Step]:
        want: frozenset[Rule] = self.get(field)
        have: frozenset[Rule] = live.raw.get(field, live.spec.get(field))
        wanted, present = {rule.traffic: rule for rule in want}, {rule.canonical.traffic for rule in have}
        kept = [(rule, wanted[rule.canonical.traffic]) for rule in have if rule.canonical.traffic in wanted]
        way = field.title()

        def params(rules: Iterable[Rule]) -> dict[str, Any]:
            return {"GroupId": live.id, "IpPermissions": permissions(rules, live.id)}

        if missing := [rule for rule in want if rule.traffic not in present]:
            yield ec2.call(f"AuthorizeSecurityGroup{way}", **params(missing))
        if reworded := [new.model_copy(update={"cidr": old.cidr}) for old, new in kept if old.canonical != new]:
            yield ec2.call(f"UpdateSecurityGroupRuleDescriptions{way}", **params(reworded))
        if extra := [rule.traffic for rule in have if rule.canonical.traffic not in wanted]:
            yield ec2.removal(f"RevokeSecurityGroup{way}", **params(extra))

    @classmethod
    def tag(cls, live: Live[Self], tags: Mapping[str, str]) -> Call:
        return ec2.call("CreateTags", Resources=[live.id], Tags=tag_list(tags))

    @classmethod
    def delete(cls, read: Read, live: Live[Self]) -> Iterator[Step]:
        # Groups that name each other cannot go until those rules have. A group in use keeps them, and its traffic.
        users = ec2.call("DescribeNetworkInterfaces", Filters=[{"Name": "group-id", "Values": [live.id]}])
        if not read(users)["NetworkInterfaces"]:
            for field in ("ingress", "egress"):
                kept = frozenset(rule for rule in live.spec.get(field) if rule.group in (None, SELF))
                yield from live.spec.having({field: kept}).repair(field, live)
        yield ec2.call("DeleteSecurityGroup", GroupId=live.id)


def _groups(read: Read, filters: Mapping[str, list[str]]) -> list[Reply]:
    call = ec2.call("DescribeSecurityGroups", Filters=[{"Name": key, "Values": filters[key]} for key in filters])
    return list(read(call)["SecurityGroups"])
