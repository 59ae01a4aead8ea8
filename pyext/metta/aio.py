"""An engine for asyncio: its calls are awaited, and cancelling one stops it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from threading import Event
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from metta.answers import Answers
from metta.errors import Interrupted
from metta.spaces import MeTTa, Space

T = TypeVar("T")
P = ParamSpec("P")


class AsyncAnswers(Generic[T]):
    """`async for` works each answer out as it is wanted, and `await` gives all the Answers."""

    def __init__(self, owner: AsyncMeTTa, start: Callable[[], Answers[T]]) -> None:
        self._owner = owner
        self._start = start

    async def __aiter__(self) -> AsyncIterator[T]:
        answers = iter(await self._owner.call(self._start))
        while (answer := await self._owner.call(next, answers, None)) is not None:
            yield answer

    def __await__(self) -> Generator[Any, None, Answers[T]]:
        def read_all() -> Answers[T]:
            answers = self._start()
            len(answers)
            return answers

        return self._owner.call(read_all).__await__()


def _awaited(
    method: Callable[Concatenate[Space, P], T],
) -> Callable[Concatenate[AsyncMeTTa, P], Coroutine[Any, Any, T]]:
    async def call(self: AsyncMeTTa, /, *args: P.args, **keywords: P.kwargs) -> T:
        return await self.call(method, self.sync, *args, **keywords)

    return call


def _streamed(
    method: Callable[Concatenate[Space, P], Answers[T]],
) -> Callable[Concatenate[AsyncMeTTa, P], AsyncAnswers[T]]:
    def call(self: AsyncMeTTa, /, *args: P.args, **keywords: P.kwargs) -> AsyncAnswers[T]:
        return AsyncAnswers(self, partial(method, self.sync, *args, **keywords))

    return call


class AsyncMeTTa:
    """A space, by default of a new engine, whose calls run in turn on a thread of their own.

    `sync` is that space, for registering operations and for what else does not wait.
    """

    def __init__(self, space: Space | None = None) -> None:
        self._own: MeTTa | None = None
        if space is None:
            space = self._own = MeTTa()
        self.sync = space
        self._worker = ThreadPoolExecutor(1, "metta")

    run, load = _awaited(Space.run), _awaited(Space.load)
    eval, one = _awaited(Space.eval), _awaited(Space.one)
    add, add_table = _awaited(Space.add), _awaited(Space.add_table)
    remove, clear = _awaited(Space.remove), _awaited(Space.clear)
    atoms, save = _awaited(Space.atoms), _awaited(Space.save)
    query, match = _streamed(Space.query), _streamed(Space.match)

    async def call(self, function: Callable[P, T], /, *args: P.args, **keywords: P.kwargs) -> T:
        """Calls any function that uses the engine. Once it is cancelled, that use has ended."""
        engine, loop, cancelled = self.sync._engine, asyncio.get_running_loop(), Event()
        if refuse := engine.on_poll.get():
            refuse()

        def stop_if_cancelled() -> None:
            if cancelled.is_set():
                raise Interrupted("the task was cancelled")

        def work() -> T:
            engine.on_poll.set(stop_if_cancelled)
            engine.loop = loop
            try:
                return function(*args, **keywords)
            finally:
                engine.loop = None

        job = self._worker.submit(copy_context().run, work)
        outcome = asyncio.wrap_future(job)
        try:
            return await asyncio.shield(outcome)
        except asyncio.CancelledError:
            cancelled.set()
            job.cancel()
            await asyncio.gather(outcome, return_exceptions=True)
            raise

    async def aclose(self) -> None:
        """Waits for the calls that have been made, and closes the engine if it made that."""
        await self.call(self._own.close if self._own else lambda: None)
        self._worker.shutdown()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
