"""The guard, as its users see it."""

import copy
import dataclasses
import inspect
import os
import uuid
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Self, TypeVar, overload

from interlock._asks import Asks
from interlock._call import Args, Call
from interlock._channel import File, is_address
from interlock._client import DEFAULT_TIMEOUT, Client
from interlock._function import wrap_function
from interlock._listing import list_tools, tool_message
from interlock._output import Form, check_text
from interlock._point import AsyncPoint, BlockingPoint, Point, complete
from interlock._private import PrivatePoint
from interlock._scope import Principal, Scope, object_json, principal_message

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_PLAIN = Form[Any]()


class Guard:
    """Checks calls, inputs and outputs, and raises `Refused` for whatever may not pass or cannot be checked.

    It is safe to share between threads and event loops. Each method that asks has an async form, whose name starts
    with "a".

    Args:
        address: unix:///PATH or HOST:PORT. Anything else is a policy's path, for which the guard runs `interlock`
            until it is closed or this process ends.
        server: The name of the tools' server, for server/name keys in the settings.
        root: The folder that relative paths start from. The default is the working directory.
        session: The conversation. The default is the framework's, or else one for this guard.
        principal: The caller.
        context: What rules read as input.context. Never take it from an agent.
        timeout: The longest wait for one answer, in seconds, not counting a wait for a person.
        ask_user: False keeps asks from an agent framework's own approval, so that they wait for an approver.
        token: A bearer token, for TCP.
        ca, cert, key: PEM files, for TLS.
        program, state: With a policy's path, where `interlock` is, and its --state.
    """

    def __init__(
        self,
        address: File,
        *,
        server: str | None = None,
        root: File | None = None,
        session: str | None = None,
        principal: Principal | None = None,
        context: Mapping[str, Any] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        ask_user: bool = True,
        token: str | None = None,
        ca: File | None = None,
        cert: File | None = None,
        key: File | None = None,
        program: File = "interlock",
        state: File | None = None,
    ) -> None:
        if not timeout > 0:
            raise ValueError("timeout must be a positive number of seconds")
        scope = Scope(root=os.getcwd(), default_session=f"guard-{uuid.uuid4()}")
        self._scope = _changed(scope, server, root, session, principal, context)
        self._private = None
        if not (isinstance(address, str) and is_address(address)):
            self._private = PrivatePoint(os.fspath(address), program, state)
            address = self._private.address
        elif state is not None:
            raise ValueError("state is for a policy's path: a decision point at an address has its own")
        self.client = Client(address, token=token, ca=ca, cert=cert, key=key)
        self._blocking = BlockingPoint(self.client, timeout)
        self._async = AsyncPoint(self.client, timeout)
        self._asks = Asks(ask_user)

    def using(
        self,
        *,
        server: str | None = None,
        root: File | None = None,
        session: str | None = None,
        principal: Principal | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Self:
        """Returns a guard that differs in these, on the same connection. It is cheap enough to make for each call."""
        other = copy.copy(self)
        other._scope = _changed(self._scope, server, root, session, principal, context)
        return other

    def run(self, tool: str, args: Mapping[str, Any] | None, fn: Callable[[Args], R], *, schema: object = None) -> R:
        """Checks a call, waits for a person if need be, gives `fn` the checked arguments, and checks what it returns.

        An error of `fn` is checked too. It is raised as it is, or as `ToolFailed` if its message needs a mask.
        """
        if not callable(fn) or inspect.iscoroutinefunction(fn):
            raise TypeError("run takes a plain function: for an async one, await arun")

        async def invoke(checked: Args) -> R:
            return fn(checked)

        result: R = complete(Call(self._scope, tool, args, schema=schema).run(self._blocking, invoke, _PLAIN))
        return result

    async def arun(
        self,
        tool: str,
        args: Mapping[str, Any] | None,
        fn: Callable[[Args], Awaitable[R] | R],
        *,
        schema: object = None,
    ) -> R:
        """Is `run` for an event loop. Cancelling it withdraws the approval that it waits for."""
        if not callable(fn):
            raise TypeError("arun takes a function of the checked arguments")

        async def invoke(checked: Args) -> Any:
            result = fn(checked)
            return await result if inspect.isawaitable(result) else result

        result: R = await Call(self._scope, tool, args, schema=schema).run(self._async, invoke, _PLAIN)
        return result

    @overload
    def tool(self, fn: F, /, *, name: str | None = None) -> F: ...
    @overload
    def tool(self, /, *, name: str) -> Callable[[F], F]: ...
    def tool(self, fn: Callable[..., Any] | None = None, /, *, name: str | None = None) -> Callable[..., Any]:
        """Decorates a function, plain or async, as the tool of its name. Its parameters are the arguments."""
        if fn is None:
            return lambda later: self.tool(later, name=name)
        return wrap_function(fn, name or fn.__name__, self.run, self.arun)

    def check_input(self, text: str) -> str:
        """Returns the text to give an agent, be it from a person or from another agent."""
        return complete(self._check(self._blocking, "input", text, ""))

    async def acheck_input(self, text: str) -> str:
        return await self._check(self._async, "input", text, "")

    def check_output(self, text: str, *, tool: str = "") -> str:
        """Returns what an agent has said, with masks. `tool` names the entry whose `output` settings apply."""
        return complete(self._check(self._blocking, "output", text, tool))

    async def acheck_output(self, text: str, *, tool: str = "") -> str:
        return await self._check(self._async, "output", text, tool)

    def filter_tools(self, names: Iterable[str]) -> list[str]:
        """Returns those of the tools that an agent is to see."""
        return complete(self._filter(self._blocking, names))

    async def afilter_tools(self, names: Iterable[str]) -> list[str]:
        return await self._filter(self._async, names)

    def close(self) -> None:
        """Ends the connection, and the decision point if this guard started it. Guards made by `using` end too."""
        self.client.close()
        if self._private is not None:
            self._private.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _check(self, point: Point, stage: str, text: str, tool: str) -> str:
        if not isinstance(text, str):
            raise TypeError(f"the {stage} must be a string, not a {type(text).__name__}")
        request = self._scope.request()
        request.stage = stage
        request.tool = tool
        return await check_text(point, request, text)

    async def _filter(self, point: Point, names: Iterable[str]) -> list[str]:
        if isinstance(names, str):
            raise TypeError("names must be a list of strings, not a string")
        listings = await list_tools(point, self._scope, [tool_message(name) for name in names])
        return [listing.name for listing in listings if listing.visible]


GuardFor = Guard | Callable[[R], Guard]
"""What an adapter takes: a guard, or a function from the framework's context to the guard for that call."""


def guard_for(source: "GuardFor[R]", context: R) -> Guard:
    guard = source(context) if callable(source) else source
    if not isinstance(guard, Guard):
        raise TypeError(f"expected a Guard, or a function that returns one, but got a {type(guard).__name__}")
    return guard


def _changed(
    scope: Scope,
    server: str | None,
    root: File | None,
    session: str | None,
    principal: Principal | None,
    context: Mapping[str, Any] | None,
) -> Scope:
    for name, value in (("server", server), ("session", session)):
        if not isinstance(value, str | None):
            raise TypeError(f"{name} must be a string, not a {type(value).__name__}")
    return dataclasses.replace(
        scope,
        server=scope.server if server is None else server,
        root=scope.root if root is None else os.path.abspath(root),
        session=scope.session if session is None else session,
        principal=scope.principal if principal is None else principal_message(principal),
        context_json=scope.context_json if context is None else object_json(context, "context"),
    )
