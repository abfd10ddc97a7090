package secrets

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/cache"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Masks holds the scanners for a call, which know the secrets of its project and of its server.
type Masks struct {
	// Known looks at the files each time. It is for what goes to an agent.
	Known func() []*sensitive.Values
	// Output makes every mask that the output gate can, and Audit masks secrets too.
	Output, Audit *sensitive.Scanner

	onlySecrets *sensitive.Scanner
	project     *Project
}

// Redact masks only secrets, for a text that people must read otherwise whole. JSON stays JSON.
func (m *Masks) Redact(text string) string { return m.onlySecrets.Text(text).Masked }

// A Masker gives each call its Masks, under one revision of a policy. It is safe for concurrent use.
type Masker struct {
	disk     *disk.Disk
	policy   *policy.Policy
	output   *sensitive.Scanner
	projects cache.Map[string, *Masks] // by the folder as calls name it
}

const maxProjects = 256

// NewMasker reads no file until a text is masked.
func NewMasker(d *disk.Disk, p *policy.Policy) *Masker {
	m := &Masker{disk: d, policy: p, output: p.Masks()}
	m.projects.Limit = maxProjects
	return m
}

// For returns the Masks of a call, or for nil those of the working folder.
func (m *Masker) For(request *pb.DecideRequest) *Masks {
	folder := cmp.Or(request.GetProject(), request.GetCwd())
	masks, ok := m.projects.Load(folder)
	if !ok {
		folder = strings.Clone(folder)
		masks = m.newMasks(m.newProject(folder), nil)
		m.projects.Store(folder, masks, 1)
	}
	if given := request.GetSecrets(); len(given) > 0 {
		return m.newMasks(masks.project, sensitive.NewValues(given[:min(len(given), pb.MaxSecrets)]))
	}
	return masks
}

func (m *Masker) newProject(folder string) *Project {
	roots := append([]string{m.disk.Cwd}, m.policy.Matchers.Roots...)
	if absolute, err := disk.Absolute(cmp.Or(folder, "."), m.disk.Cwd, m.disk.Home); err == nil {
		roots = append([]string{absolute}, roots...)
	}
	return New(m.disk, m.policy.Matchers.Forbidden, roots)
}

// recentEnough spares the many texts of a busy audit log a look at the files for each.
const recentEnough = time.Millisecond

func (m *Masker) newMasks(project *Project, given *sensitive.Values) *Masks {
	within := func(age time.Duration) func() []*sensitive.Values {
		return func() []*sensitive.Values {
			return slices.DeleteFunc([]*sensitive.Values{project.Values(age), given}, func(v *sensitive.Values) bool { return v == nil })
		}
	}
	masks := &Masks{
		Known: within(0), Output: new(*m.output), Audit: sensitive.Secrets(m.output), onlySecrets: sensitive.Secrets(new(sensitive.Scanner)),
		project: project,
	}
	masks.Output.Known = masks.Known
	masks.Audit.Known = within(recentEnough)
	masks.onlySecrets.Known = masks.Audit.Known
	return masks
}
