package engine

import "github.com/open-policy-agent/opa/v1/ast"

// Checked returns the user's Rego as OPA has compiled it, or nil if there is none. It
// must not be changed, nor be read while the engine is in use.
func (e *Engine) Checked() *ast.Compiler {
	for i := range e.stages {
		if user := e.stages[i].user; user != nil {
			return user.compiled.Compiler // the stages share their modules
		}
	}
	return nil
}
