// Package interlockv1 is Interlock's gRPC API. Its messages also carry calls
// and decisions within a process.
package interlockv1

// The effects of a decision. Only EffectAllow lets a call run.
const (
	EffectAllow = "allow"
	EffectAsk   = "ask"
	EffectDeny  = "deny"
)

// MaxMessageSize is the most bytes in one message, on every transport.
const MaxMessageSize = 64 << 20

// The kinds of call.
const (
	KindTool     = "tool"
	KindResource = "resource"
	KindPrompt   = "prompt"
	// KindEnable asks for a disabled tool.
	KindEnable = "enable"
	// KindLog is at the output stage, for a server's log.
	KindLog = "log"
)

// The states of an [Approval].
const (
	ApprovalPending   = "pending"
	ApprovalApproved  = "approved"
	ApprovalDenied    = "denied"
	ApprovalTimeout   = "timeout"
	ApprovalCancelled = "cancelled"
	ApprovalGranted   = "granted"
	ApprovalUsed      = "used"
	ApprovalExpired   = "expired"
)

// MaxSecrets is the most of a request's secrets that are masked.
const MaxSecrets = 1000
