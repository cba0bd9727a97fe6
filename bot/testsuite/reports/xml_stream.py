"""Parses an XML report piece by piece, building no tree."""

from collections.abc import Iterable
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from bot.contract.text import excerpt
from bot.testsuite.reports.junit import JUnit
from bot.testsuite.reports.model import MAX_DEPTH, MAX_PIECE_BYTES, MIB, Budget, ReportError, TestReport
from bot.testsuite.reports.trx import Trx

_DIALECTS: dict[str, type[JUnit | Trx]] = {"testsuites": JUnit, "testsuite": JUnit, "TestRun": Trx}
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
    def __init__(self, budget: Budget) -> None:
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


def read_xml(chunks: Iterable[bytes], budget: Budget) -> TestReport:
    target = _Target(budget)
    parser = DefusedXMLParser(target=target, forbid_dtd=True)
    # Expat calls the target itself, as the layer between them would double the time. The ban on a DOCTYPE stays.
    expat = parser.parser
    expat.ordered_attributes, expat.DefaultHandlerExpand = False, None
    expat.StartElementHandler, expat.EndElementHandler = target.start, target.end
    fed = 0
    try:
        for chunk in chunks:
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
