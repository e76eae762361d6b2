"""Cuts a stream into lists that are bounded in both count and size."""

from collections.abc import Callable, Iterable, Iterator

MOST_CHARACTERS = 1 << 22


def chunked[Item](
    items: Iterable[Item], count: int, size: Callable[[Item], int]
) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += size(item)
        if len(chunk) >= count or characters >= MOST_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
