"""The ways in which unsupervised translation fails while its loss looks fine."""

from collections.abc import Mapping, Sequence

import regex

_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}]--\p{Han}]+", regex.VERSION1)
_COPIED_SHARE = 0.8
_WORRYING_RATE = 0.2
_USUAL_LENGTH_RATIOS = (0.6, 1.6)
_FAILURES = {
    "copy_rate": "copies its input",
    "wrong_language_rate": "is in another language",
    "wrong_script_rate": "is in another script",
    "empty_rate": "is empty",
}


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
        excused = map(is_copy, references or [""] * len(sources), sources)
        copies = zip(map(is_copy, outputs, sources), excused, strict=True)
        found["copy_rate"] = sum(copy and not excuse for copy, excuse in copies) / count
    if rivals is not None:
        found["wrong_language_rate"] = sum(map(bool, rivals)) / count
    if against := references or sources:
        name = "length_ratio" if references else "length_over_source"
        found[name] = sum(map(len, outputs)) / max(sum(map(len, against)), 1)
    return {name: round(value, 4) for name, value in found.items()}


def is_copy(output: str, source: str) -> bool:
    """Whether nearly all of the output's words are the source's."""
    words, known = _WORD.findall(output.lower()), set(_WORD.findall(source.lower()))
    return bool(words) and sum(word in known for word in words) >= _COPIED_SHARE * len(words)


def warnings(found: Mapping[str, float]) -> list[str]:
    texts = [
        f"{found[name]:.0%} of the output {failure}."
        for name, failure in _FAILURES.items()
        if found.get(name, 0) >= _WORRYING_RATE
    ]
    shortest, longest = _USUAL_LENGTH_RATIOS
    if not shortest <= (ratio := found.get("length_ratio", 1)) <= longest:
        texts.append(f"The output is {ratio:.1f} times as long as the references.")
    return texts
