"""Who calls, on which server and in which session."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from interlock._json import encode
from interlock.v1 import decision_pb2 as pb


@dataclasses.dataclass(frozen=True)
class Principal:
    """A caller, as your program has established it. The policy believes it."""

    id: str
    roles: Sequence[str] = ()
    scopes: Sequence[str] = ()
    claims: Mapping[str, Any] | None = dataclasses.field(default=None, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.roles, str) or isinstance(self.scopes, str):
            raise TypeError("a principal's roles and scopes must be lists of strings, not a string")


def principal_message(principal: Principal) -> pb.Principal:
    if not isinstance(principal, Principal):
        raise TypeError(f"principal must be an interlock.Principal, not a {type(principal).__name__}")
    claims = "" if principal.claims is None else object_json(principal.claims, "claims")
    return pb.Principal(id=principal.id, roles=principal.roles, scopes=principal.scopes, claims_json=claims)


def object_json(value: Mapping[str, Any], place: str) -> str:
    if not isinstance(value, Mapping):
        raise ValueError(f"{place} must be a mapping, not a {type(value).__name__}")
    return encode(value, place)


@dataclasses.dataclass(frozen=True)
class Scope:
    """What all requests of a guard say. The user's own session and principal win over a framework's."""

    root: str
    default_session: str
    session: str | None = None
    principal: pb.Principal | None = None
    context_json: str = ""
    server: str = ""
    origin: str = ""
    origin_label: str = ""

    def or_else(self, session: str | None, principal: Principal | None = None) -> "Scope":
        caller = self.principal
        if caller is None and principal is not None:
            caller = principal_message(principal)
        return dataclasses.replace(self, default_session=session or self.default_session, principal=caller)

    def request(self) -> pb.DecideRequest:
        request = pb.DecideRequest()
        request.CopyFrom(self._template)
        return request

    def filter_request(self, tools: Sequence[pb.Tool]) -> pb.FilterToolsRequest:
        return pb.FilterToolsRequest(tools=tools, **self._parties())

    @functools.cached_property
    def _template(self) -> pb.DecideRequest:
        return pb.DecideRequest(cwd=self.root, context_json=self.context_json, **self._parties())

    def _parties(self) -> dict[str, Any]:
        return {
            "server": self.server,
            "origin": self.origin,
            "origin_label": self.origin_label,
            "session": self.default_session if self.session is None else self.session,
            "principal": self.principal,
        }
