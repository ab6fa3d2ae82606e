from tests.kinds.ec2 import VPC, tag_drifts
from tests.kinds.example import Drift, Reading

TYPE = "AWS::EC2::InternetGateway"
MANIFESTS = f"""{VPC}
apiVersion: undrift/v1
kind: InternetGateway
metadata: {{name: subject}}
control: {{onRemove: delete}}
spec:
  vpcId: ${{Vpc.main.id}}
  tags: {{team: shop}}
"""
ELSEWHERE = {"AttachInternetGateway": "the gateway must be detached first; see test_vpc.py"}
made = {}


def prepare(client):
    made["ec2"] = client("ec2")


def drifts(it):
    vpcs = made.pop("ec2").describe_vpcs()["Vpcs"] if made else []
    vpc = next((vpc["VpcId"] for vpc in vpcs if not vpc["IsDefault"]), None)
    return [Drift("vpcId", "ec2:DetachInternetGateway", {"InternetGatewayId": it["id"], "VpcId": vpc}), *tag_drifts(it)]


READINGS = [
    Reading(
        "ec2.DescribeInternetGateways",
        0,
        {"vpcId": "vpc-056651ecc06e0c9d3", "tags": {"Name": "dev"}},
        id="igw-0d6b3a79ec7460614",
    ),
]
