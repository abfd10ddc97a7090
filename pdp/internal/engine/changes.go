package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/value"
)

// Rules do no I/O. They say what is to change, in the sets remember, forget and spend.

// A Memo is an element of remember, or of forget, which has only a name and a key.
type Memo struct {
	Name, Key string
	// Value is JSON.
	Value string
	// Scope is one of [Scopes].
	Scope string
	// For is 0 for as long as the scope is in use.
	For time.Duration
}

// Scopes holds whose memory a value can be, the default first.
var Scopes = []string{"session", "caller", "global"}

// OwnPrefix starts the names under which the library remembers.
const OwnPrefix = "interlock."

const maxName = 256

// A Spend is an element of spend.
type Spend struct {
	// Finding is what a call gets past the limit.
	Finding
	Key           string
	Amount, Limit *big.Rat
	// Per is 0 for good.
	Per            time.Duration
	Asks, GiveBack bool
}

// The keys of each set's elements, and how many of the first ones it needs.
var elementKeys = [...]struct {
	needed int
	keys   []string
}{
	remember: {3, []string{"name", "key", "value", "for", "scope"}},
	forget:   {2, []string{"name", "key"}},
	spend:    {4, []string{"rule", "key", "amount", "limit", "per", "effect", "give_back", "reason", "message", "approvers", "group"}},
}

func checkElementKeys(element value.Value, set Effect) error {
	form := &elementKeys[set]
	for _, key := range form.keys[:form.needed] {
		if !element.Field(key).Defined() {
			return fmt.Errorf("an element needs the key %q", key)
		}
	}
	for _, key := range element.Keys() {
		if !slices.Contains(form.keys, key.Str()) {
			return fmt.Errorf("an element has no key %.40s", key)
		}
	}
	return nil
}

// checkField refuses what an element of remember, forget, spend or ask cannot have under a key.
// What may come from a call, such as an amount, is not judged here.
func checkField(key string, v value.Value) (err error) {
	switch key {
	case "name":
		if name := v.Str(); name == "" || len(name) > maxName || strings.HasPrefix(name, OwnPrefix) {
			return fmt.Errorf("name must be a string of 1 to %d bytes that does not start with %q", maxName, OwnPrefix)
		}
	case "scope":
		if !slices.Contains(Scopes, v.Str()) {
			return fmt.Errorf("scope must be one of %s, not %.40s", strings.Join(Scopes, ", "), v)
		}
	case "for", "per":
		if _, err = Lifetime(v); err != nil {
			return fmt.Errorf("%s %w", key, err)
		}
	case "effect":
		if !v.Is("deny") && !v.Is("ask") {
			return fmt.Errorf(`effect must be "deny" or "ask", not %.40s`, v)
		}
	case "give_back":
		if v.Kind() != value.KindBool {
			return fmt.Errorf("give_back must be true or false, not %.40s", v)
		}
	case "approvers":
		if v.Kind() != value.KindInt || v.Int() < 1 || v.Int() > MaxApprovers {
			return fmt.Errorf("approvers must be a whole number from 1 to %d, not %.40s", MaxApprovers, v)
		}
	case "group":
		if !IsGroup(v.Str()) {
			return fmt.Errorf(`group must be a name such as "finance", of letters, digits and _ . -, not %.40s`, v)
		}
	}
	return nil
}

// MaxApprovers is the most people that one rule can ask for.
const MaxApprovers = 10

var groupForm = pattern.Lazy(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)

// IsGroup reports whether a text can name a group of approvers.
func IsGroup(name string) bool { return groupForm().MatchString(name) }

func checkElement(element value.Value, e *entry) error {
	if err := checkElementKeys(element, e.effect); err != nil {
		return err
	}
	for i, key := range element.Keys() {
		if err := checkField(key.Str(), element.Values()[i]); err != nil && (e.isUsers || !key.Is("name")) {
			return err
		}
	}
	return nil
}

func memoOf(element value.Value, e *entry) (m Memo, err error) {
	if err := checkElement(element, e); err != nil {
		return m, err
	}
	m.Name = element.Field("name").Str()
	key := element.Field("key")
	if !key.IsString() { // a rule that looked it up as it is would never find it
		return m, fmt.Errorf(`the key under %q is no string: use sprintf("%%v", [key]), also where it is read`, m.Name)
	}
	m.Key = key.Str()
	if e.effect == forget {
		return m, nil
	}
	if !isJSON(element.Field("value")) {
		return m, fmt.Errorf("the value under %q has an object with a key that is no string", m.Name)
	}
	var room [256]byte
	m.Value = string(element.Field("value").AppendSorted(room[:0]))
	m.Scope = Scopes[max(0, slices.Index(Scopes, element.Field("scope").Str()))]
	m.For = checkedLifetime(element.Field("for"))
	return m, nil
}

