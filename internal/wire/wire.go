// Package wire holds what the decision point and the enforcement points must
// agree on, beyond the proto messages.
package wire

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"time"
	"unicode/utf8"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// RuleInvalid denies a call that cannot be read.
const RuleInvalid = "call.invalid"

// PatienceHeader is the metadata that says how long each call of a stream may take.
const PatienceHeader = "interlock-patience"

// Window is the size of gRPC's flow-control windows. A fixed one spares each
// call the pings with which gRPC would otherwise estimate it.
const Window = 4 << 20

// IDLength is the length of what NewID returns.
const IDLength = 36

// NewID returns a version 7 UUID for the time, so that IDs sort by time. It is
// unique, but not secret.
func NewID(now time.Time) string {
	const perMilli = int64(time.Millisecond)
	nanos := now.UnixNano()
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(nanos/perMilli<<16|0x7000|nanos%perMilli<<12/perMilli))
	binary.BigEndian.PutUint64(id[8:], rand.Uint64()>>2|1<<63)
	const digits = "0123456789abcdef"
	text := [IDLength]byte{8: '-', 13: '-', 18: '-', 23: '-'}
	for i, at := range &[...]uint8{0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34} {
		text[at], text[at+1] = digits[id[i]>>4], digits[id[i]&15]
	}
	return string(text[:])
}

// Message returns what an agent is told of a deny or an ask.
func Message(effect, rule, id, advice string) string {
	verb := "denied this call"
	if effect == pb.EffectAsk {
		verb = "needs a person to approve this call"
	}
	return strings.TrimSpace("Interlock " + verb + " (rule " + rule + ", decision " + id + "). " + advice)
}

// Name returns what a call is for, as people are shown it: "db/query", "prompt
// db/review" or "resource db".
func Name(kind, server, tool string) string {
	name := strings.TrimPrefix(server+"/"+tool, "/")
	if kind == pb.KindResource || kind == pb.KindPrompt {
		return strings.TrimRight(kind+" "+name, " /")
	}
	return name
}

// UTF8 makes a text fit for a proto string. File names need not be.
func UTF8(text string) string {
	if utf8.ValidString(text) { // that is much quicker
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Deny returns a decision that no policy was consulted for.
func Deny(rule, reason, advice string) *pb.DecideResponse {
	id := NewID(time.Now())
	return &pb.DecideResponse{
		Id: id, Effect: pb.EffectDeny, Rule: rule, Rules: []string{rule},
		Reason: reason, Message: Message(pb.EffectDeny, rule, id, advice),
	}
}

// Invalid returns the decision on a call that cannot be read.
func Invalid(err error) *pb.DecideResponse {
	return Deny(RuleInvalid, err.Error(), Correct(err.Error()))
}

// Correct returns the advice for a call that cannot be read.
func Correct(cause string) string { return "Correct the call: " + cause + "." }
