import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "benchmarks/negations.py"


def test_negations_are_counted_as_kept_or_invented():
    pairs = {
        "He did not go.": "He didn\u2019t go.",
        "Never again.": "Once again.",
        "No one knows.": "Nobody knows.",
        "Tie another knot.": "Note the north.",
        "She can come.": "She cannot come.",
    }
    counts = runpy.run_path(str(SCRIPT))["count_negations"]([*pairs], [*pairs.values()])
    assert str(counts) == "kept 67% of 3, invented in 50% of 2"
