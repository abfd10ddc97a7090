package httpapi

import (
	"errors"
	"fmt"
	"mime"
	"net/http"

	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/internal/rawjson"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const maxEvaluations = 1000

// A verdict is what AuthZEN calls a decision.
type verdict struct {
	Decision bool `json:"decision"`
	Context  any  `json:"context"`
}

// authzen reports a fault of the whole request as plain text, as AuthZEN asks.
func (a api) authzen(answer func(*http.Request, node) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" {
			http.Error(w, "the Content-Type must be application/json", http.StatusBadRequest)
			return
		}
		var response any
		body, release, err := a.readBody(w, r)
		defer release()
		if err == nil {
			response, err = answer(r, parseNode("the body", body))
		}
		if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		reply(w, http.StatusOK, response)
	}
}

func (a api) evaluation(r *http.Request, request node) (any, error) { return a.evaluate(r, request) }

func (a api) evaluate(r *http.Request, request node) (verdict, error) {
	call, err := callOf(request)
	if err != nil {
		return verdict{}, err
	}
	d, err := a.decide(r, call)
	return verdict{d.GetEffect() == pb.EffectAllow, calljson.Decision(d)}, err
}

// evaluations decides in order, so that what is skipped spends no limit.
func (a api) evaluations(r *http.Request, request node) (any, error) {
	stopsAt, known := map[string]*bool{"": nil, "execute_all": nil, "deny_on_first_deny": new(false), "permit_on_first_permit": new(true)}[request.object("options").text("evaluations_semantic")]
	items, err := withDefaults(request)
	switch {
	case err != nil:
		return nil, err
	case !known:
		return nil, errors.New("options.evaluations_semantic must be execute_all, deny_on_first_deny or permit_on_first_permit")
	case len(items) == 0:
		return a.evaluation(r, request)
	}
	var verdicts []verdict
	for _, item := range items {
		v, err := a.evaluate(r, item)
		if errors.Is(err, errUnavailable) {
			return nil, err
		} else if err != nil {
			v.Context = map[string]any{"error": map[string]any{"status": statusOf(err), "message": err.Error()}}
		}
		verdicts = append(verdicts, v)
		if stopsAt != nil && *stopsAt == v.Decision {
			break
		}
	}
	return map[string]any{"evaluations": verdicts}, nil
}

// withDefaults returns a batch's evaluations, each filled in from the top level.
func withDefaults(request node) (items []node, err error) {
	var listed []rawjson.Value
	if list := request.value("evaluations"); list != nil {
		if listed, err = rawjson.ParseArray(list); err != nil {
			return nil, errors.New("evaluations must be an array")
		}
	}
	if len(listed) > maxEvaluations {
		return nil, fmt.Errorf("%w: the limit is %d evaluations", errTooLarge, maxEvaluations)
	}
	size, defaults := 0, map[string]rawjson.Value{}
	for _, name := range []string{"subject", "action", "resource", "context"} {
		defaults[name] = request.value(name)
	}
	for _, text := range listed {
		item := parseNode("an evaluation", text)
		size += len(text)
		for name, inherited := range defaults {
			if item.value(name) == nil && inherited != nil {
				item.members = item.members.With(name, inherited)
				size += len(inherited)
			}
		}
		items = append(items, item)
	}
	if size > pb.MaxMessageSize {
		return nil, fmt.Errorf("%w: with their defaults, the evaluations are over %d MiB", errTooLarge, pb.MaxMessageSize>>20)
	}
	return items, *request.fault
}
