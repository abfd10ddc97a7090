package facts

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// maxCompared is the most bytes that one call has read from the files that it would
// write, and compared with them.
const maxCompared = 16 << 20

type maskFields struct{ kind, certain, path value.Value }

var maskRecord = value.NewRecord[maskFields]()

// maskFacts says whether the call would save one of the output gate's masks over
// the value that it stands for. No record of masks is kept: a file shows which it
// has been read as. What cannot be read is judged by the shape of the mask alone.
func (g *gathering) maskFacts() value.Value {
	if g.masked == nil {
		return value.Value{}
	}
	text := strings.Join(g.masked, "\n")
	writesRows := slices.ContainsFunc(g.sql, func(statement value.Value) bool { return statement.Field("writes").Len() > 0 })
	unseen := writesRows || g.contentSize > 0 && len(g.paths)+len(g.urls)+len(g.shell) == 0
	room := maxCompared
	for _, p := range g.paths {
		if p.err != nil || p.arg.Role != policy.Write && p.arg.Role != policy.Edit {
			continue
		}
		unseen = unseen || g.tool.Remote
		if !p.Exists || p.IsDir {
			continue
		}
		found := disk.Look(g.Disk, "masks", p.Real, func() (comparison, int) {
			old, err := readRegular(p.Real, room)
			if err != nil {
				return comparison{Unseen: true}, 0
			}
			return comparison{Kind: g.Masks.Overwritten(old, text), Size: len(old)}, 0
		})
		room -= found.Size + len(text)
		unseen = unseen || found.Unseen
		if found.Kind != "" {
			return value.Array(maskRecord.Object(&maskFields{kind: value.String(found.Kind), certain: value.Bool(true), path: value.String(p.Real)}))
		}
	}
	if kind := g.Masks.PlainMask(text); unseen && kind != "" {
		return value.Array(maskRecord.Object(&maskFields{kind: value.String(kind), certain: value.Bool(false)}))
	}
	return value.Value{}
}

// A comparison is that of a file with what would be saved in it.
type comparison struct {
	Kind   string `json:"kind,omitempty"` // of a value that a mask would replace
	Size   int    `json:"size,omitempty"`
	Unseen bool   `json:"unseen,omitempty"`
}

// readRegular returns nothing for a device or a pipe, which holds no data to lose.
func readRegular(path string, limit int) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return nil, err
	case info.Size() > int64(limit):
		return nil, errors.New("the file is too large")
	case disk.IsOpenDatabase(path):
		return nil, errors.New("the file is a database in use")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, info.Size()))
}
