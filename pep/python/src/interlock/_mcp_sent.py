"""Puts the notifications and requests that a server sends during a call through the output gate."""

import contextlib
import contextvars
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from mcp.server.session import ServerSession

from interlock._errors import Refused

Check = Callable[[Any], Awaitable[Any]]
"""Returns a message with its masks, or raises Refused."""

# A server that is mounted in another is under the guards of both, the inner one first.
_checks = contextvars.ContextVar[tuple[Check, ...]]("interlock_checks", default=())


@contextlib.contextmanager
def checking(session: ServerSession, check: Check) -> Iterator[None]:
    """Covers what this task sends, and the tasks that it starts."""
    if "send_request" not in vars(session):
        _intercept(session)
    token = _checks.set((check, *_checks.get()))
    try:
        yield
    finally:
        _checks.reset(token)


def send_unchecked() -> None:
    """Is for a task of the guard's own. A person must see the very call that they approve."""
    _checks.set(())


def _intercept(session: ServerSession) -> None:
    own_notification = session.send_notification
    own_request = session.send_request

    async def send_notification(notification: Any, *rest: Any, **named: Any) -> None:
        with contextlib.suppress(Refused):  # its loss fails no tool
            await own_notification(await _checked(notification), *rest, **named)

    async def send_request(request: Any, *rest: Any, **named: Any) -> Any:
        return await own_request(await _checked(request), *rest, **named)

    vars(session).update(send_notification=send_notification, send_request=send_request)


async def _checked(message: Any) -> Any:
    for check in _checks.get():
        message = await check(message)
    return message
