"""Seeded random expressions, each also as DuckDB must be asked for the same answer.

The two differ only where DuckDB stops or gives an infinity, and logitlab gives NULL.
"""

import random
import re

import numpy as np
import pandas as pd

COLUMNS = {"N": ["x", "y", '"whole n"'], "T": ["s", "t"], "D": ["d", "e"], "B": ["flag"]}
CONSTANTS = {
    "N": ["0", "1", "2", "3", "-1", "0.5", "-2.25", "10", "1e2"],
    "T": ["'a'", "'Ab'", "'it''s'", "' b'", "'\\'", "'--'"],
    "D": ["timestamp '2020-02-29 06:00:00'", "timestamp '1969-12-31'"],
    "B": ["true", "false"],
}
# N is a number, T text, D a date and B a truth. After » comes DuckDB's form, if it differs.
FORMS = {
    "N": """N + N; N - N; N * N; - N; N / N » {0} / nullif({1}, 0); N % 4; abs(N); sign(N)::double;
        floor(N); ceil(N); trunc(N); round(N); round(N, 1); round(N, -1); trunc(N, 1); power(N, 2);
        N ^ 3; sqrt(N) » sqrt(if({0} >= 0, {0}, NULL)); ln(N) » ln(if({0} > 0, {0}, NULL));
        log10(N) » log10(if({0} > 0, {0}, NULL)); log2(N) » log2(if({0} > 0, {0}, NULL));
        log(3, N) » log(3, if({0} > 0, {0}, NULL)); sin(N); cos(N); exp(least(N, 3));
        power(N, -0.5) » case when {0} > 0 then power({0}, -0.5) end; N * pi();
        least(N, N); greatest(N, N, N); coalesce(N, N); nullif(N, N); ifnull(N, NULL);
        case when B then N end; case when B then N when B then N else N end; if(B, N, N);
        case T when 'a' then N when 'Ab' then 2 else N end; cast(B as int); length(T);
        year(D); quarter(D); month(D); day(D); hour(D); minute(D); dayofweek(D); isodow(D);
        extract(dow from D); date_part('month', D); D - D » (epoch({0}) - epoch({1})) / 86400;
        date_diff('year', D, D); date_diff('month', D, D); date_diff('day', D, D);
        date_diff('hour', D, D); dayofyear(D); epoch(D); strpos(T, 'b');
        cast(floor(N) as bigint)""",
    "T": """lower(T); upper(T); trim(T); T || T; concat(T, T); left(T, 2); right(T, 1);
        substring(T, 2); substr(T, 2, 1); replace(T, 'a', T); coalesce(T, T); nullif(T, T);
        case when B then T else T end; split_part(T, 'a', 1); split_part(T || T, 'b', 2);
        split_part(T, 'a ', 2); split_part(concat(T, T, T), 'b', 3)""",
    "D": """coalesce(D, D); least(D, D); greatest(D, D); case when B then D end; nullif(D, D);
        D + interval 36 hour; D - interval 7 day; cast(D as date) » {0}::date::timestamp;
        D + 2 » {0} + interval 2 day; date_trunc('year', D); date_trunc('month', D);
        date_trunc('week', D); date_trunc('day', D)""",
    "B": """N < N; N <= N; N > N; N >= N; N = N; N <> N; T = T; T != T; D < D; D >= '2020-01-01';
        B and B; B or B; not B; B = B; B is true; B is not false; N is null; T is not null;
        D is null; N between N and N; N not between -1 and 1; N in (0, 1, -1); T in ('a', 'Ab');
        T not in ('b'); T like 'a%'; T not like '%b'; T ilike '%A%'; contains(T, 'b');
        starts_with(T, 'A'); ends_with(T, 'b'); coalesce(B, B); N is distinct from N""",
}


def table(seed, rows=40):
    """Numbers in quarters, so that sums are exact and ties are common."""
    generator = np.random.default_rng(seed)
    words = ["a", "Ab", "b", "a b", "it's", "cab", "\\", "B"]
    frame = pd.DataFrame(
        {
            "x": generator.integers(-12, 13, rows) / 4,
            "y": generator.integers(-400, 400, rows) / 4,
            "whole n": pd.array(generator.integers(-3, 8, rows), "Int64"),
            "s": generator.choice(words, rows),
            "t": generator.choice(words, rows),
            "d": pd.to_datetime(generator.integers(-(10**8), 2 * 10**9, rows), unit="s"),
            "e": pd.to_datetime(generator.integers(18_200, 18_400, rows), unit="D"),
            "flag": pd.array(generator.random(rows) < 0.5, "boolean"),
        }
    )
    return frame.mask(generator.random(frame.shape) < 0.1)


def expressions(seed, count, depth=3):
    """Pairs of logitlab's text and DuckDB's. Each uses a column."""
    chance, pairs = random.Random(seed), []
    names = [name for names in COLUMNS.values() for name in names]
    while len(pairs) < count:
        ours, theirs = _expression(chance, chance.choice("NNNTDBB"), depth)
        if any(f"({name})" in ours for name in names):
            pairs.append((ours, theirs))
    return pairs


def _expression(chance, kind, depth):
    if depth == 0 or chance.random() < 0.1:
        text = chance.choice((COLUMNS if chance.random() < 0.75 else CONSTANTS)[kind])
        return f"({text})", f"({text})"
    form, _, theirs = chance.choice(FORMS[kind].split(";")).strip().partition(" » ")
    pieces = re.split(r"\b([NTDB])\b", form)
    operands = [_expression(chance, kind, depth - 1) for kind in pieces[1::2]]
    floats = [
        f"{text}::double" if kind == "N" else text
        for kind, (_, text) in zip(pieces[1::2], operands, strict=True)
    ]
    form = "{}".join(pieces[::2])
    return (
        f"({form.format(*(text for text, _ in operands))})",
        f"({(theirs or form).format(*floats)})",
    )
