package facts

import (
	"github.com/interlock/interlock/pdp/internal/fileuri"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// addURI gathers the facts of a resource.
func (g *gathering) addURI(arg *policy.Arg, v *value.Value) {
	var err error
	g.scheme, err = fileuri.Scheme(v.Str())
	switch g.scheme {
	case "file":
		err = g.addFile(&policy.Arg{Key: arg.Key, Role: policy.Read}, v)
	case "http", "https":
		g.addURL(arg, v.Str())
	}
	if err != nil {
		g.fault("uri", "servers could read the URI in different ways: %v", err)
	}
}

// addFile rewrites a URI only if it must, since servers look resources up by their text.
func (g *gathering) addFile(arg *policy.Arg, v *value.Value) error {
	file, err := fileuri.Parse(v.Str())
	if err != nil {
		return err
	}
	p := g.resolve(arg, file.Path)
	g.record(p)
	if p.err != nil {
		return nil //nolint:nilerr // it is among the facts
	}
	if file.Dotted || p.Path != file.Path {
		*v, g.Rewritten = value.String(fileuri.Format(p.Path)+file.Suffix), true
		if file, err = fileuri.Parse(v.Str()); err != nil {
			return err
		}
	}
	for _, literal := range file.Literal {
		if other := g.resolve(arg, literal); other.err != nil || other.Exists || g.tool.Remote {
			g.record(other)
		}
	}
	return nil
}
