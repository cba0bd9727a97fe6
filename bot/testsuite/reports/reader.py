"""Reads one test report, in whichever format it is."""

import re
from collections.abc import Iterator
from io import SEEK_END
from itertools import chain
from typing import IO

from bot.contract.regex import regex
from bot.testsuite.reports.go import read_go
from bot.testsuite.reports.model import ReadingBudget, ReportError, TestReport
from bot.testsuite.reports.xml_stream import read_xml

_CHUNK_BYTES = 1 << 18
# Byte order marks and space, in UTF-8 or UTF-16.
_LEAD = rb"[\xef\xbb\xbf\xff\xfe\0\s]*"
_XML = regex(_LEAD + rb"<")
_REPORT = regex(_LEAD + rb'(?:<\?xml|<testsuite|<TestRun|(?:go: .*\n)*\{.{0,500}"Action": ?")')
_XML_START = _LEAD + rb"(?:<[?!][^>]*>\s*)*"
# Reports that are not read. In an artifact they must not be passed over as coverage is, since they may hold a failure.
_UNSUPPORTED = {
    "NUnit's own XML": regex(_XML_START + rb"<test-(?:run|results)\b"),
    "xUnit.net's own XML": regex(_XML_START + rb"<assemblies\b"),
    "CTRF": regex(_LEAD + rb'\{.{0,500}(?:"reportFormat":\s*"CTRF"|"results":\s*\{\s*"tool")', re.DOTALL),
    "TAP": regex(_LEAD + rb"(?:TAP version \d|1\.\.\d+\r?\n(?:not )?ok )"),
}


def looks_like_report(start: bytes) -> bool:
    """From a file's first bytes, for a caller that also takes other kinds of file."""
    return any(form.match(start) for form in (_REPORT, *_UNSUPPORTED.values()))


def read_report(stream: IO[bytes], size: int | None = None, budget: ReadingBudget | None = None) -> TestReport:
    """Raises `ReportError`. A stream too large for the budget is refused unread. Give `size` where seeking is slow."""
    budget = budget or ReadingBudget()
    if size is None:
        size = stream.seek(0, SEEK_END)
        stream.seek(0)
    budget.spend_bytes(size)
    chunks = _chunks(stream, size)
    first = next(chunks, b"")
    if not first:
        raise ReportError("truncated", "The file is empty.")
    if name := next((name for name, form in _UNSUPPORTED.items() if form.match(first[:4096])), None):
        raise ReportError("unsupported", f"This is {name}, which is not read. Have the runner write JUnit XML or TRX.")
    return (read_xml if _XML.match(first) else read_go)(chain([first], chunks), budget)


def _chunks(stream: IO[bytes], size: int) -> Iterator[bytes]:
    while chunk := stream.read(min(size, _CHUNK_BYTES)):
        size -= len(chunk)
        yield chunk
