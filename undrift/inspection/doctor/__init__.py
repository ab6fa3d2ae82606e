"""Checks each part of a deployment, and says how to mend it. It only reads, within the viewer's policy."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from undrift.engine.runtime import Runtime
from undrift.errors import UndriftError
from undrift.inspection.doctor import functions, permissions, places, pulse, queues, rules, safety, trail
from undrift.inspection.doctor.findings import Finding, Probe, Result, count, ok
from undrift.inspection.doctor.installed import Installed
from undrift.place import Place

__all__ = ["CHECKS", "Diagnosis", "Result", "examine"]

# In the order in which a change travels, so that the first failure is usually the cause of the rest.
CHECKS = (
    *("trail", "rules", "queues", "mappings", "functions", "permissions", "table", "places"),
    *("tick", "sweep", "canary", "work", "dead-letters", "brake", "notices", "alarms", "topic", "versions"),
)
# What is said for all the parts in which nothing was found: the noun to count, and the sentence.
_HEALTHY = {
    "rules": ("rule", "{} enabled, with the right target."),
    "queues": ("queue", "{} in place."),
    "mappings": ("event source mapping", "{} enabled."),
    "functions": ("function", "{} able to run."),
    "permissions": ("role", "{} with every right needed."),
    "table": ("", "The table has its indexes, backups and deletion protection."),
    "alarms": ("", "Every alarm is in place and quiet."),
}
_THREADS = 6


@dataclass(frozen=True)
class Diagnosis:
    check: str
    place: Place
    result: Result
    message: str
    mend: str


def examine(runtime: Runtime, account: str | None = None, region: str | None = None) -> list[Diagnosis]:
    """The hub is always checked, as every place depends on it. `account` and `region` choose among the others."""
    installed = Installed.read(runtime)
    modules = (trail, rules, queues, functions, permissions, pulse, safety)
    probes = [probe for module in modules for probe in module.probes(installed)]

    def find_places() -> list[Finding]:
        listed = list(places.probes(installed))
        chosen = {
            one.place for one in listed if account in (None, one.place.account) and region in (None, one.place.region)
        }
        if (account or region) and not chosen:
            raise UndriftError(f"undrift manages nothing in {' '.join(filter(None, [account, region]))}.")
        probes.extend(one for one in listed if one.place in chosen or one.place == runtime.home)
        return []

    listing = Probe("places", f"The table {runtime.deployment.table}", runtime.home, find_places, pulse.NO_TABLE)
    found = [(listing, finding) for finding in listing.findings()]
    healthy: Counter[tuple[str, Place]] = Counter()
    with ThreadPoolExecutor(_THREADS) as pool:
        for probe, findings in zip(probes, pool.map(Probe.findings, probes), strict=True):
            found += [(probe, finding) for finding in findings]
            healthy[probe.check, probe.place] += not findings
    told = [(probe.check, probe.place, finding) for probe, finding in found]
    for (check, place), parts in (+healthy).items():
        noun, sentence = _HEALTHY[check]
        told.append((check, place, ok(sentence.format(count(parts, noun)))))
    # Many checks read the table, and one line is enough to say that it cannot be read.
    firsts = {(place, one): check for check, place, one in sorted(told, key=lambda row: -CHECKS.index(row[0]))}
    diagnoses = [Diagnosis(check, place, one.result, one.message, one.mend) for (place, one), check in firsts.items()]
    return sorted(diagnoses, key=lambda one: (CHECKS.index(one.check), one.place != runtime.home, one.place))
