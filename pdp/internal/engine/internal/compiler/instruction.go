package compiler

import (
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A register holds one value during a run. Rego has no recursion, so every
// register has a fixed place and calls need no stack.
type register struct {
	// For a register that holds a part of the input: where it comes from. It
	// has the same value wherever it is loaded, so all rules share it.
	input    bool
	parent   *register
	field    string
	children map[string]*register
	known    value.Value // its value, if that is the same in every run
	present  bool        // it is loaded and found defined before a run starts
	lazy     bool        // it may be partial, so it is looked into only where a rule does
	element  *register   // its only element, if it is taken to be a list of one

	madeAt *instruction            // the label after the block that last made it a collection
	keys   map[*ir.DotStmt]operand // what it has been looked up by

	reads   int  // by live instructions
	aliased bool // some fact may point here
	slot    int32
}

// An operand is a constant or a register.
type operand struct {
	constant value.Value
	register *register
}

func (o operand) known() bool { return o.register == nil }

// static reports whether o has one value throughout a run.
func (o operand) static() bool { return o.known() || o.register.input }

type opcode uint8

const (
	opLabel     opcode = iota
	opJump             // go to fail
	opMove             // target = args[0]
	opMoveOnce         // the same, unless target holds another value
	opMake             // target = an empty collection of kind
	opAppend           // append args[0] to target
	opPut              // put key args[0] with value args[1] into target
	opMerge            // target = args[0] merged with args[1]
	opReplace          // target = args[0], with args[1] at the path args[2]
	opLen              // target = the length of args[0]
	opDot              // target = args[0][args[1]], or fail
	opEqual            // fail unless args[0] == args[1]
	opNotEqual         // fail if args[0] == args[1]
	opIs               // fail unless args[0] is of kind
	opDefined          // fail unless args[0] is defined
	opScan             // key, target = the entry of args[0] at the cursor args[1], or fail
	opBuiltin          // target = builtin(args), or fail
	opCall             // target = callee(args), or fail
	opUndecided        // stop the run
)

// An instruction goes on to next, or to fail if its test does not hold.
type instruction struct {
	op          opcode
	target, key *register
	args        []operand
	next, fail  *instruction

	kind value.Kind
	mark int32 // for opMake and opPut: the instance that may extend the collection
	// distinct is for an opPut that builds a literal such as {x, y}. If x equals y,
	// a loop in OPA still makes two turns, so the run must stop.
	distinct bool
	// unsorted is for such an opPut whose key holds a variable. See unsortedMark.
	unsorted bool
	ordered  bool // for opScan: the turns must come in Rego's order
	builtin  *builtin
	callee   *instance

	raises bool // it can meet an error that OPA would report too
	dead   bool // control passes straight to next

	reached bool  // for opLabel: some path leads here
	facts   facts // for opLabel: what holds on all of them
}

// An instance is a function specialised for its static arguments.
type instance struct {
	id         int32
	isFunction bool        // and not a rule
	params     []*register // for the arguments that are not static
	result     *register
	// rules holds the first instruction of each rule. They run in order.
	rules []*instruction
	code  []*instruction
	size  int // of code, with that of the functions that it calls

	constant  value.Value // the result, if it is known
	undefined bool        // there is never a result
	raises    bool
}

// isRule reports whether the instance has one result throughout a run.
func (in *instance) isRule() bool { return !in.isFunction && len(in.params) == 0 }

// loads reports whether i fills a register that has one value throughout a run.
func (i *instruction) loads() bool {
	return i.op == opDot && i.target.input || i.op == opCall && i.callee.isRule()
}
