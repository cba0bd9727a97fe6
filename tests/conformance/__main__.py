"""`python -m tests.conformance FOLDER` checks the log that tests wrote with `CONFORMANCE_LOG=FOLDER`."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tests.conformance import descriptions
from tests.conformance.exceptions import Excuse, excuse_for
from tests.conformance.exchanges import Problem, RestChecker, WebhookChecker
from tests.conformance.log import VARIABLE, read_log


def report(records: Iterable[dict[str, Any]], rest: dict[str, Any], webhooks: dict[str, Any]) -> int:
    """Prints the findings and returns the exit status."""
    checkers = {"api": RestChecker(rest), "webhook": WebhookChecker(webhooks)}
    seen: dict[str, Counter[str]] = {kind: Counter() for kind in checkers}
    first_tests: dict[Problem, str] = {}
    for record in records:
        subject, problems = checkers[record["kind"]].check(record)
        seen[record["kind"]][subject] += 1
        for problem in problems:
            first_tests.setdefault(problem, record.get("test", ""))
    if not seen["api"]:
        print(f"The log holds no requests. Run the tests with {VARIABLE} set to its folder.")
        return 1
    excuses: set[Excuse] = set()
    failures = 0
    for problem, test in sorted(first_tests.items()):
        if excuse := excuse_for(str(problem)):
            excuses.add(excuse)
        else:
            failures += 1
            print(f"{problem}\n    first in {test}")
    for reason in sorted(excuse.reason for excuse in excuses):
        print(f"Excused: {reason}")
    print(
        f"Checked {seen['api'].total()} requests to {len(seen['api'])} operations and "
        f"{seen['webhook'].total()} webhooks of {len(seen['webhook'])} kinds. Problems: {failures}."
    )
    return 1 if failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.conformance", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    try:
        rest, webhooks = descriptions.load(descriptions.REST), descriptions.load(descriptions.WEBHOOKS)
    except descriptions.Unavailable as error:
        print(error, file=sys.stderr)
        return 1
    return report(read_log(folder), rest, webhooks)


if __name__ == "__main__":
    sys.exit(main())
