"""Keeps a call from its decision to its run, for frameworks that ask their own user in between."""

import hashlib
import threading

from interlock._call import Call
from interlock._point import Point

_MAX_WAITING = 1_000
_MAX_SEEN = 10_000


class Asks:
    """Makes a call count once, however often the framework shows it to the guard."""

    def __init__(self, may_ask_user: bool) -> None:
        self.may_ask_user = may_ask_user
        self._lock = threading.Lock()
        self._waiting: dict[str, Call] = {}
        self._seen: dict[tuple[str, str], None] = {}

    async def decide(self, point: Point, call: Call, name: str, *, can_ask_user: bool, was_interrupted: bool) -> Call:
        """Returns the equal call that was kept under the framework's name for it, and forgets it, or decides this one.

        A call that was interrupted, and that this process has not seen, has counted in another. Some models repeat
        their names for calls, so a name that was seen is not believed again.
        """
        with self._lock:
            kept = self._waiting.pop(_key(call, name), None)
            if kept is not None:
                return kept
            has_counted = was_interrupted and (call.request.tool, name) not in self._seen
            self._seen[call.request.tool, name] = None
            if len(self._seen) > _MAX_SEEN:
                del self._seen[next(iter(self._seen))]
        if has_counted:
            call.request.resumes.SetInParent()
        decision = await call.decide(point, can_ask_user=can_ask_user and self.may_ask_user)
        if decision.approval_id:  # such a call counts only when it is approved
            call.request.ClearField("resumes")
        return call

    def keep(self, call: Call, name: str) -> None:
        with self._lock:
            self._waiting[_key(call, name)] = call
            if len(self._waiting) > _MAX_WAITING:
                del self._waiting[next(iter(self._waiting))]


def _key(call: Call, name: str) -> str:
    request = call.request
    parts = (name, request.server, request.tool, request.args_json, request.session, request.cwd, request.context_json)
    return hashlib.sha256(repr((*parts, str(request.principal))).encode()).hexdigest()
