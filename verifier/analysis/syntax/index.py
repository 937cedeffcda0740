"""Provides an inverted index, so that a comparison need not try every pair of tests."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Set
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Index(Generic[Item]):
    def __init__(self, items: Iterable[Item], keys: Callable[[Item], Set[str]]) -> None:
        self._entries = [(item, keys(item)) for item in items]
        self._places: dict[str, list[int]] = {}
        for place, (_, held) in enumerate(self._entries):
            for key in held:
                self._places.setdefault(key, []).append(place)

    def having(self, keys: Set[str], *, may_lack: int = 0) -> Iterator[Item]:
        """Yield the items with these keys, in their order. With `may_lack`, one may come more than once."""
        rarest = sorted((self._places.get(key, []) for key in keys), key=len)[: may_lack + 1]
        places = heapq.merge(*rarest) if len(keys) > may_lack else range(len(self._entries))
        for place in places:
            item, held = self._entries[place]
            if len(keys - held) <= may_lack:
                yield item
