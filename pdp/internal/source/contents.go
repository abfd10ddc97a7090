package source

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Contents is what a policy's files hold.
type Contents struct {
	Settings *File // nil if there are none
	Modules  []engine.File
	Data     value.Value
}

// Contents fails for files that lack a signature which they need, or whose data is broken.
func (s *Files) Contents() (Contents, error) {
	s = new(*s) // it may gain settings
	data, err := s.readData()
	if err := cmp.Or(s.checkSigner(), err, s.checkReserved(data)); err != nil {
		return Contents{}, err
	}
	if bundled := data.Field(bundledSettings); bundled.Defined() {
		if err := s.addSettings(File{Name: s.path + ": data." + bundledSettings, Text: string(bundled.AppendSorted(nil))}); err != nil {
			return Contents{}, err
		}
	}
	modules, err := s.rego()
	return Contents{Settings: s.settings, Modules: modules, Data: data}, err
}

// HasSettings reports whether there are settings that set anything, or that are broken.
func (s *Files) HasSettings() bool {
	data, _ := s.readData() // if it is broken, the policy does not load
	return s.settings != nil && !isBlank(s.settings.Text) || data.Field(bundledSettings).Defined()
}

func isBlank(text string) bool {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any
		if err := decoder.Decode(&document); err != nil || document != nil {
			return errors.Is(err, io.EOF)
		}
	}
}
