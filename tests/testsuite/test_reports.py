"""Reading test reports, and artifacts of them."""

import json
import random
import zipfile
from dataclasses import astuple
from io import BytesIO
from pathlib import Path

import pytest

from bot.cli.lint import lint
from bot.testsuite.reports import artifact, model
from bot.testsuite.reports.artifact import read_artifact
from bot.testsuite.reports.failures import read_failure
from bot.testsuite.reports.model import MIB, ReportError, totals
from bot.testsuite.reports.reader import read_report
from tests.commands import call

SAMPLES = Path(__file__).parent / "reports"
PASSING = b'<testsuite><testcase classname="c" name="n"/></testsuite>'
TRX = b"""\xef\xbb\xbf<?xml version="1.0" encoding="utf-8"?>
<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
<UnitTestResult testId="1" testName="Shop.CartTests.Adds" outcome="Passed"/>
<UnitTestResult testId="2" testName="Rounds" outcome="Failed"><InnerResults>
  <UnitTestResult testId="2" testName="Rounds (1)" outcome="Failed">
    <Output><ErrorInfo><Message>Assert.Equal() Failure</Message></ErrorInfo></Output></UnitTestResult>
  <UnitTestResult testId="2" testName="Rounds (2)" outcome="NotExecuted"/>
</InnerResults></UnitTestResult>
<UnitTestResult testId="3" testName="Hangs" outcome="Timeout"/></Results>
<TestDefinitions><UnitTest id="1"><TestMethod className="Shop.CartTests" name="Adds"/></UnitTest>
<UnitTest id="2"><TestMethod className="Shop.PriceTests, Shop, Version=1.0" name="Rounds"/></UnitTest></TestDefinitions>
<ResultSummary outcome="Failed"><Counters total="9" notExecuted="0"/></ResultSummary></TestRun>"""


def sample(name):
    return (SAMPLES / name).read_bytes()


def cases(data):
    return read_report(BytesIO(data)).cases


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def events(*rows):
    keys = ("Action", "Test", "Output")
    return "".join(json.dumps({"Package": "p", **dict(zip(keys, row, strict=False))}) + "\n" for row in rows).encode()


def refusal(data):
    with pytest.raises(ReportError) as refused:
        read_artifact(data)
    return refused.value.kind


@pytest.mark.parametrize(
    ("name", "counts", "unloaded", "a_pass"),
    [
        ("go.json", (2, 3, 1), {"example.com/shop/broken"}, "example.com/shop/cart::TestTable/a_b"),
        ("gotestsum.xml", (2, 3, 1), {"example.com/shop/broken::TestMain"}, "example.com/shop/cart::TestTable/a_b"),
        ("jest.xml", (7, 1, 2), set(), "top"),
        ("jest-options.xml", (7, 3, 2), {"j/broken.test.js"}, "j/cart.test.js::cart inner deep"),
        ("nextest.xml", (2, 1, 0), set(), "shop::tests::pass"),
        ("node20.xml", (6, 2, 2), {"/home/ci/shop/js/n/broken.test.mjs"}, "cart > inner::deep"),
        ("node24.xml", (6, 2, 2), {"n/broken.test.mjs"}, "cart > inner::deep"),
        ("pytest.xml", (7, 3, 2), set(), "tests.unit.test_cart.TestCart::test_in_class"),
        ("pytest-collect-error.xml", (0, 1, 0), {"tests.unit.test_broken"}, None),
        ("pytest-deselect-xunit1.xml", (1, 0, 0), set(), "tests.unit.test_cart::test_pass"),
        ("vitest.xml", (6, 2, 2), {"v/broken.test.mjs"}, "v/cart.test.mjs::cart > inner > deep"),
    ],
)
def test_real_runners_reports_are_read(name, counts, unloaded, a_pass):
    read = cases(sample(name))
    assert astuple(totals(read)) == counts
    assert {case.id for case in read if case.failure == "load"} == unloaded
    assert a_pass is None or a_pass in [case.id for case in read if case.outcome == "passed"]


def test_a_pass_on_retry_is_marked():
    assert [case.name for case in cases(sample("nextest.xml")) if case.retried and not case.failure] == ["tests::flaky"]


def test_trx_counts_rows_and_finds_classes():
    assert [(case.id, case.outcome) for case in cases(TRX)] == [
        ("Shop.CartTests::Adds", "passed"),
        ("Shop.PriceTests::Rounds (1)", "failed"),
        ("Shop.PriceTests::Rounds (2)", "skipped"),
        ("Hangs", "failed"),
    ]


def test_a_go_test_that_never_ended_failed_and_a_benchmark_did_not():
    hung = events(("run", "TestA"), ("output", "TestA", "panic: test timed out"), ("fail",))
    assert [(case.id, case.failure) for case in cases(b"go: downloading x\n" + hung)] == [("p::TestA", "error")]
    assert cases(events(("run", "BenchmarkA"), ("pass",))) == ()


