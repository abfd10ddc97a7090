"""Turns a function's parameters into a tool's arguments, and back."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from interlock._call import Args

_Kind = inspect.Parameter


def wrap_function(
    fn: Callable[..., Any],
    name: str,
    run: Callable[[str, Args, Callable[[Args], Any]], Any],
    arun: Callable[[str, Args, Callable[[Args], Any]], Awaitable[Any]],
) -> Callable[..., Any]:
    if inspect.isgeneratorfunction(fn) or inspect.isasyncgenfunction(fn):
        raise TypeError(f"{name} is a generator, whose output cannot be checked: return a list")
    signature = inspect.signature(fn)
    if any(parameter.kind is _Kind.VAR_POSITIONAL for parameter in signature.parameters.values()):
        raise TypeError(f"{name} takes *args, but a policy knows arguments by name")
    receiver = next((first for first in list(signature.parameters)[:1] if first in ("self", "cls")), None)
    by_position = [p.name for p in signature.parameters.values() if p.kind is _Kind.POSITIONAL_ONLY]
    rest = next((p.name for p in signature.parameters.values() if p.kind is _Kind.VAR_KEYWORD), None)

    def bind(positional: tuple[Any, ...], named: Args) -> tuple[Args, Callable[[Args], Any]]:
        bound = signature.bind(*positional, **named)
        bound.apply_defaults()
        args = dict(bound.arguments)
        if rest is not None:
            args.update(args.pop(rest))
        unchecked = {} if receiver is None else {receiver: args.pop(receiver)}
        # None as a default means that the argument was left out.
        for key, parameter in signature.parameters.items():
            if parameter.default is None and key in args and args[key] is None:
                unchecked[key] = args.pop(key)

        def invoke(checked: Args) -> Any:
            values = unchecked | checked
            first = [values.pop(key) for key in by_position]
            return fn(*first, **values)

        return args, invoke

    @functools.wraps(fn)
    def guarded(*positional: Any, **named: Any) -> Any:
        return run(name, *bind(positional, named))

    @functools.wraps(fn)
    async def guarded_async(*positional: Any, **named: Any) -> Any:
        return await arun(name, *bind(positional, named))

    return guarded_async if inspect.iscoroutinefunction(fn) else guarded
