"""Puts texts and results through the input and output gates."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from interlock import _json
from interlock._errors import Refused, ToolFailed, denial, unavailable
from interlock._point import Point, log
from interlock.v1 import decision_pb2 as pb

R = TypeVar("R")


class Form(Generic[R]):
    """How a framework's results and errors are shown to the output gate, and read back with masks."""

    signals: tuple[type[BaseException], ...] = ()
    """The exceptions that steer the framework. They are no failure, and pass unchecked."""

    def show(self, result: R) -> object:
        return result

    def read(self, masked: Any, result: R) -> R:
        restored: R = _json.restore(masked, result)
        return restored

    def is_failure(self, result: R) -> bool:
        return isinstance(result, dict) and result.get("isError") is True

    def show_error(self, error: Exception) -> dict[str, Any]:
        return {"message": str(error)}

    def read_error(self, masked: dict[str, Any], error: Exception) -> Exception:
        return ToolFailed(masked["message"])


def enforce(request: pb.DecideRequest, decision: pb.DecideResponse) -> None:
    """Raises Refused unless the decision allows."""
    stage = request.stage or "tool"
    if decision.effect != "allow":
        log.warning("refused %r at the %s gate: %s: %s", request.tool, stage, decision.rule, decision.reason)
        raise Refused(decision)
    if decision.HasField("shadow") and decision.shadow.effect != "allow":
        log.warning("shadow mode let %r through the %s gate: %s", request.tool, stage, decision.shadow.rule)


async def check_text(point: Point, request: pb.DecideRequest, text: str) -> str:
    request.text = sent = _json.valid(text)
    decision = await point.decide(request)
    enforce(request, decision)
    return decision.text if decision.HasField("text") else sent


async def check_value(point: Point, request: pb.DecideRequest, value: object) -> object:
    """Returns the same object if it may pass as it is, and else its JSON with the masks."""
    if isinstance(value, str):
        text = await check_text(point, request, value)
        return value if text == value else text
    try:
        request.result_json = _json.valid(_json.encode(value, "result", names_nan=True))
    except ValueError as error:
        decision = unreadable(error)
    else:
        decision = await point.decide(request)
    enforce(request, decision)
    try:
        return _json.decode(decision.result_json) if decision.result_json else value
    except ValueError:
        raise Refused(unavailable("the result in its answer is not JSON", has_run=True)) from None


def unreadable(cause: object) -> pb.DecideResponse:
    return denial(
        "call.invalid", str(cause), "The output was withheld: it cannot be checked. The tool has already run."
    )


def convert(step: Callable[[], R]) -> R:
    try:
        return step()
    except Exception as error:  # its text may quote the output
        raise Refused(unreadable(f"converting the output raised {type(error).__name__}")) from None
