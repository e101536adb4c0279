"""Waiting until the widgets have done all that a key or a redraw gave them to do."""

import asyncio
from functools import partial
from typing import Any

from textual.app import App
from textual.message_pump import MessagePump
from textual.screen import Screen

WORKER_PATIENCE, REPAINT_POLL = 1.0, 0.001  # seconds


class Settling:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._one_at_a_time = asyncio.Lock()  # or each would take the other's messages for work

    async def wait(self) -> None:
        """Each busy widget is sent a message of ours, which it reaches after all of its own."""
        async with self._one_at_a_time:
            while busy := next(filter(_is_busy, (self._app, *self._app._registry)), None):
                if isinstance(busy, Screen) and not busy.is_active and _is_about_to_repaint(busy):
                    # Any message makes a screen under a dialog repaint again, and so for ever.
                    await asyncio.sleep(REPAINT_POLL)
                    continue
                reached = asyncio.get_running_loop().create_future()
                if isinstance(busy, Screen) and _is_about_to_repaint(busy):
                    busy._invoke_later(partial(reached.set_result, None), busy)
                else:
                    busy.call_later(reached.set_result, None)
                ends = [busy._task] if busy._task else []
                await asyncio.wait([reached, *ends], return_when=asyncio.FIRST_COMPLETED)

    async def wait_for_workers(self) -> None:
        """A widget may answer from a worker, as the command palette does with its search."""
        if tasks := [worker._task for worker in self._app.workers if worker._task]:
            await asyncio.wait(tasks, timeout=WORKER_PATIENCE)
            await self.wait()


def _is_busy(pump: MessagePump) -> bool:
    if not isinstance(pump, App) and (pump._task is None or pump._task.done()):
        return False
    queue: Any = pump._message_queue
    is_idle = queue.empty() and queue.ready_event._waiters
    return not is_idle or (isinstance(pump, Screen) and _is_about_to_repaint(pump))


def _is_about_to_repaint(screen: Screen[Any]) -> bool:
    return screen._update_timer._active.is_set()
