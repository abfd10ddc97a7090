package pep

import (
	"context"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/sensitive"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// WithEnvironment gives the server's variables, as NAME=value. The secrets among them
// are then masked wherever they turn up. The decision point is told only of those that
// are in what it checks anyway, and of all if a call may save a mask over one.
func WithEnvironment(variables []string) Option {
	var secrets []string
	for _, variable := range variables {
		secrets = append(secrets, sensitive.SecretsIn(variable)...)
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return !utf8.ValidString(secret) })
	own := sensitive.NewValues(secrets)
	return func(g *Guard) {
		if g.secrets == nil {
			g.secrets = own
		} else {
			g.secrets = sensitive.NewValues(slices.Concat(g.secrets.All(), own.All()))
		}
	}
}

var secretMasks = sensitive.Scanner{Mask: []string{sensitive.Secret}}

func (g *Guard) secretsIn(request *pb.DecideRequest) []string {
	if g.secrets == nil {
		return nil
	}
	if request.GetStage() == "" && secretMasks.HasMask(request.GetArgsJson()) {
		return g.secrets.All()
	}
	found := slices.Concat(g.secrets.In(request.GetArgsJson()), g.secrets.In(request.GetText()+request.GetResultJson()))
	slices.Sort(found)
	return slices.Compact(found)
}

// MaskLog returns a writer that masks the secrets in a server's log, such as its
// standard error. Root is as in a [Call]. Closing it passes on a last line that has no end.
// While the decision point fails, those in the project's files are not known.
func (g *Guard) MaskLog(out io.Writer, root string) io.WriteCloser {
	scanner := secretMasks
	if g.secrets != nil {
		scanner.Known = func() []*sensitive.Values { return []*sensitive.Values{g.secrets} }
	}
	if g.decider != nil {
		out = logWriter{g, out, root}
	}
	return sensitive.NewWriter(out, &scanner)
}

type logWriter struct {
	*Guard
	out    io.Writer
	folder string
}

func (w logWriter) Write(p []byte) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), w.timeout)
	defer cancel()
	text := valid(string(p))
	request := &pb.DecideRequest{Stage: "output", Kind: pb.KindLog, Text: &text, Cwd: w.rootOr(w.folder)}
	if answer, err := w.decider.Decide(ctx, request); err == nil && answer.GetText() != "" && answer.GetText() != text {
		_, err = io.WriteString(w.out, answer.GetText())
		return len(p), err
	}
	return w.out.Write(p)
}
