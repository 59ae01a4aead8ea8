"""`async def` operations: the engine's thread waits while an event loop runs them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import wait
from dataclasses import replace
from functools import cache, wraps
from os import register_at_fork
from threading import Thread
from typing import Any, TypeVar
from weakref import proxy

from metta.engine import Engine
from metta.errors import EngineError
from metta.operations import Operation, generates, is_async

T = TypeVar("T")
_POLL_SECONDS = 0.05
_END = object()


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    """For calls that no loop is awaiting."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="metta-operations", daemon=True).start()
    return loop


register_at_fork(after_in_child=_background_loop.cache_clear)


def _refuse_to_wait() -> None:
    raise EngineError("an async operation cannot use the engine that is waiting for it")


def _result(engine: Engine, awaitable: Awaitable[T]) -> T:
    """Cancels the awaitable if the call that needs it is stopped."""

    async def run() -> T:
        engine.on_poll.set(_refuse_to_wait)
        return await awaitable

    future = asyncio.run_coroutine_threadsafe(run(), engine.loop or _background_loop())
    try:
        while not wait([future], _POLL_SECONDS).done:
            engine.poll()
        return future.result()
    finally:
        future.cancel()


def blocking(engine: Engine, operation: Operation) -> Operation:
    """With a plain function or generator that waits, in the place of each `async def`."""
    engine = proxy(engine)
    inverse = operation.inverse and _waiting(engine, operation.inverse)
    return replace(operation, function=_waiting(engine, operation.function), inverse=inverse)


def _waiting(engine: Engine, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: object) -> object:
        return _result(engine, function(*args))

    def generate(*args: object) -> Iterator[object]:
        # One that is dropped early is closed by its loop's finalizer.
        items = function(*args)

        async def step() -> object:
            return await anext(items, _END)

        while (item := _result(engine, step())) is not _END:
            yield item

    if not is_async(function):
        return function
    return wraps(function)(generate if generates(function) else call)
