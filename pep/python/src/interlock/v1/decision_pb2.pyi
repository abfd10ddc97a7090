from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DecideRequest(_message.Message):
    __slots__ = ("tool", "args", "args_json", "server", "cwd", "session", "principal", "id", "stage", "kind", "text", "result", "result_json", "input_schema_json", "trace", "resumes", "origin", "origin_label", "secrets", "project", "host_tool", "can_ask_user", "on_rewrite", "host_dirs", "sandboxed", "loose_tool_name", "context", "context_json", "result_of", "failed", "no_wait", "outcome")
    TOOL_FIELD_NUMBER: _ClassVar[int]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    ARGS_JSON_FIELD_NUMBER: _ClassVar[int]
    SERVER_FIELD_NUMBER: _ClassVar[int]
    CWD_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    INPUT_SCHEMA_JSON_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    RESUMES_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_LABEL_FIELD_NUMBER: _ClassVar[int]
    SECRETS_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    HOST_TOOL_FIELD_NUMBER: _ClassVar[int]
    CAN_ASK_USER_FIELD_NUMBER: _ClassVar[int]
    ON_REWRITE_FIELD_NUMBER: _ClassVar[int]
    HOST_DIRS_FIELD_NUMBER: _ClassVar[int]
    SANDBOXED_FIELD_NUMBER: _ClassVar[int]
    LOOSE_TOOL_NAME_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_JSON_FIELD_NUMBER: _ClassVar[int]
    RESULT_OF_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    NO_WAIT_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    tool: str
    args: _struct_pb2.Struct
    args_json: str
    server: str
    cwd: str
    session: str
    principal: Principal
    id: str
    stage: str
    kind: str
    text: str
    result: _struct_pb2.Struct
    result_json: str
    input_schema_json: str
    trace: TraceContext
    resumes: Resumption
    origin: str
    origin_label: str
    secrets: _containers.RepeatedScalarFieldContainer[str]
    project: str
    host_tool: bool
    can_ask_user: bool
    on_rewrite: str
    host_dirs: _containers.RepeatedScalarFieldContainer[str]
    sandboxed: bool
    loose_tool_name: bool
    context: _struct_pb2.Struct
    context_json: str
    result_of: str
    failed: bool
    no_wait: bool
    outcome: str
    def __init__(self, tool: _Optional[str] = ..., args: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., args_json: _Optional[str] = ..., server: _Optional[str] = ..., cwd: _Optional[str] = ..., session: _Optional[str] = ..., principal: _Optional[_Union[Principal, _Mapping]] = ..., id: _Optional[str] = ..., stage: _Optional[str] = ..., kind: _Optional[str] = ..., text: _Optional[str] = ..., result: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., result_json: _Optional[str] = ..., input_schema_json: _Optional[str] = ..., trace: _Optional[_Union[TraceContext, _Mapping]] = ..., resumes: _Optional[_Union[Resumption, _Mapping]] = ..., origin: _Optional[str] = ..., origin_label: _Optional[str] = ..., secrets: _Optional[_Iterable[str]] = ..., project: _Optional[str] = ..., host_tool: bool = ..., can_ask_user: bool = ..., on_rewrite: _Optional[str] = ..., host_dirs: _Optional[_Iterable[str]] = ..., sandboxed: bool = ..., loose_tool_name: bool = ..., context: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., context_json: _Optional[str] = ..., result_of: _Optional[str] = ..., failed: bool = ..., no_wait: bool = ..., outcome: _Optional[str] = ...) -> None: ...

class Resumption(_message.Message):
    __slots__ = ("approved_rules", "hook_revision")
    APPROVED_RULES_FIELD_NUMBER: _ClassVar[int]
    HOOK_REVISION_FIELD_NUMBER: _ClassVar[int]
    approved_rules: _containers.RepeatedScalarFieldContainer[str]
    hook_revision: str
    def __init__(self, approved_rules: _Optional[_Iterable[str]] = ..., hook_revision: _Optional[str] = ...) -> None: ...

