import pytest

from logitlab.scaffold.editing import with_value


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a:\n  b: 1 # why\n  c: 2\n", "a:\n  b: {x: [y]} # why\n  c: 2\n"),
        ("a:\n  b:\n  c: 2\n", "a:\n  b: {x: [y]}\n  c: 2\n"),
        ("a:\n  b:\n  - 1\n  - 2\n# next\nc: 2\n", "a:\n  b: {x: [y]}\n# next\nc: 2\n"),
        (
            "a:\n    c: 2 # why\n\n# next\nd: 1",
            "a:\n    c: 2 # why\n    b: {x: [y]}\n\n# next\nd: 1",
        ),
        ("a:\n  c: |\n    é\n    f\nd: 1\n", "a:\n  c: |\n    é\n    f\n  b: {x: [y]}\nd: 1\n"),
        ("d: &d 1\na:\n  c: *d\n", "d: &d 1\na:\n  c: *d\n  b: {x: [y]}\n"),
        ("a: {c: 2} # why\n", "a: {c: 2, b: {x: [y]}} # why\n"),
        ("a:\nd: 1\n", "a: {b: {x: [y]}}\nd: 1\n"),
        ("d: 1", "d: 1\n\na:\n  b: {x: [y]}\n"),
    ],
)
def test_only_the_one_value_changes(before, after):
    assert with_value(before, "a.b", {"x": ["y"]}) == after
