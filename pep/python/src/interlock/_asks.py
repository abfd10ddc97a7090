"""Keeps a call from its decision to its run, for frameworks that ask their own user in between."""

import hashlib
import threading

from interlock._call import Call
from interlock._point import Point

_MAX_WAITING = 1_000
_MAX_SEEN = 10_000


class Asks:
    """Makes a call count once, however often the framework shows it to the guard.

    A call is decided under an ID made from the framework's name for it, so another process that resumes it does not
    count it again. Some models repeat those names, so this process uses each such ID for one call only.
    """

    def __init__(self, may_ask_user: bool) -> None:
        self._may_ask_user = may_ask_user
        self._lock = threading.Lock()
        self._waiting: dict[str, Call] = {}
        self._seen: dict[str, None] = {}

    async def decide(self, point: Point, call: Call, name: str, *, can_ask_user: bool) -> Call:
        """Returns the equal call that was kept under this name, and forgets it, or else decides this one."""
        shared_id, key = _keys(call, name)
        with self._lock:
            kept = self._waiting.pop(key, None)
            if kept is not None:
                return kept
            if name and shared_id not in self._seen:
                call.request.id = shared_id
                self._seen[shared_id] = None
                if len(self._seen) > _MAX_SEEN:
                    del self._seen[next(iter(self._seen))]
        await call.decide(point, can_ask_user=can_ask_user and self._may_ask_user)
        return call

    def keep(self, call: Call, name: str) -> None:
        _, key = _keys(call, name)
        with self._lock:
            self._waiting[key] = call
            if len(self._waiting) > _MAX_WAITING:
                del self._waiting[next(iter(self._waiting))]


def _keys(call: Call, name: str) -> tuple[str, str]:
    request = call.request
    shared_id = _digest(name, request.server, request.tool, request.args_json, request.principal.id)
    return shared_id, _digest(shared_id, request.session, request.cwd, request.context_json, str(request.principal))


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
