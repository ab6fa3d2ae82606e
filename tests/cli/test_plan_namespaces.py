"""A plan shows what a Namespace allows, and where it sends notices."""

import json

from tests.support.claim_samples import composition, own, text, xrd

SECRET = "undrift-slack/shop"


def namespace(**spec):
    return own("Namespace", "shop", spec)


def test_a_new_namespace_is_listed_with_its_fields_in_every_format(cli, declare):
    declare(json.dumps(namespace(slackSecret=SECRET)))
    for format in ("text", "markdown"):
        assert f"slackSecret: {SECRET}" in cli("plan", "-o", format).out
    (entry,) = cli("plan", "-o", "json").json["catalogue"]
    assert [(change["field"], change["want"]) for change in entry["changes"]] == [("slackSecret", SECRET)]


def test_allowing_a_kind_with_the_default_quota_may_open_access(cli, world, declare):
    kind = xrd()["spec"]["names"]["kind"]
    world.apply(text(xrd(), composition(), namespace()))
    declare(text(xrd(), composition(), namespace(claims={kind: {}})))
    assert f"+ claims.{kind}" in cli("plan").out
    assert f"[access] claims.{kind}" in cli("plan", "-o", "markdown").out.partition("May open access")[2]
