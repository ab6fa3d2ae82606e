"""What the examples of EC2's kinds share."""

from tests.kinds.example import Drift

VPC = """
apiVersion: undrift/v1
kind: Vpc
metadata: {name: main}
spec: {cidrBlock: 10.20.0.0/16}
---"""


def tag_drifts(it):
    return [
        Drift("tags", "ec2:CreateTags", {"Resources": [it["id"]], "Tags": [{"Key": "team", "Value": "other"}]}),
        Drift("tags", "ec2:DeleteTags", {"Resources": [it["id"]], "Tags": [{"Key": "team"}]}),
    ]
