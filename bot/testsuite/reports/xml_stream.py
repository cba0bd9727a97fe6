"""Parses an XML report piece by piece, building no tree."""

from collections.abc import Iterable, Iterator
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from bot.contract.regex import regex
from bot.contract.text import excerpt
from bot.testsuite.reports.junit import JUnit
from bot.testsuite.reports.model import MAX_DEPTH, MAX_PIECE_BYTES, MIB, ReadingBudget, ReportError, TestReport
from bot.testsuite.reports.trx import Trx

_DIALECTS: dict[str, type[JUnit | Trx]] = {"testsuites": JUnit, "testsuite": JUnit, "TestRun": Trx}
# XML forbids control characters, even as references, but runners copy colour codes into their reports.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_COLOUR_OR_CONTROL = regex(
    rb"\x1b\[[\d;]{0,20}m|&#(?:0?27|x0{0,2}1[bB]);\[[\d;]{0,20}m"
    rb"|&#(?:0?[0-8]|1[124-9]|2\d|3[01]|x0{0,3}[0-8bcefBCEF]|x0{0,2}1[\da-fA-F]);"
)
_LONGEST_CODE = 32
_MAX_NAMES = 10_000
_ENDS_EARLY = {
    errors.codes[message]
    for message in (
        errors.XML_ERROR_NO_ELEMENTS,
        errors.XML_ERROR_UNCLOSED_TOKEN,
        errors.XML_ERROR_PARTIAL_CHAR,
        errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


class _Target:
    def __init__(self, budget: ReadingBudget) -> None:
        self._budget = budget
        self._depth = 0
        self._names: set[str] = set()
        self.dialect: JUnit | Trx

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._budget.spend_piece()
        # The parser remembers every name that it meets.
        self._names.add(tag)
        self._names.update(attributes)
        tag = tag.rpartition("}")[2]
        if not self._depth:
            if tag not in _DIALECTS:
                raise ReportError("not_a_report", f"This XML is not JUnit or TRX: its root is {excerpt(tag)}.")
            self.dialect = _DIALECTS[tag](self._budget)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ReportError("unsafe", f"The XML is nested more than {MAX_DEPTH} deep.")
        if len(self._names) > _MAX_NAMES:
            raise ReportError("unsafe", f"The XML has more than {_MAX_NAMES:,} kinds of element and attribute.")
        self.dialect.start(tag, attributes)

    def data(self, text: str) -> None:
        self.dialect.data(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        self.dialect.end(tag.rpartition("}")[2])

    def comment(self, _text: str) -> None:
        self._budget.spend_piece()

    def pi(self, _target: str, _text: str) -> None:
        self._budget.spend_piece()


def _without_controls(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest, is_utf16 = b"", None
    for chunk in chunks:
        is_utf16 = b"\0" in chunk[:4] if is_utf16 is None else is_utf16
        text = rest + chunk
        # The last code may go on in the next chunk.
        last = -1 if is_utf16 else max(text.rfind(mark, -_LONGEST_CODE) for mark in (b"\x1b", b"&"))
        text, rest = (text, b"") if last < 0 else (text[:last], text[last:])
        yield text if is_utf16 else _cleaned(text)
    yield _cleaned(rest)


def _cleaned(text: bytes) -> bytes:
    has_codes = b"\x1b" in text or b"&#" in text
    return (_COLOUR_OR_CONTROL.sub(b"", text) if has_codes else text).translate(None, _CONTROLS)


def read_xml(chunks: Iterable[bytes], budget: ReadingBudget) -> TestReport:
    target = _Target(budget)
    parser = DefusedXMLParser(target=target, forbid_dtd=True)
    # Expat calls the target itself, as the layer between them would double the time. The ban on a DOCTYPE stays.
    expat = parser.parser
    expat.ordered_attributes, expat.DefaultHandlerExpand = False, None
    expat.StartElementHandler, expat.EndElementHandler = target.start, target.end
    fed = 0
    try:
        for chunk in _without_controls(chunks):
            parser.feed(chunk)
            fed += len(chunk)
            # Expat scans an unfinished tag again with each chunk.
            if fed - expat.CurrentByteIndex > MAX_PIECE_BYTES:
                raise ReportError("too_large", f"One XML tag is longer than {MAX_PIECE_BYTES // MIB} MiB.")
        parser.close()
    except DefusedXmlException:
        raise ReportError("unsafe", "The XML has a DOCTYPE, which can expand without limit. Remove it.") from None
    except ParseError as error:
        if error.code in _ENDS_EARLY:
            raise ReportError("truncated", "The XML ends early. The run that wrote it may have been stopped.") from None
        raise ReportError("unparsable", f"The XML cannot be parsed: {error}.") from None
    except (LookupError, ValueError):
        raise ReportError("unparsable", "The XML's encoding is not supported. Write it as UTF-8.") from None
    return target.dialect.report()
