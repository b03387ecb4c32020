"""What SQL and Python write alike: operators, brackets and comments."""

from typing import NamedTuple

# How tightly an operator holds its operands. It is the same in both languages.
CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, WHOLE = range(9)
OPERATORS = {
    "add": ("+", SUM),
    "subtract": ("-", SUM),
    "multiply": ("*", PRODUCT),
    "divide": ("/", PRODUCT),
    "less": ("<", COMPARISON),
    "at_most": ("<=", COMPARISON),
    "greater": (">", COMPARISON),
    "at_least": (">=", COMPARISON),
}
WIDTH = 80


class Code(NamedTuple):
    """An expression's text, and how tightly its outermost operator binds."""

    text: str
    binding: int = WHOLE

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def infix(symbol: str, binding: int, left: Code, right: Code) -> Code:
    """`a + (b + c)` keeps its brackets, since floats round differently without them."""
    first = left.within(binding + (binding == COMPARISON))
    return Code(f"{first} {symbol} {right.within(binding + 1)}", binding)


def numeral(text: str) -> Code:
    return Code(text, SIGN if text.startswith("-") else WHOLE)


def comment(mark: str, text: str) -> str:
    """One line, whatever the text holds. In Spark, a final backslash would join the next."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[:300])
    return f"{mark} {line}".rstrip("\\ ")
