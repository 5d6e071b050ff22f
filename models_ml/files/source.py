"""A file being read: its name for messages, its bytes, its text, and what becomes of a bad row."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

from models_ml.errors import InputError
from models_ml.files import limits

SAMPLE_BYTES = 1024**2
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Refusal(NamedTuple):
    row: int
    cause: str
    content: str = ""


@dataclass
class Source:
    """`name` is what messages call the file. Without `on_refusal`, the first bad row raises InputError."""

    path: Path
    name: str
    on_refusal: Callable[[Refusal], None] | None = None
    member: str | None = None
    first_refusal: Refusal | None = field(default=None, init=False)
    share_read: float = field(default=0.0, init=False)

    @classmethod
    def of(cls, file: "Source | Path | str") -> "Source":
        return file if isinstance(file, Source) else cls(Path(file), str(file))

    def __str__(self) -> str:
        return self.name

    def error(self, cause: str, row: int | None = None) -> InputError:
        return InputError(f"{self.name}: {cause}" if row is None else f"{self.name}, row {row}: {cause}")

    def refuse(self, row: int, cause: str, content: str = "") -> None:
        if self.on_refusal is None:
            raise self.error(cause, row)
        refusal = Refusal(row, cause, content)
        self.first_refusal = self.first_refusal or refusal
        self.on_refusal(refusal)

    def quietly(self) -> "Source":
        """The same file for a look ahead, which passes over bad rows."""
        return Source(self.path, self.name, lambda refusal: None, self.member)

    def check_size(self) -> None:
        if not self.path.is_file():
            raise self.error("this is not a file." if self.path.exists() else "there is no such file.")
        if self.path.stat().st_size > limits.FILE_BYTES:
            raise self.error(f"the file is over the limit of {limits.in_words(limits.FILE_BYTES)}. Split it.")

    @cached_property
    def is_gzip(self) -> bool:
        self.check_size()
        with self.path.open("rb") as file:
            return self.member is None and file.read(2) == b"\x1f\x8b"

    def zip_members(self) -> list[zipfile.ZipInfo]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                members = archive.infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise self.error(f"the compressed file is damaged or cut short ({error}).") from error
        if any(member.flag_bits & 1 for member in members):
            raise self.error("the zip is protected by a password. Unpack it first.")
        limit = limits.unpacked_limit(self.path.stat().st_size)
        if sum(member.file_size for member in members) > limit:
            raise self.error(f"it unpacks to over {limits.in_words(limit)}, the limit for a file of its size.")
        return members

    def inside(self, member: str) -> "Source":
        """One file of this zip."""

        def refuse(refusal: Refusal) -> None:
            self.refuse(refusal.row, f"in {member}, {refusal.cause}", refusal.content)

        return Source(self.path, f"{self.name} ({member})", refuse, member)

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        """The content, unpacked."""
        self.check_size()
        try:
            with self.path.open("rb") as file, self._unpack(file) as content:
                yield io.BufferedReader(_Metered(self, file, content), 1024**2)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError) as error:
            raise self.error(f"the compressed file is damaged or cut short ({error}).") from error

    def _unpack(self, file: IO[bytes]) -> Any:
        if self.member is not None:
            return zipfile.ZipFile(file).open(self.member)
        return gzip.GzipFile(fileobj=file) if self.is_gzip else file

    @cached_property
    def sample(self) -> bytes:
        """The start of the content, ending on a whole character."""
        with self.open_bytes() as content:
            head = content.read(SAMPLE_BYTES)
        if len(head) < SAMPLE_BYTES:
            return head
        end = max(head.rfind(b"\n"), head.rfind(b" "), head.rfind(b","))
        return head[: end + end % 2] if end > 0 else head

    @cached_property
    def encoding(self) -> str:
        from charset_normalizer import from_bytes

        # The last three settings turn off the scoring of style, which takes odd but valid UTF-8 for Windows-1252.
        best = from_bytes(self.sample, cp_isolation=ENCODINGS, threshold=1e9, steps=1, chunk_size=1).best()
        if best is None:
            raise self.error("this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
        return "utf_8_sig" if best.encoding == "utf_8" else best.encoding

    @cached_property
    def sample_text(self) -> str:
        return self.sample.decode(self.encoding, errors="replace")

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Bytes that do not decode arrive as lone surrogates, so that the row that holds them can be named."""
        try:
            with self.open_bytes() as content:
                yield io.TextIOWrapper(content, self.encoding, errors="surrogateescape", newline="")
        except UnicodeError as error:
            raise self.error(f"the text is damaged ({error}). Save it as UTF-8.") from error


class _Metered(io.RawIOBase):
    """Reports progress through the file, and stops content that unpacks past the limit."""

    def __init__(self, source: Source, file: IO[bytes], content: Any) -> None:
        self.source, self.file, self.content = source, file, content
        self.size = max(source.path.stat().st_size, 1)
        self.delivered = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.content.readinto(buffer)
        self.delivered += count
        self.source.share_read = self.file.tell() / self.size
        if self.delivered > (limit := limits.unpacked_limit(self.size)):
            raise self.source.error(
                f"it unpacks to over {limits.in_words(limit)}, the limit for a file of its size. Unpack it first."
            )
        return count
