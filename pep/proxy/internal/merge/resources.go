package merge

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// maxNoted bounds the resources, and each server's templates, that are remembered.
const maxNoted = 100_000

// noteResource remembers who has listed a resource or a template. URIs get no
// prefix, since results and prompts link to them.
func (g *merged) noteResource(one *member, item rawjson.Object) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if uri := rpc.String(item.Get("uri")); uri != "" && g.owners[uri] == nil && len(g.owners) < maxNoted {
		g.owners[uri] = one
	}
	if start, _, _ := strings.Cut(rpc.String(item.Get("uriTemplate")), "{"); start != "" && len(one.templates) < maxNoted {
		one.templates[start] = true
	}
}

// holders returns the server that has listed a URI, else those with a template that
// starts like it, else all that have resources.
func (g *merged) holders(m rpc.Message, uri string) []*member {
	all := g.having(m, "resources")
	g.mu.Lock()
	defer g.mu.Unlock()
	if owner := g.owners[uri]; owner != nil {
		return []*member{owner}
	}
	fitting := slices.DeleteFunc(slices.Clone(g.members), func(one *member) bool {
		for start := range one.templates {
			if strings.HasPrefix(uri, start) {
				return false
			}
		}
		return true
	})
	if len(fitting) > 0 {
		return fitting
	}
	return all
}

// inTurn asks one server after another, until one succeeds or a person has had a say.
// Failing that, the answer is a refusal by the policy, or else the first error.
func (g *merged) inTurn(m rpc.Message, to []*member, failure rpc.Message) {
	if len(to) == 0 {
		if failure.Text == nil {
			failure = rpc.Failure(m.ID, rpc.CodeInvalidParams, "No server has this resource.")
		}
		g.deliver(failure)
		return
	}
	g.ask(to[0], m, func(answer rpc.Message) {
		decision := answer.Inner("error").Inner("data").Inner("interlock/decision")
		switch rule := rpc.String(decision.Get("rule")); {
		case answer.Text == nil:
		case !answer.Failed() || strings.HasPrefix(rule, "approval.") || rpc.String(decision.Get("effect")) == "ask":
			g.deliver(answer)
		case rule != "" || failure.Text == nil:
			g.inTurn(m, to[1:], answer)
		default:
			g.inTurn(m, to[1:], failure)
		}
	})
}
