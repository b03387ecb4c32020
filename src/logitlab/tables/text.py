"""Delimited text: chardet finds the encoding, CleverCSV the separator, and Arrow the cells."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv
from clevercsv.detect import Detector

from logitlab.errors import UserError
from logitlab.settings import Data
from logitlab.tables.cells import among, text
from logitlab.tables.grid import Grid
from logitlab.tables.layout import HEAD_ROWS, find_layout

CHUNK_BYTES = 2**22
# Of a larger file, the rest is parsed anew on each pass, so that memory stays bounded.
KEPT_BYTES = 2**28
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "|": "|", "space": " "}
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n|$)")


@dataclass(frozen=True)
class TextChunk:
    """A stretch of whole lines."""

    name: str
    source: Path | bytes
    span: tuple[int, int]
    encoding: str
    first_line: int
    separator: str = ","
    width: int = 0
    skipped: int = 0  # lines, up to and including the header

    def utf8(self) -> bytes:
        with _opened(self.source) as file:
            file.seek(self.span[0])
            data = file.read(self.span[1] - self.span[0])
        try:
            if not (self.encoding == "utf-8" and data.isascii()):
                data = data.decode(self.encoding).removeprefix("\ufeff").encode()
        except UnicodeDecodeError as error:
            line = self.first_line + data.count(b"\n", 0, error.start)
            raise UserError(
                f"{self.name}, line {line}: not {self.encoding} text. Set data.encoding."
            ) from None
        if (at := data.find(b"\0")) >= 0:
            line = self.first_line + data.count(b"\n", 0, at)
            raise UserError(
                f"{self.name}, line {line}: a NUL byte. The file is damaged, or needs "
                "data.encoding."
            )
        if self.skipped:
            data = data[list(islice(LINE.finditer(data), self.skipped))[-1].end() :]
        return data

    def _regular(self, data: bytes) -> bytes:
        """Without the padding that Arrow would take for cells, or that would hide a quote."""
        mark = self.separator.encode()
        if mark == b" ":
            return re.sub(rb'("[^"]*")|(?<![^\r\n])[ \t]+|[ \t]+(?=[ \r\n]|$)', rb"\1", data)
        if b'"' in data and (b' "' in data or b'" ' in data):
            edge = rb"[\r\n" + re.escape(mark) + rb"]"
            field = rb"(?:^|(?<=" + edge + rb')) *("(?:[^"]|"")*") *(?=' + edge + rb"|$)"
            return re.sub(field, rb"\1", data)
        return data

    def records(self, data: bytes, strict: bool = False) -> Iterator[tuple[int, int, list[str]]]:
        """The first and last line of each row that is not empty, and its cells. This is slow."""
        lines = io.StringIO(self._regular(data).decode(), newline="")
        reader = csv.reader(lines, delimiter=self.separator, strict=strict)
        before, line = self.first_line + self.skipped - 1, 0
        csv.field_size_limit(2**31 - 1)
        try:
            for row in reader:
                if any(cell.strip() for cell in row):
                    yield before + line + 1, before + reader.line_num, row
                line = reader.line_num
        except csv.Error:
            raise UserError(
                f"{self.name}, line {before + line + 1}: a quote opens in this row and is not "
                'closed at the end of its cell. Close it, or write a quote within a cell as "".'
            ) from None

    def read(self) -> Iterator[list[pa.Array]]:
        data = self.utf8()
        if not data or data.isspace():
            return
        names = [str(index) for index in range(self.width)]
        bare = ' \t"' + self.separator
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(self._regular(data) + b"\n"),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(data) + 2
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: "error" if row.text.strip(bare) else "skip",
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid as error:
            self._check(data)
            raise UserError(f"{self.name} cannot be read as a table: {error}") from None
        # Arrow lets an open quote swallow the rows below it.
        if b'"' in data and (data.count(b'"') % 2 or len(table) <= data.rstrip().count(b"\n")):
            self._check(data)
        columns = [column.combine_chunks() for column in table.columns]
        empty = np.arange(len(table))
        for column in columns:
            if not len(empty := empty[among(text(column.take(empty)), [""])]):
                break
        kept = np.delete(np.arange(len(table)), empty)
        yield [column.take(kept) for column in columns] if len(empty) else columns

    def _check(self, data: bytes) -> None:
        for line, _, row in self.records(data, strict=True):
            if len(row) != self.width:
                raise UserError(
                    f"{self.name}, line {line}: {len(row)} cell{'s' * (len(row) > 1)} where the "
                    f"table has {self.width}, so column {min(len(row), self.width) + 1} is "
                    f"{'missing' if len(row) < self.width else 'one too many'}. Mend or remove "
                    f"the line, or set data.separator if {self.separator!r} is not it."
                )

    def where(self, row: int) -> str:
        return f"line {next(islice(self.records(self.utf8()), row, None))[0]}"


def read_text(
    path: Path, data: Data, wanted: Collection[str], most_bytes: int | None, likely: str | None
) -> Grid:
    """`most_bytes` is what memory may hold. Without it, the file is only ever read in chunks.
    `likely` is the code page of the file that a model was trained on."""
    chunks, reading = _decodable(path, data.encoding, likely, most_bytes)
    opening = chunks[0].utf8()
    lines = [line[0] for line in islice(LINE.finditer(opening), HEAD_ROWS)]
    # Fewer lines of a very wide table tell as much.
    within = int(np.searchsorted(np.cumsum(list(map(len, lines))), 100_000))
    head, tasted = b"".join(lines[: max(within, 12)]), b"".join(lines[: within + 2])
    separator = SEPARATORS.get(data.separator or "", data.separator) or _separator(tasted.decode())
    records = list(replace(chunks[0], separator=separator).records(head))
    if any(last > first for first, last, _ in records):
        records = list(
            islice(replace(chunks[0], separator=separator).records(opening, True), HEAD_ROWS)
        )
    layout = find_layout(path.name, [row for _, _, row in records], wanted, data.header)
    chunks = [replace(chunk, separator=separator, width=layout.width) for chunk in chunks]
    chunks[0] = replace(chunks[0], skipped=records[layout.start - 1][1] if layout.start else 0)
    word = next(word for word, mark in SEPARATORS.items() if mark == separator)
    reading += [f"{word}-separated", *layout.reading]
    worth_keeping = sum(chunk.span[1] <= KEPT_BYTES for chunk in chunks)
    legacy = None if chunks[0].encoding.startswith("utf") else chunks[0].encoding
    return Grid(
        path.name, layout.header, chunks, reading, separator == ";", worth_keeping, encoding=legacy
    )


def _separator(head: str) -> str:
    dialect = (
        Detector().detect(head, delimiters=list(SEPARATORS.values())) if head.strip() else None
    )
    return (dialect and dialect.delimiter) or ","


def _decodable(
    path: Path, encoding: str | None, likely: str | None, most_bytes: int | None
) -> tuple[list[TextChunk], list[str]]:
    """Chunks, held in memory if the file cannot be cut at any line; and how it is read."""
    zipped = path.suffix.lower() == ".gz"
    if zipped and most_bytes is None:
        raise _uncuttable(path)
    source = _unzipped(path, most_bytes or 0) if zipped else path
    chunks, evidence = _chunks(path.name, source)
    encoding = (
        encoding
        or chardet.detect(
            evidence,
            max_bytes=len(evidence) + 1,
            prefer_superset=True,
            include_encodings=[likely, *UNICODE] if likely else None,
            no_match_encoding=likely or "cp1252",
        )["encoding"]
    )
    if encoding is None:
        raise UserError(
            f"{path.name} is a binary file, and no table. Give delimited text, .gz, .xlsx, .xls, "
            ".ods or .parquet, named by its kind."
        )
    try:
        encoding = codecs.lookup(encoding).name
        is_plain = encoding == "cp1252" and evidence.isascii()
        reading = ["gzip"] * zipped + ["plain text" if is_plain else f"{encoding.upper()} text"]
        if not encoding.startswith(("utf-16", "utf-32")):
            return [
                replace(chunk, encoding="utf-8" if is_plain else encoding) for chunk in chunks
            ], reading
        if most_bytes is None:
            raise _uncuttable(path)
        with _opened(source) as file:
            return _chunks(path.name, file.read().decode(encoding).encode())[0], reading
    except (LookupError, UnicodeDecodeError) as error:
        raise UserError(f"{path.name} cannot be decoded ({error}). Set data.encoding.") from None


def _unzipped(path: Path, most_bytes: int) -> bytes:
    try:
        with gzip.open(path) as file:
            raw = file.read(most_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path.name} is not a whole gzip file: {error}.") from None
    if len(raw) > most_bytes:
        raise too_large(path.name, most_bytes)
    return raw


def _uncuttable(path: Path) -> UserError:
    return UserError(
        f"engine.kind=dask cannot cut gzip or UTF-16 into partitions. Save {path.name} as "
        "UTF-8 text or as Parquet."
    )


def too_large(name: str, most_bytes: int) -> UserError:
    return UserError(
        f"{name} holds more than {most_bytes:,} bytes, the limit for a table in memory. "
        "Set engine.kind=dask, or raise engine.max_cells."
    )


def _opened(source: Path | bytes) -> io.BufferedIOBase:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def _chunks(name: str, source: Path | bytes) -> tuple[list[TextChunk], bytes]:
    """Also the bytes that tell the encoding: the first chunk, and later ones that are not ASCII."""
    chunks: list[TextChunk] = []
    start, line, evidence = 0, 1, b""
    with _opened(source) as file:
        # Each chunk costs something for each column, so a wide table gets fewer.
        lines = file.read(100_000).count(b"\n")
        size = CHUNK_BYTES * int(np.clip(100 // (lines + 1), 1, 16))
        file.seek(0)
        while (data := file.read(size) + file.readline()) or not chunks:
            quoted = b'"' in data and data.count(b'"') % 2
            # Never cut within a quoted cell. A lone quote (5" disk) must not join all the rest.
            rest = []
            while quoted and file.tell() - start < 1.2 * size and (more := file.readline()):
                rest.append(more)
                quoted = (quoted + more.count(b'"')) % 2
            data += b"".join(rest)
            if not chunks or (len(evidence) < 4 * CHUNK_BYTES and not data.isascii()):
                evidence += data
            chunks.append(TextChunk(name, source, (start, file.tell()), "utf-8", line))
            start, line = (
                file.tell(),
                line + int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10)),
            )
    return chunks, evidence
