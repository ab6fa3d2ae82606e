"""What is left out of the stack where AWS lacks it, and the partitions."""

import pytest
from botocore.loaders import Loader

from undrift.infra.regions import has_http_api, has_invoke_policies
from undrift.place import Place

ACCOUNT = "111122223333"


def test_each_public_region_has_its_partition_and_domain():
    public = [one for one in Loader().load_data("partitions")["partitions"] if "iso" not in one["id"]]
    assert len(public) == 4
    for partition in public:
        for place in (Place(ACCOUNT, name) for name in partition["regions"] if not name.endswith("global")):
            assert (place.partition, place.domain) == (partition["id"], partition["outputs"]["dnsSuffix"])
            assert place.home_region in partition["regions"]


def test_http_apis_are_known_to_be_missing_from_a_region():
    assert [has_http_api(Place(ACCOUNT, name)) for name in ("eu-west-1", "mx-central-1")] == [True, False]


@pytest.mark.slow
def test_invoke_policies_are_the_default_only_where_cloudformation_has_their_type():
    from cfnlint.helpers import REGIONS
    from cfnlint.schema import PROVIDER_SCHEMA_MANAGER as SCHEMAS

    default = [name for name in REGIONS if has_invoke_policies(Place(ACCOUNT, name))]
    assert "us-east-1" in default
    assert [name for name in default if "AWS::Lambda::ResourcePolicy" not in SCHEMAS.get_resource_types(name)] == []
