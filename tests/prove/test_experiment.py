"""What runs prove, with the runs scripted."""

import pytest

from bot.prove.change import ChangeToProve
from bot.prove.experiment import Experiment, NoAnswerError
from bot.prove.runs import Progress, ProofRequest
from bot.prove.trials import Trial
from bot.testsuite.reports.model import CaseResult

RESULTS = {
    "+": ("passed",),
    "~": ("passed", None, "", True),
    "?": ("skipped",),
    "-": ("failed", "assertion"),
    "!": ("failed", "error"),
    "#": ("failed", "load"),
    "/": ("failed", "error", "FileNotFoundError: new.csv"),
    ".": ("failed", "error", "AttributeError: 'Cart' object has no attribute 'total'"),
    "_": ("failed", "error", "AttributeError: 'NoneType' object has no attribute 'strip'"),
}
OLD = "def test_i():\n    pass\n"
NEW = f"{OLD}def total():\n    return 1 + 2 + 3\ndef small():\n    return 1\n"
TEXTS = {"cart.py": (NEW, OLD), "test_cart.py": ("test_a test_n test_b", "test_b")}
CHANGE = ChangeToProve("b" * 40, "c" * 40, ("test_cart.py",), ("cart.py",), TEXTS, added_files=("data/new.csv",))


class Script:
    """`a+ b-` is a run in which a passed and b failed, and a digit is its exit code. The tests a and n are new.

    A slash between spaces parts one run from the next, and the last is repeated.
    """

    def __init__(self, after, before="", broken="a!", emptied="a+", untouched=""):
        given = {"candidate": after, "base": before, "untouched base": untouched, "broken": broken, "emptied": emptied}
        self.left = {name: runs.split(" / ") for name, runs in given.items()}
        self.calls = []

    def run(self, version, only=(), edits=None, seconds=None, covering=()):
        kind = version if not edits else "broken" if "raise" in edits["cart.py"] else "emptied"
        self.calls.append((kind, sorted(only)))
        text = self.left[kind].pop(0) if self.left[kind][1:] else self.left[kind][0]
        if text == "hangs":
            return Trial(trouble="timed_out")
        words = [word for word in text.split() if word[1:] and (not only or word[0] in only)]
        cases = [CaseResult(word[0], None, "", f"test_{word[0]}", *RESULTS[word[1]]) for word in words]
        return Trial.of(cases, int(text[-1]) if text[-1].isdigit() else any(case.failure for case in cases))


def conclude(script, **request):
    experiment = Experiment(
        ProofRequest(runs=2, **request), CHANGE, script, Progress(str, str), lambda: len(script.calls)
    )
    try:
        reason = experiment.conclude()
    except NoAnswerError as error:
        reason = error.reason
    return reason, {name: "".join(sorted(ids)) for name, ids in experiment.lists.items() if ids}


