"""The one place that says which language a code means.

Codes are read as BCP 47 tags, so `zh`, `cmn` and `zho_Hans` are all Chinese. A code that no
standard has is a language of its own. langcodes is imported late, to keep it out of `--help`.
"""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from umt_tf.errors import UserError

_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,31}")
_NOT_A_CODE = 10  # on the scale of `_strangeness`


class Tag(NamedTuple):
    """What a code says. The parts that it leaves open are empty."""

    language: str  # the shortest standard code
    script: str = ""
    region: str = ""
    rest: str = ""  # a dialect, or any suffix of the user's own

    def allows(self, other: Tag) -> bool:
        """Whether the two never contradict each other."""
        return all(a == b or not (a and b) for a, b in zip(self, other, strict=True))


def check_code(code: str, flag: str) -> str:
    """`code` as a run spells it: with `_` for `-`, which joins the languages of a pair."""
    if not _CODE.fullmatch(code):
        raise UserError(
            f"{flag}: '{code}' is not a language code. Use letters, digits, - and _, as in pt-BR."
        )
    return code.replace("-", "_")


@functools.lru_cache(maxsize=4096)
def parse_code(code: str) -> Tag:
    import langcodes

    first, *subtags = re.split("[-_]", code.strip().lower())
    if not is_standard(first):
        return Tag("_".join([first, *subtags]))
    base = langcodes.Language.get(first).prefer_macrolanguage()
    script, region, rest = base.script or "", base.territory or "", []
    for subtag in subtags:
        if len(subtag) == 4 and subtag.isalpha() and langcodes.tag_is_valid(f"und-{subtag}"):
            script = subtag.title()
        elif re.fullmatch(r"[a-z]{2}|\d{3}", subtag) and langcodes.tag_is_valid(f"und-{subtag}"):
            region = subtag.upper()
        else:
            rest.append(subtag)
    if base.language == "zh" and region and not script:  # zh-TW is how most write zh-Hant
        script = langcodes.Language.make("zh", territory=region).maximize().script or ""
    return Tag(base.language or first, script, region, "_".join(rest))


@functools.lru_cache(maxsize=4096)
def language_of(code: str) -> str:
    """`zh` for `ZH-CN`, `cmn` or `zho_Hans`. This is the code that libraries know it by."""
    # Most codes are already that, and then nothing need be imported.
    return code if re.fullmatch("[a-z]{2}", code) else parse_code(code).language


def usual_variety(code: str) -> Tag:
    """`code` with its likeliest script and region: `zh-Hans-CN` for `zh`."""
    import langcodes

    tag = parse_code(code)
    if not is_standard(tag.language):
        return tag
    full = langcodes.Language.make(tag.language, script=tag.script or None).maximize()
    return tag._replace(script=full.script or "", region=tag.region or full.territory or "")


def is_same_language(first: str, second: str) -> bool:
    """True of `es` and `spa`, but not of `pt` and `pt_BR`, which a run may keep apart."""
    one, other = (parse_code(c)._replace(script=usual_variety(c).script) for c in (first, second))
    return one == other


def script_of(code: str) -> str:
    """The ISO 15924 script that `code` names, or that its language is all but always written in."""
    import langcodes

    tag = parse_code(code)
    if tag.script or tag.rest or not is_standard(tag.language):
        return tag.script
    return langcodes.Language.make(tag.language).assume_script().script or ""


@functools.lru_cache(maxsize=4096)
def is_standard(code: str) -> bool:
    """Whether `code` is an ISO 639 code, with nothing after it."""
    import langcodes

    return bool(re.fullmatch("[A-Za-z]{2,3}", code)) and langcodes.tag_is_valid(code)


def best_matches(code: str, candidates: Sequence[str]) -> list[int]:
    """The places of the candidates that come closest to `code`.

    The same spelling wins over the same meaning (`por` for `pt`), and that over a code that may
    mean the same (`pt-BR` for `pt`, but not for `pt-PT`).
    """
    spelling = code.lower().replace("-", "_")
    if same := [i for i, c in enumerate(candidates) if c.lower().replace("-", "_") == spelling]:
        return same
    if not _CODE.fullmatch(code):
        return []
    tag = parse_code(code)
    tags = {i: parse_code(c) for i, c in enumerate(candidates) if _CODE.fullmatch(c)}
    return [i for i, other in tags.items() if other == tag] or [
        i for i, other in tags.items() if tag.allows(other)
    ]


def find_code(code: str, known: Sequence[str]) -> str | None:
    """The one of `known` that `code` means."""
    matches = [known[place] for place in best_matches(code, known)]
    if len(matches) > 1:
        raise UserError(f"'{code}' could mean {' or '.join(matches)}. Say which.")
    return matches[0] if matches else None


def split_codes(name: str, count: int) -> tuple[str, ...] | None:
    """The one or two codes in `name`, as written: `en` and `pt-BR` for `en-pt-BR`."""
    parts = name.split("-")
    if len(parts) <= count:
        return tuple(parts) if len(parts) == count else None
    cuts = [[parts[:at], parts[at:]] for at in range(1, len(parts))] if count == 2 else [[parts]]
    scored = sorted((sum(map(_strangeness, cut)), cut) for cut in cuts)
    if scored[0][0] >= _NOT_A_CODE or [score for score, _ in scored[1:2]] == [scored[0][0]]:
        return None
    return tuple("-".join(code) for code in scored[0][1])


def _strangeness(subtags: list[str]) -> int:
    """How unlike a usual code these are. `pt-br` may be one, but `es-fr` is two languages."""
    import babel.localedata

    first, *others = subtags
    if not others:
        return int(not first.islower())
    tag = parse_code("-".join(subtags))
    if not is_standard(first):
        is_usual = all(re.fullmatch(r"[A-Z]{2}|[A-Z][a-z]{3}", subtag) for subtag in others)
        return 1 if is_usual else _NOT_A_CODE
    if not any(subtag.islower() and is_standard(subtag) for subtag in others):
        return int(bool(tag.rest))
    is_spoken = tag.region and babel.localedata.exists(f"{tag.language}_{tag.region}")
    # English is spoken everywhere, but en-es is far likelier to be a pair.
    return 1 if is_spoken and not tag.rest and tag.language != "en" else _NOT_A_CODE
