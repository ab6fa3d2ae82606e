"""What a kind is written with."""

from undrift.kinds.core.api import Api, Call, Gone, Grant, Op, Read, Record, Refusal, Reply, Step, named
from undrift.kinds.core.keys import KeyRef
from undrift.kinds.core.policy import Policy, StatedPolicy
from undrift.kinds.core.resource import Birth, Fields, Former, Live, Resource, Taggable
from undrift.kinds.core.tags import read_tags, tag_list, tag_specification
from undrift.kinds.core.traits import ACCESS, DISRUPTS, EARLY, FIXED, INITIAL, KEYED, Disrupts, Satisfied
from undrift.kinds.core.values import Generated, Hidden, Part, Text, Whole, given

__all__ = [
    "ACCESS",
    "DISRUPTS",
    "EARLY",
    "FIXED",
    "INITIAL",
    "KEYED",
    "Api",
    "Birth",
    "Call",
    "Disrupts",
    "Fields",
    "Former",
    "Generated",
    "Gone",
    "Grant",
    "Hidden",
    "KeyRef",
    "Live",
    "Op",
    "Part",
    "Policy",
    "Read",
    "Record",
    "Refusal",
    "Reply",
    "Resource",
    "Satisfied",
    "StatedPolicy",
    "Step",
    "Taggable",
    "Text",
    "Whole",
    "given",
    "named",
    "read_tags",
    "tag_list",
    "tag_specification",
]