func isJSON(v value.Value) bool {
	isOther := func(key value.Value) bool { return !key.IsString() }
	return !slices.ContainsFunc(v.Keys(), isOther) && !slices.ContainsFunc(v.Values(), func(inner value.Value) bool { return !isJSON(inner) })
}

// canonical makes each set a sorted array, since the engines add its members in different orders.
func canonical(v value.Value) value.Value {
	if !v.IsCollection() {
		return v
	}
	out := value.New(value.KindArray)
	if v.Kind() == value.KindObject {
		out = value.New(value.KindObject)
	}
	for i := range v.Len() {
		if key, inner := v.Entry(i); v.Kind() == value.KindObject {
			out.Put(key.Clone(), canonical(inner))
		} else {
			out.Append(canonical(inner))
		}
	}
	return out
}

// spendOf leaves Amount or Limit nil if the call has made it unusable.
func spendOf(element value.Value, e *entry) (s Spend, err error) {
	if err := checkElement(element, e); err != nil {
		return s, err
	}
	if !s.read(element, e) {
		return s, errors.New("rule, reason and message must be strings")
	}
	s.Key = keyText(element.Field("key"))
	s.Per = checkedLifetime(element.Field("per"))
	s.Asks = element.Field("effect").Is("ask")
	s.GiveBack = element.Field("give_back") == value.Bool(true)
	s.Limit = decimal(element.Field("limit"))
	if amount := decimal(element.Field("amount")); amount != nil && amount.Sign() >= 0 {
		s.Amount = amount
	}
	return s, nil
}

// decimal returns nil for what is no number.
func decimal(v value.Value) *big.Rat {
	if !v.IsNumber() {
		return nil
	}
	return v.Rat()
}

// keyText gives 7, 7.0 and "7" one budget, as a server may give them one customer.
func keyText(key value.Value) string {
	if number := decimal(key); number != nil {
		return value.Decimal(number)
	}
	if key.Kind() == value.KindArray {
		parts := value.New(value.KindArray)
		for _, part := range key.Values() {
			parts.Append(value.String(keyText(part)))
		}
		return string(parts.AppendJSON(nil))
	}
	if key.IsString() {
		return key.Str()
	}
	return key.String()
}

// unitOf returns 0 for an unknown name.
func unitOf(name string) time.Duration {
	switch name {
	case "s", "sec", "second":
		return time.Second
	case "m", "min", "minute":
		return time.Minute
	case "h", "hr", "hour":
		return time.Hour
	case "d", "day":
		return day
	case "week":
		return 7 * day
	default:
		return 0
	}
}

// inUnits reads a unit, which may be a plural, after up to nine digits and a space.
func inUnits(text string) (length time.Duration, ok bool) {
	digits := 0
	var count time.Duration
	for ; digits < min(len(text), 9) && '0' <= text[digits] && text[digits] <= '9'; digits++ {
		count = 10*count + time.Duration(text[digits]-'0')
	}
	if digits == 0 {
		count = 1
	}
	name := strings.TrimPrefix(text[digits:], " ")
	unit := cmp.Or(unitOf(name), unitOf(strings.TrimSuffix(name, "s")))
	isMilliseconds := name == "ms" && digits > 0 && digits+len(name) == len(text)
	return count * unit, unit > 0 && count <= maxLifetime/unit && !isMilliseconds
}

const (
	day         = 24 * time.Hour
	maxLifetime = 3660 * day
)

// Lifetime reads a length of time: a unit, with or without a count, a Go duration, or a number of seconds.
func Lifetime(v value.Value) (time.Duration, error) {
	text := strings.ToLower(strings.TrimSpace(v.Str()))
	if v.IsNumber() {
		text = string(v.AppendJSON(nil)) + "s"
	}
	length, ok := inUnits(text)
	if !ok {
		length, _ = time.ParseDuration(text) // it is 0 after an error
	}
	if length <= 0 || length > maxLifetime {
		return 0, fmt.Errorf(`must be a time of up to ten years, such as "min", "hour", "day", "30s" or "7d", not %.40s`, v)
	}
	return length, nil
}

// checkedLifetime is 0 for one that is absent.
func checkedLifetime(v value.Value) (length time.Duration) {
	if v.Defined() {
		length, _ = Lifetime(v) // checkField has read it
	}
	return length
}
