"""What a guard raises, and the denials that it makes without a policy."""

import uuid

from interlock.v1.decision_pb2 import DecideResponse


class Refused(Exception):
    """A call may not run, or a text may not pass. `str()` of it is what to tell the agent."""

    def __init__(self, decision: DecideResponse) -> None:
        super().__init__(decision.message)
        self.decision = decision
        """All of the decision. Its `reason` is for the operator, and may reveal the policy."""
        self.rule = decision.rule
        self.effect = decision.effect
        """"deny", or "ask" if no person has answered."""

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.decision.SerializeToString(),)


def _unpickle(decision: bytes) -> Refused:
    return Refused(DecideResponse.FromString(decision))


class ToolFailed(Exception):
    """Stands in for a tool's error whose message needed a mask."""


def denial(rule: str, reason: str, advice: str) -> DecideResponse:
    name = str(uuid.uuid4())
    message = f"Interlock denied this call (rule {rule}, decision {name}). {advice}"
    return DecideResponse(id=name, effect="deny", rule=rule, rules=[rule], reason=reason, message=message)


def invalid(cause: object) -> DecideResponse:
    return denial("call.invalid", str(cause), f"Correct the call: {cause}.")


def unavailable(cause: object, *, has_run: bool = False) -> DecideResponse:
    advice = "The policy could not be consulted. Try again later."
    if has_run:
        advice = "The output was withheld: the policy could not be consulted. What produced it has already run."
    return denial("pdp.unavailable", f"the decision point failed: {cause}", advice)


def declined() -> DecideResponse:
    return denial("approval.denied", "the framework's user did not approve it", "A person did not approve it.")
