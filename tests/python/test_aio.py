import asyncio
from functools import wraps

import pytest
from metta import EngineError, MettaOperationError, S, TimeLimitError, V
from metta.aio import AsyncMeTTa

ENDLESS = "(= (spin) (spin)) (= (from $n) $n) (= (from $n) (from (+ $n 1)))"


def in_a_loop(test):
    @wraps(test)
    def run(**fixtures):
        asyncio.run(asyncio.wait_for(test(**fixtures), 60))

    return run


@in_a_loop
async def test_calls_are_awaited():
    async with AsyncMeTTa() as m:
        assert await m.run(ENDLESS + "!(+ 1 2)") == [[3]]
        await m.add(S.n(1), S.n(2))
        assert (await m.match(S.n(V.x))).x == [1, 2]
        assert [row.x async for row in m.match(S.n(V.x))] == [1, 2]
        async for answer in m.query("(from 0)"):
            if answer == 3:
                break
        assert await m.call(len, m.sync) == 5
    with pytest.raises(EngineError, match="closed"):
        m.sync.eval("1")


@pytest.mark.parametrize(
    "term", ["(spin)", "(sleep 1000)", "(hyperpose ((spin) (spin)))", "(collapse (from 0))"]
)
@in_a_loop
async def test_cancelling_stops_the_query(m, term):
    m.run(ENDLESS)
    async with AsyncMeTTa(m) as engine:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(engine.eval(term), 0.1)
        assert m.one("(+ 1 2)", timeout=10) == 3


@in_a_loop
async def test_cancelling_a_waiting_call_leaves_the_running_one(m):
    started, finish = asyncio.Event(), asyncio.Event()

    @m.io
    async def pause():
        started.set()
        return await finish.wait()

    async with AsyncMeTTa(m) as engine:
        running = asyncio.create_task(engine.one("(pause)"))
        await started.wait()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(engine.add(S.never(1)), 0.1)
        finish.set()
        assert await running is True
    assert len(m) == 0


@in_a_loop
async def test_branches_await_side_by_side_on_the_callers_loop(m):
    loop, barrier = asyncio.get_running_loop(), asyncio.Barrier(3)

    @m.io
    async def meet(delay):
        await asyncio.sleep(delay)
        await barrier.wait()
        return asyncio.get_running_loop() is loop

    async with AsyncMeTTa(m) as engine:
        assert await engine.eval("(hyperpose ((meet 0) (meet 0.1) (meet 0.2)))") == [True] * 3


@pytest.mark.parametrize("effect", ["pure", "reads", "io"])
def test_a_plain_call_awaits_operations_too(m, effect):
    @getattr(m, effect)
    async def share(n):
        await asyncio.sleep(0.12)
        return 6 // n

    assert m.eval("(share (superpose (2 3)))") == [3, 2]
    with pytest.raises(MettaOperationError) as raised:
        m.eval("(share 0)")
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@in_a_loop
async def test_an_async_generator_is_lazy_and_is_closed(m):
    closed = asyncio.Event()

    @m.io
    async def naturals():
        try:
            for n in range(10**9):
                yield n
        finally:
            closed.set()

    async with AsyncMeTTa(m) as engine:
        assert await engine.eval("(take 3 (naturals))") == [0, 1, 2]
    m.close()
    await closed.wait()


@pytest.mark.parametrize("effect", ["pure", "io"])
@in_a_loop
async def test_stopping_a_call_cancels_its_operation(m, effect):
    cancelled = asyncio.Queue()

    @getattr(m, effect)
    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.put_nowait(True)

    async with AsyncMeTTa(m) as engine:
        with pytest.raises(TimeLimitError):
            await engine.eval("(catch (hang))", timeout=0.1)
        await cancelled.get()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(engine.eval("(catch (hang))"), 0.1)
        await cancelled.get()


@in_a_loop
async def test_an_operation_that_would_wait_for_itself_raises(m):
    async with AsyncMeTTa(m) as engine:

        @m.io
        async def awaits():
            return await engine.one("1")

        @m.io
        async def blocks():
            return m.one("1")

        for term in ("(awaits)", "(blocks)"):
            with pytest.raises(EngineError, match="waiting for it"):
                await engine.eval(term)
