package engine

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var planted = flag.Bool("planted", false, "build the compiler once for each planted fault")

// TestPlantedFaultsAreCaught shows that the comparisons with OPA can fail.
func TestPlantedFaultsAreCaught(t *testing.T) {
	if !*planted {
		t.Skip("needs -planted")
	}
	for _, fault := range []struct{ name, file, right, wrong string }{
		{"an unused call's error is lost", "prune.go", "if i.raises {", "if i.raises && i.op != opBuiltin {"},
		{"a conflict is ignored", "steps.go", "ensure(!held.Defined() || value.Same(*held, m.slots[n.a]))", ""},
		{"a function keeps its last result", "steps.go", "m.slots[n.a] = value.Value{}", ""},
		{"1 differs from 1.0", "steps.go", "n.branch(value.Equal(", "n.branch(value.Same("},
		{"integers overflow", "../../../value/number.go", " && (sum > a.n) == (b.n > 0)", ""},
		{"a product is not rounded", "../../../value/binary.go", "rounded(high, low, x.exponent+y.exponent", "rounded(high, low&0, x.exponent+y.exponent"},
		{"a loop that builds an array takes any order", "loop.go", "i.op == opAppend && !made[i.target] || ", ""},
		{"a longer list is taken for its first element", "single.go", "list.Len() != 1", "list.Len() < 1"},
		{"a loop's variables are taken for constants", "loop.go", "l.facts.forget(l.target(local))", "_ = local"},
		{"the tool index skips a rule", "machine.go", "for _, rule := range guarded {", "for _, rule := range guarded[:0] {"},
	} {
		t.Run(fault.name, func(t *testing.T) {
			original, errPath := filepath.Abs(filepath.Join("internal", "compiler", fault.file))
			file, errRead := os.ReadFile(original)
			if strings.Count(string(file), fault.right) != 1 {
				t.Fatalf("%s does not hold %q once: %v", fault.file, fault.right, errRead)
			}
			faulty, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
			replace, errJSON := json.Marshal(map[string]map[string]string{"Replace": {original: faulty}})
			err := errors.Join(errPath, errJSON, os.WriteFile(overlay, replace, 0o600),
				os.WriteFile(faulty, []byte(strings.Replace(string(file), fault.right, fault.wrong, 1)), 0o600))
			if err != nil {
				t.Fatal(err)
			}
			out, err := exec.Command("go", "test", "-vet=off", "-overlay", overlay,
				"-run", "TestGeneratedPolicies|TestOrderAndSpellingAgree|TestNativesAgreeWithOPA", "-failfast", "-p=1", "./internal/compiler", ".").CombinedOutput()
			if err == nil || !strings.Contains(string(out), "--- FAIL") {
				t.Errorf("the fault was not caught:\n%s", out)
			}
		})
	}
}