FIX = {"fail_to_pass": "a"}
TOTAL, SMALL = "cart.py::total", "cart.py::small"
FEATURE = {"could_not_load": "a", "fail_when_emptied": "a", "tested_functions": TOTAL}
TABLE = {
    "a fix": (Script("a+ b+", "a- b+"), "proven", FIX),
    "a crash counts, and is named": (Script("a+", "a_"), "proven", FIX | {"crashed_before": "a"}),
    "beside a file that cannot load": (Script("a+ b+", "a- b#"), "proven", FIX | {"could_not_load": "b"}),
    "beside a flake on the base": (Script("a+ b+", "a- b- / a- b+"), "proven", FIX | {"flaky": "b"}),
    "beside a flake on the candidate": (Script("a+ b- / a+ b+", "a- b+"), "proven", FIX | {"flaky": "b"}),
    "beside a test that fails on both sides": (Script("a+ b-", "a- b-"), "proven", FIX | {"fail_on_both": "b"}),
    "a test that expects an exception": (Script("a+", "a-", broken="a+", emptied="a-"), "proven", FIX),
    "a test that needs the one before it": (Script("a+ / a- / a- / a+", "a-"), "proven", FIX),
    "a test that only reads the source": (Script("a+", "a-", broken="a+"), "hollow", {"hollow": "a"}),
    "the change broke a test": (Script("a+ b-", "a- b+"), "failing", {"failing": "b"}),
    "it broke one that the base could not load": (Script("a+ b-", "f#", untouched="b+"), "failing", {"failing": "b"}),
    "the new test still fails": (Script("a- b+", "a- b+"), "failing", {"failing": "a"}),
    "nothing loads on either side": (Script("f#", "f#"), "cannot_run", {}),
    "the new tests load on neither side": (Script("f# b+", "f# b+"), "cannot_run", {}),
    "all are skipped": (Script("a?"), "no_tests", {}),
    "the new ones are skipped": (Script("a? b+", "a- b+"), "no_tests", {}),
    "a wrong exit status": (Script("a+ 1"), "exit_mismatch", {}),
    "a hidden failure on the base": (Script("a+", "a- 0"), "exit_mismatch", {}),
    "a hang": (Script("hangs"), "timed_out", {}),
    "a hang on the base": (Script("a+", "hangs"), "timed_out", {}),
    "it passed before": (Script("a+ b+", "a+ b+"), "passed_before", {"passed_before": "a"}),
    "it was skipped before": (Script("a+ b+", "a? b+", emptied="a-"), "proven", {"fail_when_emptied": "a"}),
    "its file crashed before": (Script("a+ b+", "f! b+", emptied="a-"), "proven", {"could_not_load": "f"}),
    "it checks only edited code": (Script("a+", "a#", emptied="a+ / a+ / a-"), "could_not_load", {}),
    "it is inside the source": (Script("i+", "i-"), "tests_in_source", {}),
    "it failed once before": (Script("a+", "a- / a+"), "flaky", {"flaky": "a"}),
    "it passed on a retry": (Script("a~ b+", "a- b+"), "flaky", {"flaky": "a"}),
    "it has a skipped twin": (Script("a+ a? b+", "a+ a- b+"), "flaky", {"flaky": "a"}),
    "it passed only once": (Script("a+ / a-", "a-"), "flaky", {"flaky": "a"}),
    "a feature": (Script("a+", "a#", emptied="a- / a- / a+"), "proven", FEATURE | {"untested_functions": SMALL}),
    "a new method": (Script("a+", "a.", emptied="a!"), "proven", {"fail_when_emptied": "a"}),
    "a new data file": (Script("a+", "a/", emptied="a-"), "proven", {"fail_when_emptied": "a"}),
    "a feature that no test checks": (Script("a+", "a#"), "passed_before", {"untested_functions": SMALL + TOTAL}),
    "emptied, it does not compile": (Script("a+", "a#", emptied="a#"), "could_not_load", {}),
    "emptied, it hangs": (Script("a+", "a#", emptied="hangs"), "could_not_load", {}),
    "emptied, it failed once": (Script("a+", "a#", emptied="a- / a+"), "flaky", {}),
    "its test fails anyway": (Script("a+ / a-", "a#", emptied="a-"), "flaky", {}),
}


@pytest.mark.parametrize(("script", "reason", "lists"), TABLE.values(), ids=TABLE)
def test_what_runs_prove(script, reason, lists):
    concluded, found = conclude(script)
    assert (concluded, {name: found.get(name) for name in lists}) == (reason, lists)
    assert bool({"fail_to_pass", "fail_when_emptied"} & found.keys()) == (reason == "proven")


def test_only_the_tests_whose_result_changed_are_repeated():
    script = Script("a+ b+", "a- b+")
    conclude(script)
    assert script.calls == [("candidate", []), ("base", []), ("base", ["a"]), ("candidate", []), ("broken", ["a"])]


def test_emptying_takes_the_largest_function_first_and_names_what_it_had_no_time_for():
    reason, lists = conclude(Script("a+", "a#", emptied="a-"), budget=2)
    assert (reason, lists["tested_functions"], lists["unchecked_functions"]) == ("proven", TOTAL, SMALL)
