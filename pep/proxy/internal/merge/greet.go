package merge

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// greet answers initialize or server/discover with all that the servers offer.
func (g *merged) greet(m rpc.Message) {
	g.gather(fanout{to: g.members, build: same(m), done: func(all []reply) {
		for _, r := range all {
			g.greeted(r)
		}
		if legacy := slices.IndexFunc(all, speaksOtherRevision); m.Method == rpc.Discover && legacy >= 0 && !slices.ContainsFunc(all, isOnlyModern) {
			r := all[legacy] // a client that falls back to initialize then gets every server
			g.deliver(r.Set(rawjson.Quote(r.from.Name+": "+rpc.String(r.At("error", "message"))), "error", "message"))
		} else if kept, goOn := g.successes(m, all); goOn {
			g.deliver(success(m, joinGreetings(m, kept, len(all))))
		}
	}, later: func(r reply) {
		if m.Method != rpc.Initialize {
			return
		}
		g.greeted(r)
		for _, notice := range rpc.ListsChanged(r.Inner("result").Inner("capabilities")) {
			g.deliver(notice)
		}
	}})
}

func (g *merged) greeted(r reply) {
	g.mu.Lock()
	defer g.mu.Unlock()
	r.from.capabilities = r.Inner("result").Inner("capabilities")
	r.from.otherRevision = speaksOtherRevision(r)
}

// speaksOtherRevision is false of a server that is merely down.
func speaksOtherRevision(r reply) bool { return r.Failed() && r.Code() != rpc.CodeInternal }

func isOnlyModern(r reply) bool {
	return !r.Failed() && !slices.ContainsFunc(revisions(r), func(revision string) bool { return revision < rpc.FirstModern })
}

func revisions(r reply) (all []string) {
	listed, _ := rawjson.ParseArray(r.At("result", "supportedVersions"))
	for _, revision := range listed {
		all = append(all, rpc.String(revision))
	}
	return all
}

func joinGreetings(request rpc.Message, all []reply, asked int) (result rawjson.Object) {
	// A server that is down now may have tools later.
	capabilities := rawjson.Value(`{"tools":{}}`)
	var instructions []string
	newest, support := "", map[string]int{}
	for _, r := range all {
		own := r.Inner("result")
		capabilities = union(capabilities, own.Get("capabilities"))
		newest = max(newest, rpc.String(own.Get("protocolVersion")))
		if text := rpc.String(own.Get("instructions")); text != "" {
			instructions = append(instructions, "For the tools and prompts whose names start with "+r.from.Prefix+":\n"+text)
		}
		for _, revision := range revisions(r) {
			support[revision]++
		}
	}
	offered, _ := rawjson.ParseObject(capabilities)
	for _, kind := range []string{"tools", "prompts", "resources"} {
		if offered.Get(kind) != nil {
			offered = offered.With(kind, offered.Inner(kind).With("listChanged", rawjson.Value("true")).JSON())
		}
	}
	result = result.With("capabilities", offered.JSON())
	if instructions != nil {
		result = result.With("instructions", rawjson.Quote(strings.Join(instructions, "\n\n")))
	}
	if request.Method == rpc.Initialize {
		return result.With("protocolVersion", rawjson.Quote(newest)).With("serverInfo", rawjson.Value(rpc.OwnInfo))
	}
	var shared []rawjson.Value
	for _, revision := range slices.Backward(slices.Sorted(maps.Keys(support))) {
		if support[revision] >= len(all) {
			shared = append(shared, rawjson.Quote(revision))
		}
	}
	return cacheHints(result.With("supportedVersions", rawjson.Array(shared)), all, asked)
}

// union joins capabilities or filters: objects by key, arrays end to end, and true wins.
func union(a, b rawjson.Value) rawjson.Value {
	switch {
	case a.Kind() == '{' && b.Kind() == '{':
		joined, _ := rawjson.ParseObject(a)
		others, _ := rawjson.ParseObject(b)
		for _, other := range others {
			joined = joined.With(other.Name, union(joined.Get(other.Name), other.Value))
		}
		return joined.JSON()
	case a.Kind() == '[' && b.Kind() == '[':
		joined, _ := rawjson.ParseArray(a)
		others, _ := rawjson.ParseArray(b)
		seen := map[string]bool{}
		return rawjson.Array(slices.DeleteFunc(append(joined, others...), func(v rawjson.Value) bool {
			defer func() { seen[string(v)] = true }()
			return seen[string(v)]
		}))
	case a == nil || a.Kind() == 'f' && b != nil:
		return b
	default:
		return a
	}
}

// cacheHints lets a result live as long as its shortest part, and not at all if
// it lacks some of the parts that were asked for.
func cacheHints(result rawjson.Object, parts []reply, asked int) rawjson.Object {
	lives := []int{}
	for _, r := range parts {
		life, _ := strconv.Atoi(string(r.At("result", "ttlMs"))) // without one, it is 0
		lives = append(lives, max(life, 0))
	}
	if len(parts) < max(asked, 1) {
		lives = append(lives, 0)
	}
	return result.With("ttlMs", rawjson.Value(strconv.Itoa(slices.Min(lives)))).With("cacheScope", rawjson.Quote("private"))
}
