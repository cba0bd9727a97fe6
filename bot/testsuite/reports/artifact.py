"""Reads the files of an Actions artifact from its bytes. Nothing is written to disk."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from bot.contract.text import excerpt
from bot.testsuite.reports.model import MIB, ReadingBudget, ReportError, TestReport
from bot.testsuite.reports.reader import read_report

MAX_ARTIFACT_BYTES = 64 * MIB
MAX_FILES = 10_000
REPORT_SUFFIXES = (".xml", ".trx", ".json", ".jsonl", ".ndjson", ".tap")
_DIRECTORY_ENTRY = b"PK\x01\x02"


def is_zip(data: bytes) -> bool:
    """An artifact uploaded with `archive: false` is one bare file."""
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def read_artifact(data: bytes) -> dict[str, TestReport]:
    """Each report, by its path in the zip. Other files are passed over; one broken report fails them all."""
    _check_size(data)
    if not is_zip(data):
        return {"": read_report(BytesIO(data))}
    reports, budget = {}, ReadingBudget()
    with _opened(data) as archive:
        files = [file for file in archive.infolist() if file.filename.lower().endswith(REPORT_SUFFIXES)]
        ReadingBudget().spend_bytes(sum(file.file_size for file in files))
        for file in files:
            try:
                with archive.open(_checked(file)) as stream:
                    reports[file.filename] = read_report(stream, file.file_size, budget)
            except ReportError as error:
                if error.kind != "not_a_report":
                    raise ReportError(error.kind, f"In {excerpt(file.filename, 200)}: {error}") from None
    if not reports:
        raise ReportError("missing", "The artifact holds no JUnit XML, TRX or output of go test -json.")
    return reports


def read_file(data: bytes, name: str, limit: int) -> bytes:
    """One file of at most `limit` bytes."""
    _check_size(data)
    if is_zip(data):
        with _opened(data) as archive:
            if name not in archive.namelist():
                raise ReportError("missing", f"The artifact holds no {name}.")
            with archive.open(_checked(archive.getinfo(name))) as stream:
                data = stream.read(limit + 1)
    if len(data) > limit:
        raise ReportError("too_large", f"{name} is larger than {limit:,} bytes.")
    return data


def _check_size(data: bytes) -> None:
    if len(data) > MAX_ARTIFACT_BYTES:
        raise ReportError("too_large", f"The artifact is larger than {MAX_ARTIFACT_BYTES // MIB} MiB.")


@contextmanager
def _opened(data: bytes) -> Iterator[ZipFile]:
    # Counted before the directory is parsed, which is the slow part. The count that a zip states may be false.
    if data.count(_DIRECTORY_ENTRY) > MAX_FILES:
        raise ReportError("too_large", f"The artifact holds more than {MAX_FILES:,} files.")
    try:
        with ZipFile(BytesIO(data)) as archive:
            # Which of the two is read would depend on the reader.
            if len(set(archive.namelist())) < len(archive.namelist()):
                raise ReportError("unsafe", "The zip holds two files of one name.")
            yield archive
    except (BadZipFile, EOFError, zlib.error, ValueError, NotImplementedError, OverflowError):
        raise ReportError("truncated", "The zip is cut short or damaged.") from None


def _checked(file: ZipInfo) -> ZipInfo:
    # Python puts no bound on what one block of bzip2 or LZMA inflates to.
    if file.flag_bits & 1 or file.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ReportError("unsafe", "The file is encrypted, or compressed by a method other than deflate.")
    return file
