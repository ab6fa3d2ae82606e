"""Remembers which live rules a listener declared, and their tags, which a manifest does not hold."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from undrift.kinds.elbv2.listener_api import elbv2
from undrift.kinds.elbv2.rule_matching import may_be_another_rule, pair_rules
from undrift.kinds.elbv2.rules import Rule
from undrift.lists import batches
from undrift.resource import Gone, Read, Reply, read_tags
from undrift.resource.api import CallError
from undrift.resource.fields.tags import writable_tags

_BATCH = 20  # the most that DescribeTags takes


class KnownRules(NamedTuple):
    entries: Mapping[Rule, Reply]  # the live rules
    remembered: Mapping[str, Any]  # by the end of a rule's ARN: its declared priority and its tags

    def was_declared(self, rule: Rule) -> bool:
        return self._id(rule) in self.remembered

    def tags_of_deleted(self) -> dict[int, Mapping[str, str]]:
        """By priority."""
        live = set(map(self._id, self.entries))
        return {one["priority"]: one["tags"] for id, one in self.remembered.items() if id not in live}

    def updated(self, read: Read, declared: Collection[Rule]) -> dict[str, Any]:
        """A rule is forgotten once it has been created again, or is neither declared nor in AWS."""
        pairs = pair_rules(declared, self.entries)
        found = {have: want.priority for want, have in pairs if want and have and not may_be_another_rule(want, have)}
        missing, live = {rule.priority for rule in declared} - set(found.values()), set(map(self._id, self.entries))
        known = {id: one for id, one in self.remembered.items() if id in live or one["priority"] in missing}
        tags = _read_tags(read, sorted(self.entries[rule]["RuleArn"] for rule in found))
        for rule, priority in found.items():
            earlier = known.get(self._id(rule), {}).get("tags", {})
            known[self._id(rule)] = {"priority": priority, "tags": tags.get(self.entries[rule]["RuleArn"], earlier)}
        return known

    def _id(self, rule: Rule) -> str:
        return str(self.entries[rule]["RuleArn"]).rpartition("/")[2]


def _read_tags(read: Read, arns: list[str]) -> dict[str, dict[str, str]]:
    """Empty if they cannot be read, which must not stop a repair."""
    calls = (elbv2.call("DescribeTags", ResourceArns=batch) for batch in batches(arns, _BATCH))
    try:
        described = [one for call in calls for one in read(call).get("TagDescriptions", ())]
    except (CallError, Gone):
        return {}
    return {one["ResourceArn"]: writable_tags(read_tags(one.get("Tags"))) for one in described}
