package httpapi

import "testing"

func TestEvaluationGivesClaimsAndContext(t *testing.T) {
	const properties, context = `{"roles":["dev"],"org_id":9007199254740993}`, `{"session":"s","region":"eu"}`
	call, err := callOf(parseNode("the body", []byte(`{"subject":{"type":"agent","id":"a","properties":`+properties+`},
		"action":{"name":"tools/call"},"resource":{"type":"tool","id":"pay"},"context":`+context+`}`)))
	if err != nil || call.Principal.ClaimsJson != properties || call.ContextJson != context {
		t.Errorf("got %v (%v)", call, err)
	}
}
