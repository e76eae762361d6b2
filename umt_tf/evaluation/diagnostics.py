"""The ways in which unsupervised translation fails while its loss looks fine."""

from collections.abc import Mapping, Sequence

import numpy as np

from umt_tf.text.overlap import is_copy, repeated_share, similarities

SAMPLE_LINES = 200  # enough for the measures that compare each line with every other
_FEWEST_LINES = 100  # with fewer, those measures are mostly noise
_EXCESS_REPETITION = 0.15  # the share of a line, beyond what its source repeats

# docs/scoring.md has the measurements behind these limits.
_WORRYING_RATES = {
    "copy_rate": (0.2, "copies its input"),
    "wrong_language_rate": (0.2, "is in another language"),
    "wrong_script_rate": (0.2, "is in another script"),
    "empty_rate": (0.2, "is empty"),
    "repetition_rate": (0.15, "repeats itself"),
}
_USUAL_LENGTH_RATIOS = (0.6, 1.6)
_LEAST_DEPENDENCE = 0.15
_LEAST_MATCH_RATE = 0.1


def rates(
    outputs: Sequence[str],
    sources: Sequence[str] | None,
    references: Sequence[str] | None,
    rivals: Sequence[str | None] | None,
) -> dict[str, float]:
    """`rivals` has, for each output, the wrong language that it is in or None."""
    count = max(len(outputs), 1)
    found = {"empty_rate": sum(not line.strip() for line in outputs) / count}
    if sources is not None:
        # A name is its own translation: where the reference copies, the output may.
        excused = map(is_copy, references or [""] * len(sources), sources, strict=True)
        copies = zip(map(is_copy, outputs, sources, strict=True), excused, strict=True)
        found["copy_rate"] = sum(copy and not excuse for copy, excuse in copies) / count
    if rivals is not None:
        found["wrong_language_rate"] = sum(map(bool, rivals)) / count
    if against := references or sources:
        name = "length_ratio" if references else "length_over_source"
        found[name] = sum(map(len, outputs)) / max(sum(map(len, against)), 1)
        found["repetition_rate"] = _repetition_rate(sample(outputs), sample(sources or against))
    if sources and len(outputs) >= _FEWEST_LINES:
        found["source_dependence"] = _dependence(sample(outputs), sample(sources))
    if references and len(outputs) >= _FEWEST_LINES:
        found["match_rate"] = _match_rate(sample(outputs), sample(references))
    return {name: round(value, 4) for name, value in found.items()}


def sample(lines: Sequence[str]) -> list[str]:
    """Evenly spaced, because files are often sorted by length or by subject."""
    return list(lines[:: max(len(lines) // SAMPLE_LINES, 1)][:SAMPLE_LINES])


def _repetition_rate(outputs: Sequence[str], originals: Sequence[str]) -> float:
    pairs = zip(map(repeated_share, outputs), map(repeated_share, originals), strict=True)
    return sum(ours - theirs >= _EXCESS_REPETITION for ours, theirs in pairs) / len(outputs)


def _dependence(outputs: Sequence[str], sources: Sequence[str]) -> float:
    """Sources that are alike have translations that are alike. This is the correlation (Mantel's).

    It compares no text across languages, so it needs neither references nor a dictionary.
    """
    each_pair = np.triu_indices(len(outputs), 1)
    ours, theirs = (similarities(lines)[each_pair] for lines in (outputs, sources))
    return float(np.corrcoef(ours, theirs)[0, 1]) if np.ptp(ours) and np.ptp(theirs) else 0.0


def _match_rate(outputs: Sequence[str], references: Sequence[str]) -> float:
    """The share of outputs that are nearer to their own reference than to any other."""
    nearest = similarities([*outputs, *references])[: len(outputs), len(outputs) :].argmax(axis=1)
    return sum(references[found] == references[row] for row, found in enumerate(nearest)) / len(
        outputs
    )


def alarms(found: Mapping[str, float]) -> dict[str, str]:
    """A sentence for each measure that shows a failure."""
    texts = {
        name: f"{found[name]:.0%} of the output {failure}."
        for name, (limit, failure) in _WORRYING_RATES.items()
        if found.get(name, 0) >= limit
    }
    shortest, longest = _USUAL_LENGTH_RATIOS
    if not shortest <= (ratio := found.get("length_ratio", 1)) <= longest:
        texts["length_ratio"] = f"The output is {ratio:.1f} times as long as the references."
    if (dependence := found.get("source_dependence", 1)) < _LEAST_DEPENDENCE:
        texts["source_dependence"] = (
            f"The output hardly depends on its source ({dependence:.2f}, where a translation "
            "has 0.3 or more), so it is invented, however fluent it is."
        )
    if (matched := found.get("match_rate", 1)) < _LEAST_MATCH_RATE:
        texts["match_rate"] = (
            f"Next to nothing is learnt: only {matched:.0%} of the output is nearer to its own "
            "reference than to another line's."
        )
    return texts


def warnings(found: Mapping[str, float]) -> list[str]:
    return list(alarms(found).values())
