"""Reads the data flags: which corpora there are, and what each language's role is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from umt_tf.config.codes import check_code, find_code, split_codes
from umt_tf.config.data import DataConfig
from umt_tf.config.languages import Languages
from umt_tf.errors import UserError


class FileSpec(NamedTuple):
    """One flag's value. `languages` is in the order written, which is a table's column order."""

    languages: tuple[str, ...]
    pattern: str
    spellings: tuple[str, ...] = ()  # of `languages` in the flag, which is what {lang} stands for

    @property
    def patterns(self) -> list[str]:
        """One for each side, or one for all."""
        codes = self.spellings or self.languages
        return list(dict.fromkeys(self.pattern.replace("{lang}", code) for code in codes))


@dataclass(frozen=True)
class CorpusSpec:
    """All files of one language or pair. A training pair has the pivot first."""

    languages: tuple[str, ...]
    files: tuple[FileSpec, ...]
    cap: int | None = None
    min_score: float | None = None
    is_mixed_in: bool = False  # from --target_pairs

    @property
    def name(self) -> str:
        return "-".join(self.languages)


@dataclass(frozen=True)
class DataSpec:
    languages: Languages
    corpora: tuple[CorpusSpec, ...]
    held_out: dict[str, tuple[CorpusSpec, ...]]  # "dev" and "test": one entry for each direction

    @property
    def patterns(self) -> list[str]:
        corpora = [*self.corpora, *self.held_out["dev"], *self.held_out["test"]]
        return [pattern for corpus in corpora for file in corpus.files for pattern in file.patterns]


def parse_data(config: DataConfig) -> DataSpec:
    """Raises a `UserError` for anything that can be seen to be wrong without opening a file."""
    mono = _group(_parse_files("--mono", config.mono, 1), lambda codes: [codes])
    pairs = _parse_files("--parallel", config.parallel, 2)
    named = {code for codes in [*mono, *(file.languages for file in pairs)] for code in codes}
    pivot = _own_spelling(check_code(config.pivot, "--pivot"), sorted(named))

    def pivot_first(codes: tuple[str, ...]) -> list[tuple[str, ...]]:
        return [tuple(sorted(codes, key=lambda code: code != pivot))]

    parallel = _group(pairs, pivot_first)
    target_pairs = _group(
        _files_of("--target_pairs", config.target_pairs, sorted(named)), pivot_first
    )
    groups = mono | parallel | target_pairs
    if not groups:
        raise UserError("There is no training text: give --mono and --parallel, or a --flagfile.")
    codes = (pivot, *sorted({code for group in groups for code in group} - {pivot}))
    if len({code.lower() for code in codes}) < len(codes):
        raise UserError(f"Two languages differ only in letter case: {', '.join(codes)}.")
    if not any(pivot in group for group in groups):
        raise UserError(f"There is no text in the pivot language, --pivot={pivot}.")
    targets = tuple(
        dict.fromkeys(_own_spelling(check_code(t, "--targets"), codes) for t in config.targets)
    )
    _check_targets(config, pivot, targets, list(mono), list(parallel))
    for pair in target_pairs:
        if pair[0] != pivot or pair[1] not in targets or pair in parallel:
            raise UserError(
                f"--target_pairs={'-'.join(pair)} must pair {pivot} with one of --targets that has "
                "no --parallel text."
            )

    caps = _parse_numbers("--cap", config.cap, int, groups, codes)
    min_scores = _parse_numbers(
        "--min_score", config.min_score, float, parallel | target_pairs, codes
    )
    if any(cap < 1 for cap in caps.values()):
        raise UserError("--cap needs at least one line.")
    corpora = tuple(
        CorpusSpec(
            group,
            tuple(groups[group]),
            caps.get(group),
            min_scores.get(group),
            group in target_pairs,
        )
        for group in sorted(groups, key=lambda group: (len(group), group))
    )
    held_out = {
        "dev": parse_directions("dev", config.dev, config.dev_one_way, codes),
        "test": parse_directions("test", config.test, config.test_one_way, codes),
    }
    related = _parse_related(config.related, targets, codes)
    return DataSpec(Languages(codes, targets, related), corpora, held_out)


def parse_directions(
    split: str, both_ways: Sequence[str], one_way: Sequence[str], codes: Sequence[str]
) -> tuple[CorpusSpec, ...]:
    groups = _group(_files_of(f"--{split}", both_ways, codes), lambda pair: [pair[::-1], pair])
    single = _group(_files_of(f"--{split}_one_way", one_way, codes), lambda pair: [pair])
    for direction, files in single.items():
        groups.setdefault(direction, []).extend(files)
    for direction in groups:
        _check_known(f"--{split}", direction, codes)
        if len(set(direction)) == 1:
            raise UserError(f"--{split} names {direction[0]} twice.")
    return tuple(CorpusSpec(direction, tuple(files)) for direction, files in groups.items())


def _files_of(flag: str, values: Sequence[str], codes: Sequence[str]) -> list[FileSpec]:
    """Files of two languages that the run already has, by its own spelling of their codes."""
    return [
        file._replace(languages=tuple(_own_spelling(code, codes) for code in file.languages))
        for file in _parse_files(flag, values, 2)
    ]


def _parse_files(flag: str, values: Sequence[str], sides: int) -> list[FileSpec]:
    files = []
    for value in values:
        name, colon, pattern = value.partition(":")
        written = split_codes(name, sides) or ()
        if not colon or len(set(written)) != sides:
            form = "LANG:PATH" if sides == 1 else "LANG-LANG:PATH"
            hint = " Write a code's own hyphen as _, as in pt_BR." * (name.count("-") >= sides)
            raise UserError(f"{flag}={value} does not have the form {form}.{hint}")
        codes = tuple(check_code(code, flag) for code in written)
        files.append(FileSpec(codes, pattern.strip(), written))
    return files


def _own_spelling(code: str, codes: Sequence[str]) -> str:
    """The run's spelling of `code`. An unknown code is left for its caller to refuse."""
    return code if code in codes else find_code(code, codes) or code


