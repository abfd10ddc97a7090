package policy

import "github.com/interlock/interlock/pdp/internal/value"

// TextSettings is the settings of the input and output gates.
type TextSettings struct{}

// ToolOutput is the output key of one entry under tools.
type ToolOutput struct{}

func defaultText() TextSettings { return TextSettings{} }

func (r *reader) input(f field, _ *TextSettings)          { r.later(f) }
func (r *reader) output(f field, _ *TextSettings)         { r.later(f) }
func (r *reader) judge(f field, _ *TextSettings)          { r.later(f) }
func (r *reader) trustedCallers(f field, _ *TextSettings) { r.later(f) }

func (r *reader) toolOutput(f field) *ToolOutput {
	r.later(f)
	return nil
}

// configure adds what the text gates read to data.interlock_config.
func (*TextSettings) configure(value.Value) {}
