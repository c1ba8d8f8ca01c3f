"""Runs the public test suite for RFC 7208: test/rfc7208-tests.yml in pyspf's source package."""

import sys
from ipaddress import ip_address
from pathlib import Path

import yaml

from bayesmilter.network.records import Answer
from bayesmilter.network.spf import SpfEvaluation


def answer(zone, name, kind, depth=0):
    entries = zone.get(name.lower().rstrip("."))
    if entries is None or depth > 5:
        return Answer("failure" if entries else "no_name")
    records = [next(iter(entry.items())) for entry in entries if entry != "TIMEOUT"]
    if kind == "TXT" and not any(key == "TXT" for key, _ in records):  # the suite's shorthand
        records += [("TXT", value) for key, value in records if key == "SPF"]
    values = [value for key, value in records if key == kind and value != "NONE"]
    if aliases := [value for key, value in records if key == "CNAME"]:
        return answer(zone, aliases[0], kind, depth + 1)
    if not values or "TIMEOUT" in values:
        return Answer("timeout" if "TIMEOUT" in entries or values else "no_data")
    if kind == "TXT":
        return Answer("answer", tuple(map("".join, values)))
    if kind in ("A", "AAAA"):
        return Answer("answer", tuple(str(ip_address(value)) for value in values))
    return Answer(
        "answer", tuple((value[1] if kind == "MX" else value).lower().rstrip(".") for value in values)
    )


def result_of(case, zone):
    sender = case["mailfrom"]
    steps = SpfEvaluation(case["host"], sender, case["helo"]).run(
        (sender.rpartition("@")[2] if sender else case["helo"]).lower()
    )
    try:
        questions = next(steps)
        while True:
            questions = steps.send([answer(zone, *question) for question in questions])
    except StopIteration as end:
        return end.value.name.lower()


if __name__ == "__main__":
    passed = []
    for scenario in yaml.safe_load_all(Path(sys.argv[1]).read_text()):
        zone = {name.lower().rstrip("."): entries for name, entries in scenario["zonedata"].items()}
        for name, case in scenario["tests"].items():
            result = result_of(case, zone)
            passed.append(
                result in (case["result"] if isinstance(case["result"], list) else [case["result"]])
            )
            if not passed[-1]:
                print(f"{name}: {result}, and not {case['result']}")
    print(f"{sum(passed)} of {len(passed)} agree")