def _group(
    files: Iterable[FileSpec], keys: Callable[[tuple[str, ...]], list[tuple[str, ...]]]
) -> dict[tuple[str, ...], list[FileSpec]]:
    groups: dict[tuple[str, ...], list[FileSpec]] = {}
    for file in files:
        for key in keys(file.languages):
            if not file.pattern:
                groups.pop(key, None)
            elif file.pattern in (known.pattern for known in groups.get(key, [])):
                raise UserError(f"{file.pattern} is given twice for {'-'.join(file.languages)}.")
            else:
                groups.setdefault(key, []).append(file)
    return groups


def _check_targets(
    config: DataConfig,
    pivot: str,
    targets: Sequence[str],
    mono: Sequence[tuple[str, ...]],
    parallel: Sequence[tuple[str, ...]],
) -> None:
    if not targets:
        raise UserError("Name the languages to learn without parallel text: --targets=xx.")
    for target in targets:
        if target == pivot:
            raise UserError(f"--targets names the pivot, {target}.")
        if (target,) not in mono:
            raise UserError(f"--targets names {target}, which has no --mono={target}:PATH.")
    for pair in parallel:
        name = "-".join(pair)
        if set(pair) & set(targets) and not config.supervised_baseline:
            raise UserError(
                f"--parallel={name} is parallel text of a target language, so the run would not "
                "be unsupervised. Remove it, give a few pairs as --target_pairs, or ask for "
                "--supervised_baseline."
            )
        if pivot not in pair:
            raise UserError(f"--parallel={name} does not include the pivot, {pivot}.")


def _parse_related(
    values: Sequence[str], targets: Sequence[str], codes: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    related: dict[str, tuple[str, ...]] = {}
    for name, others in _still_set("--related", values):
        value, target = f"{name}:{others}", _own_spelling(name, codes)
        if target not in targets:
            raise UserError(f"--related={value} must be TARGET:AUX, for one of --targets.")
        auxiliaries = [_own_spelling(code.strip(), codes) for code in others.split(",")]
        _check_known("--related", auxiliaries, codes)
        if {target, codes[0]} & set(auxiliaries):
            raise UserError(f"--related={value} may list neither the pivot nor {target} itself.")
        related[target] = tuple(dict.fromkeys([*related.get(target, ()), *auxiliaries]))
    return related


def _parse_numbers[Number: (int, float)](
    flag: str,
    values: Sequence[str],
    kind: type[Number],
    groups: Iterable[tuple[str, ...]],
    codes: Sequence[str],
) -> dict[tuple[str, ...], Number]:
    by_order = {order: group for group in groups for order in (group, group[::-1])}
    numbers: dict[tuple[str, ...], Number] = {}
    for name, number in _still_set(flag, values):
        value = f"{name}:{number}"
        readings = (split_codes(name, count) or () for count in (2, 1))
        orders = (tuple(_own_spelling(code, codes) for code in reading) for reading in readings)
        group = next((by_order[order] for order in orders if order in by_order), None)
        if group is None:
            raise UserError(f"{flag}={value}: there is no corpus named '{name}'.")
        try:
            numbers[group] = kind(number)
        except ValueError:
            raise UserError(f"{flag}={value}: '{number}' is not a number.") from None
    return numbers


def _still_set(flag: str, values: Sequence[str]) -> list[tuple[str, str]]:
    """Each NAME:VALUE that no later NAME: takes back, as a variant of a recipe may."""
    pairs: list[tuple[str, str]] = []
    for text in values:
        name, colon, value = text.partition(":")
        if not colon:
            raise UserError(f"{flag}={text} does not have the form NAME:VALUE.")
        pairs = [*pairs, (name, value)] if value else [pair for pair in pairs if pair[0] != name]
    return pairs


def _check_known(flag: str, used: Iterable[str], codes: Sequence[str]) -> None:
    for code in used:
        if code not in codes:
            raise UserError(
                f"{flag} names '{code}', which has no training text. Known: {', '.join(codes)}."
            )
