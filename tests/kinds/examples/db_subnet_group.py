from tests.kinds.example import Drift, Reading

TYPE = "AWS::RDS::DBSubnetGroup"
MANIFESTS = """
apiVersion: undrift/v1
kind: DBSubnetGroup
metadata: {name: subject}
control: {onRemove: delete}
spec:
  name: private
  description: No route to the internet
  subnetIds: [subnet-0000000a, subnet-0000000b]
  tags: {team: shop}
"""
SUBNETS = ["subnet-0000000a", "subnet-0000000b", "subnet-0000000c"]


def prepare(client):
    """Gives three of the default VPC's subnets ids that a manifest can know."""
    from moto.ec2.models import ec2_backends

    client("ec2").describe_subnets()
    zones = ec2_backends["123456789012"]["us-east-1"].subnets
    for id, zone in zip(SUBNETS, zones.values(), strict=False):
        _, subnet = zone.popitem()
        subnet.id, zone[id] = id, subnet


def tag_drifts(service, it):
    arn = {"ResourceName": it["arn"]}
    return [
        Drift("tags", f"{service}:AddTagsToResource", arn | {"Tags": [{"Key": "team", "Value": "other"}]}),
        Drift("tags", f"{service}:RemoveTagsFromResource", arn | {"TagKeys": ["team"]}),
    ]


def drifts(it):
    def modify(field, **params):
        return Drift(field, "rds:ModifyDBSubnetGroup", {"DBSubnetGroupName": it["id"], **params})

    return [
        modify("description", DBSubnetGroupDescription="Other", SubnetIds=SUBNETS[:2]),
        modify("subnetIds", SubnetIds=SUBNETS[1:]),
        *tag_drifts("rds", it),
    ]


READINGS = [
    Reading(
        "rds.DescribeDBSubnetGroups",
        0,
        {"name": "default-vpc-0fba96396a307f81e", "description": "Created from the RDS Management Console"},
    )
]
