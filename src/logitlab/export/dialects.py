"""Each database's way to write an operation. sqlglot translates what it can."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property

import sqlglot
from sqlglot import exp
from sqlglot.generator import Generator

from logitlab.errors import UserError, suggestion

_SPACES = r"[\s\xA0]+"
_DAYS = "CAST(FLOOR((arg0) / 86400) AS INT)"
# In DuckDB's SQL, with arg0, arg1 and arg2 for the arguments.
COMMON = {
    "power": "POWER(arg0, arg1)",
    "exp": "EXP(arg0)",
    "ln": "LN(arg0)",
    "sqrt": "SQRT(arg0)",
    "sin": "SIN(arg0)",
    "cos": "COS(arg0)",
    "absolute": "ABS(arg0)",
    "floor": "FLOOR(arg0)",
    "sign": "CAST(SIGN(arg0) AS DOUBLE)",
    "coalesce": "COALESCE(arg0, arg1)",
    "nullif": "NULLIF(arg0, arg1)",
    "lower": "LOWER(arg0)",
    "upper": "UPPER(arg0)",
    "trim": "TRIM(arg0)",
    "length": "CAST(LENGTH(arg0) AS DOUBLE)",
    "substring": "SUBSTRING(arg0, arg1, arg2)",
    "right": "RIGHT(arg0, arg1)",
    "replace": "REPLACE(arg0, arg1, arg2)",
    "position": "CAST(STRPOS(arg0, arg1) AS DOUBLE)",
    "whole": "CAST(arg0 AS INT)",
    "double": "CAST(arg0 AS DOUBLE)",
    # NaN is more than any number in most databases, and less than none in BigQuery.
    "finite": "CASE WHEN ABS(arg0) <= 1.7976931348623157e308 THEN arg0 END",
    "number_cell": "NULLIF(CAST(arg0 AS DOUBLE), CAST('NaN' AS DOUBLE))",
    "text_cell": "CAST(arg0 AS TEXT)",
    "stripped": f"REGEXP_REPLACE(arg0, '^{_SPACES}|{_SPACES}$', '', 'g')",
    "tidied": f"TRIM(REGEXP_REPLACE(arg0, '{_SPACES}', ' ', 'g'))",
    "unpadded": "CASE WHEN STRPOS(arg0, '.') > 0 THEN RTRIM(RTRIM(arg0, '0'), '.') ELSE arg0 END",
}


def _calendar(template: str) -> dict[str, str]:
    """The year, the month and the day, of seconds since 1970. PART stands for each."""
    return {part: re.sub(r"\bPART\b", part.upper(), template) for part in ("year", "month", "day")}


def _sqlite_cell(is_valid: str, value: str, needed: str) -> str:
    """SQLite would read `$5` as 0, or as NULL. A bad JSON path is its one way to stop with a
    message. Its own import of a CSV file leaves the usual marks for a gap as text."""
    refusal = f"JSON_EXTRACT('0', 'Not {needed}: ' || arg0)"
    is_filled = "TRIM(arg0) NOT IN ('', '?', 'NA', 'NaN')"
    return f"CASE WHEN {is_valid} THEN {value} WHEN {is_filled} THEN {refusal} END"


def _sqlite_seconds(text: str, needed: str) -> str:
    """Its functions drop fractions of a second, and would move a zoned time to UTC."""
    whole = f"STRFTIME('%s', SUBSTR({text}, 1, 19))"
    fraction = f"CAST('0' || SUBSTR({text}, 20) AS REAL)"
    return _sqlite_cell(
        f"{text} LIKE '____-%' AND {whole} NOTNULL", f"{whole} + {fraction}", needed
    )


@dataclass(frozen=True, eq=False)
class Dialect:
    """A database. `name` is sqlglot's for it."""

    name: str
    # In its own SQL: what sqlglot does not translate, or not to the same values.
    templates: dict[str, str] = field(default_factory=dict)
    # Ends a step. Without it, the database would paste each step's text into all that use it.
    fence: str = ""
    most_columns: int | None = None
    ignores_case: bool = True  # in quoted names
    longest_name: int | None = None  # in bytes, where it cuts a longer one short
    remarks: tuple[str, ...] = ()  # on what would puzzle a reader

    @cached_property
    def _generator(self) -> Generator:
        writer = sqlglot.Dialect.get_or_raise(self.name)
        return writer.generator(unsupported_level=sqlglot.ErrorLevel.IGNORE)

    def written(self, tree: exp.Expr) -> str:
        return self._generator.generate(tree, copy=False)

    def quoted(self, name: str) -> str:
        return self.written(exp.to_identifier(_without_nul(name), quoted=True))

    def string(self, text: str) -> str:
        return self.written(exp.Literal.string(_without_nul(text)))

    def applied(self, op: str, args: list[str]) -> str:
        return re.sub(r"arg(\d)", lambda match: args[int(match[1])], _template(self, op))


