"""Measures how much of a line survives translation, with and without --whole_lines.

    python benchmarks/fidelity.py MODEL es en test/en-es.es test/en-es.en

Each case rewrites a test set's lines in a way that should not change how well they are translated.
"""

import argparse
import functools
import itertools
import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import sacrebleu
from tabulate import tabulate

import umt_tf

Translate = Callable[[Sequence[str]], list[str]]
Edit = Callable[[str, str], tuple[str, str, list[str]] | None]  # a pair, and the items put into it

NAMES = ["{name}", "%s", "%(user)s", "{{ user }}", "${who}", "@ana_p", "ana@example.org"]
NAMES += ["https://example.org/a?b=1", "`main.py`"]
NUMBER_WORDS = (
    r"\d+|two|three|four|five|seven|ten|thirty|dos|tres|cuatro|cinco|siete|diez|treinta"
    "|dois|duas|três|quatro|sete|dez|trinta|दो|तीन|चार|पाँच|सात|दस|तीस"
)
NUMBERS = ["365", "1250", "83", "12,500.75", "२०४८", "٧٤", "%d", "{count}"]
TAGS = [("<b>", "</b>"), ("<em>", "</em>"), ('<a href="/x"><i>', "</i></a>"), ("[", "](a.html)")]
EMOJI = ["☕", "👍🏽", "👩‍👩‍👧", "🇳🇵", "1️⃣"]


def bleu(outputs: Sequence[str], references: Sequence[str], lowercase: bool = False) -> float:
    return sacrebleu.corpus_bleu(outputs, [references], lowercase=lowercase, force=True).score


def in_threes(lines: Sequence[str]) -> list[str]:
    return [" ".join(lines[start : start + 3]) for start in range(0, len(lines) - 2, 3)]


def edits(choose: random.Random) -> dict[str, Edit]:
    def replacing(words: str, items: Sequence[str]) -> Edit:
        """Where each side has just one of `words`, an item takes its place."""
        pattern = re.compile(rf"(?<![^\s¿¡])(?:{words})(?![^\s.,?!'])")

        def edit(source: str, reference: str) -> tuple[str, str, list[str]] | None:
            if len(pattern.findall(source)) == len(pattern.findall(reference)) == 1:
                item = choose.choice(items)
                return pattern.sub(item, source), pattern.sub(item, reference), [item]
            return None

        return edit

    def marking(marks: Sequence[tuple[str, str]]) -> Edit:
        def edit(source: str, reference: str) -> tuple[str, str, list[str]] | None:
            word = choose.choice(list(re.finditer(r"(?:[^\s.,;:!?¿¡।\"]|[.,:](?=\d))+", source)))
            before, after = choose.choice(marks)
            marked = source[: word.start()] + before + word[0] + after + source[word.end() :]
            return marked, reference, [mark for mark in (before, after.strip()) if mark]

        return edit

    return {
        "numbers": replacing(NUMBER_WORDS, NUMBERS),
        "placeholders and addresses": replacing("Tom|Mary|John|Sami|David|दाऊद", NAMES),
        "tags": marking(TAGS),
        "emoji": marking([("", f" {emoji}") for emoji in EMOJI]),
    }


def measure(translate: Translate, sources: list[str], references: list[str]) -> dict[str, str]:
    plain = translate(sources)

    def against(score: float, ordinary: float) -> str:
        return f"{score:.1f} of {ordinary:.1f} ({score / ordinary:.0%})"

    joined = in_threes(references)
    capitals = translate([line.upper() for line in sources])
    rows = {
        "ordinary lines": f"{bleu(plain, references):.2f}",
        "three to a line": against(
            bleu(translate(in_threes(sources)), joined), bleu(in_threes(plain), joined)
        ),
        "capitals": against(bleu(capitals, references, True), bleu(plain, references, True)),
    }
    for name, edit in edits(random.Random(1)).items():
        edited = list(map(edit, sources, references, strict=True))
        if not (cases := list(filter(None, edited))):
            continue
        outputs = translate([source for source, _, _ in cases])
        kept, bare, wanted = 0, [], []
        for output, (_, reference, items) in zip(outputs, cases, strict=True):
            kept += all(output.count(item) == 1 for item in items)
            for item in items:  # one token for each name or number, and none for a mark
                stand_in = "X" if item in reference else ""
                output, reference = output.replace(item, stand_in), reference.replace(item, "X")
            bare.append(output)
            wanted.append(reference)
        before = (list(itertools.compress(lines, edited)) for lines in (plain, references))
        rows[name] = f"{kept}/{len(cases)} kept, {against(bleu(bare, wanted), bleu(*before))}"
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "target", "sources", "references"):
        parser.add_argument(name)
    given = parser.parse_args()
    translator = umt_tf.Translator.load(given.model)
    sides = [
        Path(path).read_text("utf-8").splitlines() for path in (given.sources, given.references)
    ]
    translate = functools.partial(translator.translate, source=given.source, target=given.target)
    default, whole = (
        measure(functools.partial(translate, whole_lines=flag), *sides) for flag in (False, True)
    )
    table = [[name, default[name], whole[name]] for name in default]
    print(tabulate(table, ["BLEU", "Default", "--whole_lines"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
