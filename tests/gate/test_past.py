"""A finished task whose contract an earlier release read differently."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.contract.reader import read_contract
from bot.gate.assembly import recorded_case
from bot.gate.entries import Candidate, Closed, Decided, Judged, Opened, Written
from bot.gate.facts import ChangedFile, Diff, Repository
from bot.gate.people import Actor, Permission
from bot.gate.record import Record, Subject, Task
from bot.gate.state.contract_versions import digest_of
from bot.gate.state.past import Past
from bot.gate.state.terms import recorded_policy

AT, SHA = datetime(2026, 3, 2, tzinfo=UTC), "a" * 40
BODY = "## Files to modify\n\n- `src/cart.py`\n"
FILES = (ChangedFile("src/cart.py", "1"), ChangedFile("src/index.py", "2"))


def merged_under(contract):
    content, maya = Diff("", FILES).content, Permission("maya", "write")
    entries = (
        Opened(at=AT, repository="acme/shop", private=False, number=2, title="", author=Actor(1, "lee")),
        Written(at=AT, by="maya", by_person=True, body=BODY, place="issue"),
        Candidate(at=AT, sha=SHA, base="", branch="fix", target="main", content=content, change="", files=FILES),
        Decided(at=AT, verb="accept", by=maya, sha=SHA, target="main", content=content, contract=contract),
        Judged(at=AT, sha=SHA, outcome="blocked", contract=contract, findings=()),
        Closed(at=AT, outcome="bypassed", sha=SHA),
    )
    moment = Past(Task(Record(Subject("pull", 1, "2"), entries)), AT + timedelta(days=1)).at_the_end()
    repository = Repository(1, "acme/shop", 1, "main", False, "")
    case = recorded_case(moment.task, repository, recorded_policy(moment.task.own), moment.at, moment.candidate)
    breaches = [each.path for each in case.paths if each.is_breach]
    return breaches, case.still_covers(case.record.decisions("accept")[0]), moment.has_the_contract_judged


def test_a_plan_stays_a_plan():
    assert merged_under(digest_of(read_contract(BODY).contract)) == ([], True, True)


def test_a_list_that_was_a_limit_before_there_were_plans_stays_one():
    as_released = replace(read_contract(BODY).contract, is_plan=False)
    assert merged_under(digest_of(as_released)) == (["src/index.py"], True, False)


def test_an_acceptance_does_not_lapse_because_the_reader_changed():
    assert merged_under("0123456789ab") == ([], True, False)
