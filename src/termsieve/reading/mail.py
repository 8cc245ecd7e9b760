"""Mail: mbox files and single messages, with a row for each message."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parseaddr, parsedate_to_datetime
from typing import Any

from termsieve.reading import limits
from termsieve.reading.files import File, blamed_on, too_long
from termsieve.reading.table import Columns, Log, Table, in_blocks
from termsieve.support.arrow import strings
from termsieve.text.cleaning import clean
from termsieve.text.inputs import COLUMN_SEPARATOR
from termsieve.text.settings import Preparation

MAIL_COLUMNS = ["text", "date", "sender"]
MAIL_SUFFIXES = ".eml", ".mbox"

_ENVELOPE = re.compile(rb"From \S.* \d\d?:\d\d\b.*\d{4}")  # the line before each message of an mbox
# Headers that only delivery adds. Posts that merely start with `From:` stay as they are.
_START = re.compile(_ENVELOPE.pattern + rb".*\n[\w-]+:|(?i:Return-Path|Received|Delivered-To): ")


def is_mail(file: File) -> bool:
    """Return whether a file is an mbox or a message."""
    return file.suffix in MAIL_SUFFIXES or _START.match(file.start(512)) is not None


class MailTable(Table):
    """An mbox file, or one message. Only its name or another file can give it labels."""

    text_column = 0
    holds_labels = False

    def __init__(self, file: File) -> None:
        super().__init__(file.name, MAIL_COLUMNS)
        self.file = file

    def _batches(self, wanted: Sequence[int], log: Log) -> Iterator[Columns]:
        return in_blocks(messages(self.file), wanted)


def messages(file: File) -> Iterator[list[bytes]]:
    """Yield the cells of each message. The module mailbox cannot read a compressed stream."""
    data = bytearray()
    done = 0
    with blamed_on(file.name, RecursionError), file.open() as stream:
        for line in iter(lambda: stream.readline(limits.BLOCK_BYTES), b""):
            if not (_ENVELOPE.match(line[:300]) and file.suffix != ".eml"):
                data += line[1:] if line.startswith(b">From ") else line
            elif data:
                file.check_expansion(done := done + len(data))
                yield _cells(data)
                data.clear()
            if len(data) > limits.MAX_ROW_BYTES:
                raise too_long(file.name)
        yield from [_cells(data)] if data else []


def _cells(data: bytearray) -> list[bytes]:
    message = message_from_bytes(data.removeprefix("\ufeff".encode()))
    date = ""
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(_header(message, "date")).isoformat()
    text = COLUMN_SEPARATOR.join([_header(message, "subject"), _body(message).strip()])
    sender = parseaddr(_header(message, "from")[:500])[1].lower()
    return [cell.encode(errors="replace") for cell in (text, date, sender)]


def _header(message: Message, name: str) -> str:
    parts: list[tuple[Any, str | None]] = [(str(message.get(name, "")), None)]
    with suppress(HeaderParseError):
        parts = decode_header(message.get(name, ""))
    pieces = (part if isinstance(part, str) else _decoded(part, code) for part, code in parts)
    return " ".join("".join(pieces).split())


def _body(part: Message) -> str:
    """Return a part's text without attachments. Of alternatives, plain text comes before HTML."""
    if part.get_content_disposition() == "attachment" or part.get_filename():
        return ""
    if isinstance(inner := part.get_payload(), list):
        parts = [each for each in inner if isinstance(each, Message)]
        if part.get_content_subtype() != "alternative":
            return "\n".join(filter(None, map(_body, parts)))
        parts.sort(key=lambda each: each.get_content_type() != "text/plain")
        return next(filter(str.strip, map(_body, parts)), "")
    data = part.get_payload(decode=True)
    if part.get_content_maintype() not in ("text", "multipart") or not isinstance(data, bytes):
        return ""
    text = _decoded(data, part.get_content_charset()).replace("\r\n", "\n")
    if part.get_content_subtype() == "html":
        return str(clean(strings([text]), Preparation(strip_markup=True))[0].as_py())
    return text


def _decoded(data: bytes, charset: str | None) -> str:
    """Decode a part. Mail often names no charset, an unknown one, or ASCII for what is not."""
    for name in charset or "ascii", "utf-8":
        with suppress(LookupError, ValueError):
            return data.decode(name).encode().decode()  # which fails on half a surrogate pair
    with suppress(LookupError, ValueError):  # a stray byte in a known charset
        return data.decode((charset or "").replace("us-ascii", ""), "replace").encode().decode()
    return data.decode("cp1252", "replace")
