"""Long work says how far it is; whoever wants to show that sets a listener."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int | None], None]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def announce(step: str, done: int = 0, total: int | None = None) -> None:
    """Say that `done` of the `total` parts of a step are finished."""
    if (listen := listener.get()) is not None:
        listen(step, done, total)


def tracked(items: Iterable[Item], step: str, total: int | None = None) -> Iterator[Item]:
    """Pass items through, announcing each."""
    announce(step, 0, total)
    for done, item in enumerate(items, 1):
        announce(step, done, total)
        yield item