@cache
def _template(dialect: Dialect, op: str) -> str:
    return dialect.templates.get(op) or dialect.written(sqlglot.parse_one(COMMON[op], "duckdb"))


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise UserError(f"{text[:60]!r} has a NUL character, which SQL cannot hold.")
    return text


_LOG10 = {"log10": "LOG10(arg0)"}
DIALECTS = [
    Dialect(
        "duckdb",
        {
            "date_cell": "EPOCH(CAST(arg0 AS TIMESTAMP))",
            "time_cell": "EPOCH(CAST(arg0 AS TIME))",
            **_calendar(f"CAST(PART(DATE '1970-01-01' + {_DAYS}) AS DOUBLE)"),
            **_LOG10,
        },
    ),
    Dialect(
        "sqlite",
        {
            "number_cell": _sqlite_cell(
                "CAST(arg0 AS NUMERIC) = arg0", "CAST(arg0 AS REAL)", "a number"
            ),
            "date_cell": _sqlite_seconds("arg0", "an ISO date"),
            "time_cell": _sqlite_seconds("'1970-01-01 ' || arg0", "a time like 14:05"),
            **{
                part: f"CAST(STRFTIME('%{code}', FLOOR(arg0), 'unixepoch') AS REAL)"
                for part, code in (("year", "Y"), ("month", "m"), ("day", "d"))
            },
            "stripped": "TRIM(arg0, CHAR(9, 10, 13, 32, 160))",
            # Each space gets a mark, and only the last of a run keeps both.
            "tidied": "TRIM("
            + "REPLACE(" * 7
            + "arg0, CHAR(9), ' '), CHAR(10), ' '), CHAR(13), ' '), "
            "CHAR(160), ' '), ' ', CHAR(32, 1)), CHAR(1, 32), ''), CHAR(1), ''))",
            "right": "SUBSTR(arg0, -arg1)",
            "log10": "ROUND(LOG10(arg0), 14)",  # older versions have less than 3 for 1000
        },
        fence="LIMIT -1 OFFSET 0",
        most_columns=2000,
        remarks=("JSON_EXTRACT only serves to stop the query at a value that cannot be read.",),
    ),
    Dialect(
        "postgres",
        {
            "date_cell": "DATE_PART('epoch', CAST(arg0 AS TIMESTAMP))",
            "time_cell": "DATE_PART('epoch', CAST(arg0 AS TIME))",
            **_calendar(f"DATE_PART('PART', DATE '1970-01-01' + {_DAYS})"),
            "flushed": "((arg0) + arg1 - arg1)",
            **_LOG10,
        },
        fence="OFFSET 0",
        most_columns=1664,
        ignores_case=False,
        longest_name=63,
        remarks=("A tiny number is added and taken away again where a product could underflow.",),
    ),
    Dialect(
        "bigquery",
        {
            "number_cell": "IF(IS_NAN(CAST(arg0 AS FLOAT64)), NULL, CAST(arg0 AS FLOAT64))",
            "date_cell": "(UNIX_MICROS(CAST(arg0 AS TIMESTAMP)) / 1e6)",
            "time_cell": "(TIME_DIFF(CAST(arg0 AS TIME), TIME '00:00:00', MICROSECOND) / 1e6)",
            **_calendar("EXTRACT(PART FROM TIMESTAMP_SECONDS(CAST(FLOOR(arg0) AS INT64)))"),
            **_LOG10,
        },
    ),
    Dialect(
        "snowflake",
        {
            "date_cell": (
                "(DATE_PART(EPOCH_MICROSECOND, CAST(arg0 AS TIMESTAMP_NTZ))::DOUBLE / 1e6)"
            ),
            "time_cell": (
                "(DATEDIFF(MICROSECOND, '00:00:00'::TIME, CAST(arg0 AS TIME))::DOUBLE / 1e6)"
            ),
            **_calendar(f"PART(DATEADD(day, {_DAYS}, '1970-01-01'::DATE))::DOUBLE"),
            "stripped": r"TRIM(arg0, ' \t\n\r\u00a0')",
            "tidied": r"TRIM(REGEXP_REPLACE(arg0, '[ \t\n\r\u00a0]+', ' '))",
            "log10": "LOG(10, arg0)",
        },
        ignores_case=False,
    ),
    Dialect(
        "spark",
        {
            "date_cell": "(TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', "
            "CAST(arg0 AS TIMESTAMP_NTZ)) / 1e6)",
            "time_cell": "(TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', "
            "CAST(CONCAT('1970-01-01 ', arg0) AS TIMESTAMP_NTZ)) / 1e6)",
            **_calendar(f"CAST(PART(DATE_ADD(DATE '1970-01-01', {_DAYS})) AS DOUBLE)"),
            "floor": "CAST(FLOOR(arg0) AS DOUBLE)",
            **_LOG10,
        },
    ),
]


def dialect_named(name: str) -> Dialect:
    by_name = {dialect.name: dialect for dialect in DIALECTS}
    if not (dialect := by_name.get(name.lower().replace("postgresql", "postgres"))):
        raise UserError(f"There is no dialect {name!r}. {suggestion(name, by_name)}")
    return dialect
