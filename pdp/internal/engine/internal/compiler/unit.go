package compiler

import (
	"fmt"
	"maps"

	"github.com/open-policy-agent/opa/v1/ir"
)

// maxStatements bounds a program's size, where the clock bounds its time.
const maxStatements = 2_000_000

// A unit is one compilation of a plan.
type unit struct {
	plan      *Plan
	options   Options
	input     *register
	data      operand
	singles   []*register // the lists that are taken to have one element
	instances map[*function]*variants
	count     int32
	spent     int
	clock     clock
}

// variants finds a function's instance by its arguments, one level for each.
type variants struct {
	byArgument map[operand]*variants
	instance   *instance
}

// dynamic stands for any argument that is not static.
var dynamic = operand{register: new(register)}

func newUnit(p *Plan, options Options) *unit {
	input := &register{input: true}
	for _, part := range options.Known {
		input.descend(part.Path).known = part.Value
	}
	if options.Lazy != nil {
		input.descend(options.Lazy).lazy = true
	}
	return &unit{
		plan:      p,
		options:   options,
		input:     input,
		data:      p.dataOperand(),
		instances: map[*function]*variants{},
		clock:     clock{budget: options.Budget},
	}
}

// dataOperand is a constant, unless some data is live. The document is then a second input, of which the rest is known.
func (p *Plan) dataOperand() operand {
	if !p.hasLiveData {
		return operand{constant: p.data}
	}
	data := &register{input: true, lazy: true, slot: dataSlot}
	for _, part := range Fields(p.data) {
		data.descend(part.Path).known = part.Value
	}
	return operand{register: data}
}

func (u *unit) entries() []*instance {
	entries := make([]*instance, len(u.plan.entries))
	for i, f := range u.plan.entries {
		entries[i] = u.entry(f)
	}
	return entries
}

func (u *unit) entry(f *function) *instance {
	return u.instanceOf(f, []operand{{register: u.input}, u.data})
}

// spend counts one statement against the budget.
func (u *unit) spend() {
	u.spent++
	if u.spent > maxStatements {
		panic(stop{fmt.Errorf("the rules expand to over %d statements", maxStatements)})
	}
	u.clock.tick()
}

// instanceOf returns f specialised for the static ones among args.
func (u *unit) instanceOf(f *function, args []operand) *instance {
	if u.instances[f] == nil {
		u.instances[f] = new(variants)
	}
	v := u.instances[f]
	for _, arg := range args {
		if !arg.static() {
			arg = dynamic
		}
		if v.byArgument == nil {
			v.byArgument = map[operand]*variants{}
		}
		if v.byArgument[arg] == nil {
			v.byArgument[arg] = new(variants)
		}
		v = v.byArgument[arg]
	}
	if v.instance == nil {
		v.instance = u.specialise(f, args)
	}
	return v.instance
}

func (u *unit) specialise(f *function, args []operand) *instance {
	u.count++
	in := &instance{id: u.count, result: new(register), isFunction: len(f.Params) > 2} // all take input and data
	l := &lowering{unit: u, instance: in, function: f, facts: facts{in.result: {}}, copies: 1, spelled: map[ir.Local]bool{}}
	shared := map[ir.Local]operand{f.Return: {register: in.result}}
	for i, param := range f.Params {
		shared[param] = args[i]
		if !args[i].static() {
			r := new(register)
			shared[param] = operand{register: r}
			in.params = append(in.params, r)
		}
	}

	for _, rule := range f.rules {
		l.locals, l.nested = maps.Clone(shared), f.nested[rule]
		if scratch, ok := f.scratch[rule]; ok {
			l.locals[scratch] = operand{register: in.result}
		}
		start := len(in.code)
		l.block(rule)
		chain(in.code[start:])
		in.rules = append(in.rules, in.code[start])
		maps.DeleteFunc(l.facts, func(r *register, known fact) bool { return r != in.result || !known.known() })
	}

	if result := l.facts.operand(in.result); result.known() {
		in.constant, in.undefined = result.constant, !result.constant.Defined()
	}
	in.prune()
	for _, i := range in.code {
		in.raises = in.raises || i.raises
		in.size++
		if i.op == opCall && i.callee.isFunction {
			in.size = min(in.size+i.callee.size, maxStatements)
		}
	}
	return in
}

func chain(code []*instruction) {
	for i := 1; i < len(code); i++ {
		code[i-1].next = code[i]
	}
}

// child returns the register for a field of a part of the input.
func (r *register) child(field string) *register {
	if r.children == nil {
		r.children = map[string]*register{}
	}
	if r.children[field] == nil {
		r.children[field] = &register{input: true, parent: r, field: field, lazy: r.lazy}
	}
	return r.children[field]
}

func (r *register) descend(path []string) *register {
	for _, field := range path {
		r = r.child(field)
	}
	return r
}
