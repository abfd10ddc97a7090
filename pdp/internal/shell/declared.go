package shell

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/programs"
)

// A declaration is what a file of tasks says of one.
type declaration struct {
	Exists   bool `json:"exists,omitempty"` // the file
	Found    bool `json:"found,omitempty"`
	SendsOut bool `json:"sends,omitempty"`
}

func declaredIn(view disk.View, file, name string) declaration {
	const maxSize = 1 << 20
	return disk.Look(view, "task "+name, file, func() (declaration, int) {
		info, err := os.Stat(file)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
			return declaration{Exists: err == nil}, 0
		}
		text, _ := os.ReadFile(file) // one that cannot be read declares nothing
		return follow(filepath.Ext(file), strings.ReplaceAll(bom.Trim(string(text)), "\r\n", "\n"), name), 0
	})
}

var taskName = regexp.MustCompile(`\w(?:[\w:.-]*\w)?`)

// follow looks at a task, and at each other task of its file that it names.
func follow(extension, text, name string) declaration {
	const mostNames = 256
	d, queue := declaration{Exists: true}, []string{name}
	for i := 0; i < len(queue) && i < mostNames && !d.SendsOut; i++ {
		body, found := taskText(extension, text, queue[i])
		if !found {
			continue
		}
		d.Found, d.SendsOut = true, programs.SendsOut(body)
		for _, other := range taskName.FindAllString(body, mostNames) {
			if !slices.Contains(queue, other) && strings.Count(text, other) > 1 { // one of them declares it
				queue = append(queue, other)
			}
		}
	}
	return d
}

// taskText returns what a task runs, as its file has it.
func taskText(extension, text, name string) (body string, found bool) {
	var file struct{ Scripts, Tasks map[string]any }
	switch extension {
	case ".json":
		_ = json.Unmarshal([]byte(text), &file) // what does not parse declares nothing
	case ".yml", ".yaml":
		_ = yaml.Unmarshal([]byte(text), &file) // the same
	case ".toml":
		return tomlTask(text, name)
	default:
		return recipe(text, name)
	}
	task := []any{file.Scripts[name], file.Tasks[name], file.Scripts["pre"+name], file.Scripts["post"+name]}
	written, err := json.Marshal(task)
	return string(written), err == nil && (task[0] != nil || task[1] != nil)
}

// tomlTask knows [tasks.NAME], and NAME = … under [tasks].
func tomlTask(text, name string) (body string, found bool) {
	bare := strings.NewReplacer(`"`, "", "'", "", " ", "", "\t", "")
	table := ""
	for line := range strings.Lines(text) {
		if header, _, closed := strings.Cut(bare.Replace(line), "]"); strings.HasPrefix(line, "[") && closed {
			table = header[1:]
		}
		key, _, assigns := strings.Cut(bare.Replace(line), "=")
		if table == "tasks."+name || table == "tasks" && assigns && key == name {
			body, found = body+withoutComment(line), true
		}
	}
	return body, found
}

var ruleHead = regexp.MustCompile(`^@?([^\s:#][^:#]*)::?(?:[^=:]|$)`)

// recipe reads a makefile or a justfile. The body starts with the task's prerequisites.
func recipe(text, name string) (body string, found bool) {
	inside := false
	for line := range strings.Lines(text) {
		if head := ruleHead.FindStringSubmatch(line); head != nil {
			inside = slices.Contains(strings.Fields(head[1]), name)
		} else if !strings.ContainsAny(line[:1], " \t#\n") {
			inside = false
		}
		if inside {
			body, found = body+withoutComment(line), true
		}
	}
	return body, found
}

func withoutComment(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return ""
	}
	code, _, _ := strings.Cut(line, " ## ")
	return code + "\n"
}