class Principal(_message.Message):
    __slots__ = ("id", "roles", "scopes", "claims", "claims_json")
    ID_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    SCOPES_FIELD_NUMBER: _ClassVar[int]
    CLAIMS_FIELD_NUMBER: _ClassVar[int]
    CLAIMS_JSON_FIELD_NUMBER: _ClassVar[int]
    id: str
    roles: _containers.RepeatedScalarFieldContainer[str]
    scopes: _containers.RepeatedScalarFieldContainer[str]
    claims: _struct_pb2.Struct
    claims_json: str
    def __init__(self, id: _Optional[str] = ..., roles: _Optional[_Iterable[str]] = ..., scopes: _Optional[_Iterable[str]] = ..., claims: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., claims_json: _Optional[str] = ...) -> None: ...

class TraceContext(_message.Message):
    __slots__ = ("traceparent", "tracestate")
    TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
    TRACESTATE_FIELD_NUMBER: _ClassVar[int]
    traceparent: str
    tracestate: str
    def __init__(self, traceparent: _Optional[str] = ..., tracestate: _Optional[str] = ...) -> None: ...

class DecideResponse(_message.Message):
    __slots__ = ("id", "effect", "rule", "rules", "reason", "message", "revision", "args", "args_json", "text", "result", "result_json", "hidden", "shadow", "call_id", "approval_id", "findings", "risk", "approval_prompt", "approvers", "hold_seconds", "approved_rules", "ask_user", "wants_args", "reported")
    ID_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ARGS_FIELD_NUMBER: _ClassVar[int]
    ARGS_JSON_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    SHADOW_FIELD_NUMBER: _ClassVar[int]
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    APPROVAL_ID_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    RISK_FIELD_NUMBER: _ClassVar[int]
    APPROVAL_PROMPT_FIELD_NUMBER: _ClassVar[int]
    APPROVERS_FIELD_NUMBER: _ClassVar[int]
    HOLD_SECONDS_FIELD_NUMBER: _ClassVar[int]
    APPROVED_RULES_FIELD_NUMBER: _ClassVar[int]
    ASK_USER_FIELD_NUMBER: _ClassVar[int]
    WANTS_ARGS_FIELD_NUMBER: _ClassVar[int]
    REPORTED_FIELD_NUMBER: _ClassVar[int]
    id: str
    effect: str
    rule: str
    rules: _containers.RepeatedScalarFieldContainer[str]
    reason: str
    message: str
    revision: str
    args: _struct_pb2.Struct
    args_json: str
    text: str
    result: _struct_pb2.Struct
    result_json: str
    hidden: bool
    shadow: DecideResponse
    call_id: str
    approval_id: str
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    risk: str
    approval_prompt: str
    approvers: _containers.RepeatedScalarFieldContainer[str]
    hold_seconds: int
    approved_rules: _containers.RepeatedScalarFieldContainer[str]
    ask_user: bool
    wants_args: bool
    reported: bool
    def __init__(self, id: _Optional[str] = ..., effect: _Optional[str] = ..., rule: _Optional[str] = ..., rules: _Optional[_Iterable[str]] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ..., revision: _Optional[str] = ..., args: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., args_json: _Optional[str] = ..., text: _Optional[str] = ..., result: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., result_json: _Optional[str] = ..., hidden: bool = ..., shadow: _Optional[_Union[DecideResponse, _Mapping]] = ..., call_id: _Optional[str] = ..., approval_id: _Optional[str] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., risk: _Optional[str] = ..., approval_prompt: _Optional[str] = ..., approvers: _Optional[_Iterable[str]] = ..., hold_seconds: _Optional[int] = ..., approved_rules: _Optional[_Iterable[str]] = ..., ask_user: bool = ..., wants_args: bool = ..., reported: bool = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("kind", "field", "count", "strength")
    KIND_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    STRENGTH_FIELD_NUMBER: _ClassVar[int]
    kind: str
    field: str
    count: int
    strength: str
    def __init__(self, kind: _Optional[str] = ..., field: _Optional[str] = ..., count: _Optional[int] = ..., strength: _Optional[str] = ...) -> None: ...

class FilterToolsRequest(_message.Message):
    __slots__ = ("tools", "server", "session", "principal", "origin", "origin_label")
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    SERVER_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_LABEL_FIELD_NUMBER: _ClassVar[int]
    tools: _containers.RepeatedCompositeFieldContainer[Tool]
    server: str
    session: str
    principal: Principal
    origin: str
    origin_label: str
    def __init__(self, tools: _Optional[_Iterable[_Union[Tool, _Mapping]]] = ..., server: _Optional[str] = ..., session: _Optional[str] = ..., principal: _Optional[_Union[Principal, _Mapping]] = ..., origin: _Optional[str] = ..., origin_label: _Optional[str] = ...) -> None: ...

class Tool(_message.Message):
    __slots__ = ("name", "input_schema_json", "definition_json")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INPUT_SCHEMA_JSON_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_JSON_FIELD_NUMBER: _ClassVar[int]
    name: str
    input_schema_json: str
    definition_json: str
    def __init__(self, name: _Optional[str] = ..., input_schema_json: _Optional[str] = ..., definition_json: _Optional[str] = ...) -> None: ...

class FilterToolsResponse(_message.Message):
    __slots__ = ("tools", "revision", "disables_tools")
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    DISABLES_TOOLS_FIELD_NUMBER: _ClassVar[int]
    tools: _containers.RepeatedCompositeFieldContainer[ToolVisibility]
    revision: str
    disables_tools: bool
    def __init__(self, tools: _Optional[_Iterable[_Union[ToolVisibility, _Mapping]]] = ..., revision: _Optional[str] = ..., disables_tools: bool = ...) -> None: ...

class ToolVisibility(_message.Message):
    __slots__ = ("name", "visible", "reason", "rules_note", "requestable", "output_schema_json")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VISIBLE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RULES_NOTE_FIELD_NUMBER: _ClassVar[int]
    REQUESTABLE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_SCHEMA_JSON_FIELD_NUMBER: _ClassVar[int]
    name: str
    visible: bool
    reason: str
    rules_note: str
    requestable: bool
    output_schema_json: str
    def __init__(self, name: _Optional[str] = ..., visible: bool = ..., reason: _Optional[str] = ..., rules_note: _Optional[str] = ..., requestable: bool = ..., output_schema_json: _Optional[str] = ...) -> None: ...

class WatchToolsRequest(_message.Message):
    __slots__ = ("server", "session", "principal")
    SERVER_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    server: str
    session: str
    principal: Principal
    def __init__(self, server: _Optional[str] = ..., session: _Optional[str] = ..., principal: _Optional[_Union[Principal, _Mapping]] = ...) -> None: ...

class WatchToolsResponse(_message.Message):
    __slots__ = ("revision",)
    REVISION_FIELD_NUMBER: _ClassVar[int]
    revision: str
    def __init__(self, revision: _Optional[str] = ...) -> None: ...

class AwaitApprovalRequest(_message.Message):
    __slots__ = ("approval_id", "call")
    APPROVAL_ID_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    approval_id: str
    call: DecideRequest
    def __init__(self, approval_id: _Optional[str] = ..., call: _Optional[_Union[DecideRequest, _Mapping]] = ...) -> None: ...

class AwaitApprovalResponse(_message.Message):
    __slots__ = ("decision",)
    DECISION_FIELD_NUMBER: _ClassVar[int]
    decision: DecideResponse
    def __init__(self, decision: _Optional[_Union[DecideResponse, _Mapping]] = ...) -> None: ...

class AnswerPromptRequest(_message.Message):
    __slots__ = ("approval_id", "approve", "principal")
    APPROVAL_ID_FIELD_NUMBER: _ClassVar[int]
    APPROVE_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    approval_id: str
    approve: bool
    principal: Principal
    def __init__(self, approval_id: _Optional[str] = ..., approve: bool = ..., principal: _Optional[_Union[Principal, _Mapping]] = ...) -> None: ...

class AnswerPromptResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ReportOutcomeRequest(_message.Message):
    __slots__ = ("decision_id", "outcome")
    DECISION_ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    decision_id: str
    outcome: str
    def __init__(self, decision_id: _Optional[str] = ..., outcome: _Optional[str] = ...) -> None: ...

class ReportOutcomeResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
