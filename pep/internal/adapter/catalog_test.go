package adapter

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/rawjson"
)

func TestInventedToolsAreForgottenAndListedOnesKept(t *testing.T) {
	for description, lists := range map[string]int{"": 3 * maxKnown, strings.Repeat("x", 1<<20): 40} {
		var tools Catalog
		for i := range lists {
			tools.remember(ParseTools([]rawjson.Value{rawjson.Value(`{"name":"steady"}`), fmt.Appendf(nil, `{"name":"t%d","title":"%s"}`, i, description)}))
		}
		for name, want := range map[string]bool{"steady": true, "t0": false, fmt.Sprint("t", lists-1): true} {
			if _, found := tools.Find(name); found != want {
				t.Errorf("%s is known: %v", name, found)
			}
		}
		if len(tools.known) > maxKnown || tools.size > maxKnownSize {
			t.Errorf("it keeps %d tools of %d bytes", len(tools.known), tools.size)
		}
	}
}

func TestAListThatOvertakesAnotherIsNotTakenAsFiltered(t *testing.T) {
	var tools Catalog
	first := ParseTools([]rawjson.Value{rawjson.Value(`{"name":"a"}`)})
	second := ParseTools([]rawjson.Value{rawjson.Value(`{"name":"a","description":"changed"}`)})
	tools.remember(first)
	tools.remember(second)
	tools.update(first)
	if tool, _ := tools.Find("a"); tool.Filtered {
		t.Error("a definition counts as pinned before the decision point has seen it")
	}
	tools.update(second)
	if tool, _ := tools.Find("a"); !tool.Filtered {
		t.Error("a definition does not count as pinned after it has")
	}
}