@pytest.mark.parametrize(
    ("type_name", "message", "kind"),
    [
        ("", "assert 'ImportError' in out", "assertion"),
        ("", "Failed: DID NOT RAISE <class 'ImportError'>", "assertion"),
        ("org.opentest4j.AssertionFailedError", "expected: <1>", "assertion"),
        ("", "Error: expect(received).toBe(expected)", "assertion"),
        ("", "ZeroDivisionError: division by zero", "error"),
        ("TypeError", "items.map is not a function", "error"),
        ("", "ImportError: cannot import name 'total' from 'cart'", "load"),
        ("", "AttributeError: module 'cart' has no attribute 'total'", "load"),
        ("", "TypeError: (0 , _cart.total) is not a function", "load"),
        ("java.lang.NoClassDefFoundError", "shop/Cart", "load"),
    ],
)
def test_failures_are_told_apart(type_name, message, kind):
    assert read_failure(type_name, message, "import ImportError")[0] == kind


@pytest.mark.parametrize("name", ["vitest.xml", "go.json"])
def test_a_byte_order_mark_and_crlf_change_nothing(name):
    assert cases(b"\xef\xbb\xbf" + sample(name).replace(b"\n", b"\r\n")) == cases(sample(name))


def test_long_names_are_cut_and_stay_different():
    names = "".join(f'<testcase name="{"x" * 5000}{end}"/>' for end in "ab")
    first, second = cases(f"<testsuite>{names}</testsuite>".encode())
    assert first.id != second.id and len(first.id) == model.MAX_NAME


BAD = {
    "empty": (b"", "truncated"),
    "cut XML": (PASSING[:-5], "truncated"),
    "cut event": (events(("run", "TestA"))[:-9], "truncated"),
    "no end of package": (events(("run", "TestA"), ("pass", "TestA")), "truncated"),
    "cut zip": (zipped({"a.xml": PASSING})[:-30], "truncated"),
    "one cut report of two": (zipped({"a.xml": PASSING, "b.xml": PASSING[:-5]}), "truncated"),
    "entities": (b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "unsafe"),
    "deep": (b"<testsuite>" * 200, "unsafe"),
    "many names": (b"<testsuite>" + b"".join(b"<a%d/>" % n for n in range(11_000)), "unsafe"),
    "bzip2": (zipped({"a.xml": PASSING}, zipfile.ZIP_BZIP2), "unsafe"),
    "long tag": (b'<testsuite name="' + b"x" * 5 * MIB, "too_large"),
    "long line": (b'{"Action":"output","Output":"' + b"x" * 5 * MIB, "too_large"),
    "mismatched": (b"<testsuite></testcase>", "unparsable"),
    "encoding": (b'<?xml version="1.0" encoding="nope"?><testsuite/>', "unparsable"),
    "wrong event": (b'{"Action": 1}', "unparsable"),
    "coverage": (b"<coverage/>", "not_a_report"),
    "other JSON": (b'{\n"a": 1}', "not_a_report"),
    "no reports": (zipped({"coverage.xml": "<coverage/>"}), "missing"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_is_refused_by_kind(name):
    data, kind = BAD[name]
    assert refusal(data) == kind


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (model, "MAX_REPORT_BYTES", 2 * len(PASSING)),
        (model, "MAX_CASES", 2),
        (model, "MAX_PIECES", 4),
        (artifact, "MAX_FILES", 2),
        (artifact, "MAX_ARTIFACT_BYTES", 400),
    ],
)
def test_limits_hold_across_an_artifacts_files(module, limit, value, monkeypatch):
    monkeypatch.setattr(module, limit, value)
    assert len(read_artifact(zipped({"a.xml": PASSING, "b.xml": PASSING}))) == 2
    assert refusal(zipped({"a.xml": PASSING, "b.xml": PASSING, "c.xml": PASSING})) == "too_large"


def test_an_artifacts_other_files_are_passed_over():
    files = {"a/junit.xml": PASSING, "b.trx": TRX, "coverage.xml": "<coverage/>", "a.json": "[]", "a.html": "<"}
    assert {name: report.format for name, report in read_artifact(zipped(files)).items()} == {
        "a/junit.xml": "junit",
        "b.trx": "trx",
    }


def test_damage_gives_a_reading_or_a_report_error():
    chance, refused = random.Random(1), 0
    for whole in (TRX, sample("go.json"), sample("node24.xml"), zipped({"a.xml": sample("pytest.xml")})):
        for _ in range(200):
            data = bytearray(whole)
            for _ in range(3):
                data[chance.randrange(len(data))] = chance.randrange(256)
            try:
                read_artifact(bytes(data))
            except ReportError:
                refused += 1
    assert 0 < refused < 800


def test_lint_shows_the_reading(tmp_path):
    (tmp_path / "results.zip").write_bytes(zipped({"a.xml": sample("pytest.xml"), "b.json": sample("go.json")}))
    result = call(lint, tmp_path / "results.zip", "--json")
    assert (result.exit_code, json.loads(result.stdout)["tests"]) == (0, {"passed": 9, "failed": 6, "skipped": 3})
    assert "example.com/shop/broken (could not import or compile)" in call(lint, SAMPLES / "go.json").stdout


def test_lint_says_why_a_report_cannot_be_read(tmp_path):
    (tmp_path / "report.xml").write_bytes(PASSING[:-5])
    result = call(lint, tmp_path / "report.xml", "--json")
    reading = json.loads(result.stdout)
    assert (result.exit_code, reading["tests"]) == (1, None) and "ends early" in reading["problems"][0]["message"]
