"""Joins the facts, the style and the scripts into one file."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from undrift.inspection.report.facts import Facts

_SCRIPTS = ("text.js", "charts.js", "lists.js", "filters.js")


def page(facts: Facts) -> str:
    """Users' text is only ever in the JSON, and the policy lets no other script run and nothing be fetched."""
    style, script = _asset("page.css"), '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))
    policy = f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'"
    data = json.dumps(facts, separators=(",", ":")).replace("<", "\\u003c")  # or `</script>` would end it
    return Template(_asset("page.html")).substitute(policy=policy, style=style, script=script, data=data)


def _asset(name: str) -> str:
    return (files("undrift.inspection.report") / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
