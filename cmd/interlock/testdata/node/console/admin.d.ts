// The admin API as the console gets it: the types generated from admin.proto, in protobuf's JSON form.
import type { MethodDefinition } from "@grpc/proto-loader";
import type { AdminServiceClient, AdminServiceDefinition } from "../generated/admin/interlock/v1/AdminService.js";

type Json<T> = T extends { seconds: unknown; nanos: unknown } ? string
  : T extends Uint8Array ? string
  : T extends (infer Item)[] ? Json<Item>[]
  : T extends object ? { [Key in keyof T]: Json<T[Key]> }
  : T;

type Response<M extends keyof AdminServiceClient, T> = AdminServiceClient[M] extends (...args: never) => { read: unknown } ? T[] : T;

export type Methods = {
  [M in keyof AdminServiceDefinition & keyof AdminServiceClient]: AdminServiceDefinition[M] extends MethodDefinition<any, any, infer In, infer Out>
    ? { request: Partial<Json<In>>; response: Response<M, Json<Out>> }
    : never;
};

type Of<M extends keyof Methods> = Methods[M]["response"];

export type Status = Of<"GetStatus">;
export type PolicyStatus = Status["policies"][number];
export type Overview = Of<"GetOverview">;
export type Counts = Overview["steps"][number];
export type KnownTool = Of<"ListTools">["tools"][number];
export type ToolChange = NonNullable<Of<"AcceptToolChange">["change"]>;
export type Approval = NonNullable<Of<"AnswerApproval">["approval"]>;
export type ApprovalStanding = NonNullable<Of<"AnswerApproval">["standing"]>;
/** An approval, as one operator sees it. */
export type Asked = { approval: Approval; standing: ApprovalStanding };
export type Standing = NonNullable<KnownTool["standing"]>;
export type Grant = NonNullable<Standing["grant"]>;
export type Stop = Status["stops"][number];
export type Session = Of<"GetSession">;
export type Replayed = Of<"ReplayDraft">;
export type Suggested = Of<"SuggestEdits">;
export type PolicyFile = Draft["files"][number];
export type AuditRecord = Of<"SearchAudit">["records"][number];
export type Explanation = NonNullable<Of<"TryDraft">["explanation"]>;
export type Mark = NonNullable<Of<"MarkDecision">["mark"]>;
export type Draft = NonNullable<Of<"GetDraft">["draft"]>;
export type Problem = Of<"CheckDraft">["problems"][number];
