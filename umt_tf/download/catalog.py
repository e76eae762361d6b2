"""Reads `catalog.toml` into the downloads that it describes."""

import functools
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sacrebleu.dataset import DATASETS

from umt_tf.download import derived, tatoeba
from umt_tf.download.news_crawl import news_crawl_urls

NEWS_CRAWL = "news-crawl"


class Remote(NamedTuple):
    path: str
    url: str | None
    md5: str | None = None


@dataclass(frozen=True)
class Item:
    """Files to fetch, and what is then made of them."""

    group: str
    page: str
    files: tuple[Remote, ...]
    by_hand: str = ""
    outputs: tuple[str, ...] = ()
    make: Callable[[Path], None] | None = None  # of the data folder


def catalog(with_news_crawl: bool) -> list[Item]:
    """Listing News Crawl takes a quarter of a minute."""
    table = tomllib.loads(Path(__file__).with_name("catalog.toml").read_text("utf-8"))
    return [
        *(_news_crawl(table["news_crawl"]) if with_news_crawl else ()),
        *(item for entry in table["files"] for item in _files(entry)),
        *_wmt(table["wmt"]),
        _tatoeba(table["tatoeba"]),
        _flores200(table["flores200"]),
    ]


def _news_crawl(entry: dict[str, Any]) -> Iterator[Item]:
    for url in news_crawl_urls():
        name = url.rpartition("/")[2]
        _, year, language, *_ = name.split(".")
        if language in entry["languages"] and int(year) <= entry["last_year"]:
            yield Item("paper", entry["page"], (Remote(f"{NEWS_CRAWL}/{name}", url),))


def _files(entry: dict[str, Any]) -> Iterator[Item]:
    for value in entry.get("each", [""]):
        path, url = (entry.get(key, "").replace("{}", value) for key in ("path", "url"))
        outputs: tuple[str, ...] = ()
        make = None
        if language := entry.get("halve"):
            outputs = derived.halved_names(path, language)
            make = functools.partial(derived.halve, path, language)
        files = (Remote(path, url or None),)
        yield Item(entry["group"], entry["page"], files, entry.get("by_hand", ""), outputs, make)


def _wmt(entry: dict[str, Any]) -> Iterator[Item]:
    for test_set in entry["sets"]:
        name = test_set["name"]
        dataset: Any = DATASETS[test_set["sacrebleu"]]
        archive = Remote(f"wmt/archives/{name}.tgz", dataset.data[0], dataset.md5[0])
        members = {
            f"wmt/{name}.{pair}.{code}": member
            for pair in test_set["pairs"]
            for code, member in zip(pair.split("-"), dataset.langpairs[pair], strict=True)
        }
        make = functools.partial(derived.extract_segments, archive.path, members)
        yield Item("paper", entry["page"], (archive,), outputs=tuple(members), make=make)


def _tatoeba(entry: dict[str, Any]) -> Item:
    auxiliaries, targets = entry["auxiliaries"], entry["targets"]
    archives = {
        language: Remote(f"archives/{code}-eng.zip", entry["url"].format(code=code))
        for language, code in (auxiliaries | targets).items()
    }
    paths = {language: archive.path for language, archive in archives.items()}
    outputs = tatoeba.output_names(list(auxiliaries), list(targets))
    make = functools.partial(tatoeba.split, paths, list(targets))
    return Item("tatoeba", entry["page"], tuple(archives.values()), outputs=outputs, make=make)


def _flores200(entry: dict[str, Any]) -> Item:
    archive = Remote("flores200/archive.tar.gz", entry["url"])
    members = {
        f"flores200/dev.{c}.gz": f"*dev/{name}.dev" for c, name in entry["languages"].items()
    }
    make = functools.partial(derived.extract_lines, archive.path, members)
    return Item("flores200", entry["page"], (archive,), outputs=tuple(members), make=make)
