package authoring

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

// A Bundle describes one that was built, signed or verified.
type Bundle struct {
	// Revision is what its decisions carry.
	Revision string
	// Caveat, if set, says how it decides otherwise than its source.
	Caveat string
}

// BuildBundle writes a policy to an archive that Interlock and stock OPA both load. With
// the path of a private key, it signs it too.
func BuildBundle(path, output, keyFile string) (*Bundle, error) {
	if !archive.IsNamed(output) {
		return nil, fmt.Errorf("%s: a bundle's name must end in .tar.gz or .tgz", output)
	}
	files, err := source.Read(&path)
	if err != nil {
		return nil, err
	}
	loaded, err := loadAlone(files)
	if err != nil {
		return nil, err
	}
	members, err := files.Build(source.Loaded{Rules: loaded.Rules, Shadow: loaded.Shadow, ShadowRules: loaded.ShadowRules, NeverAsks: loaded.Approval.NeverAsks()})
	if err != nil {
		return nil, err
	}
	packed, err := members.Pack()
	if err == nil {
		_, err = bundle.NewReader(bytes.NewReader(packed)).WithProcessAnnotations(true).Read()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: stock OPA would refuse it: %w", path, err)
	}
	b, err := saveBundle(members, output, keyFile)
	if err != nil {
		return nil, err
	}
	if folder, _ := filepath.Abs(filepath.Dir(output)); loaded.RelativeFolder() != "" && folder != files.Folder() {
		b.Caveat = fmt.Sprintf("%q and other relative entries start from the folder that the bundle is in: "+
			"it decides as its source does only in %s, and cannot be served from a URL", loaded.RelativeFolder(), files.Folder())
	}
	return b, nil
}

// SignBundle signs an archive in place with a private key, which replaces any signature.
func SignBundle(path, keyFile string) (*Bundle, error) {
	if keyFile == "" {
		return nil, errors.New("the key's path is empty")
	}
	if !archive.IsNamed(path) {
		return nil, fmt.Errorf("%s is no .tar.gz or .tgz: build a bundle of it first", path)
	}
	files, err := source.Read(&path)
	if err != nil {
		return nil, err
	}
	if _, err := loadAlone(files); err != nil {
		return nil, err
	}
	members, err := archive.Unpack(files.Packed())
	if err != nil {
		return nil, err
	}
	return saveBundle(members, path, keyFile)
}

// VerifyBundle fails unless one of the public keys in a file has signed an archive or a
// folder as it is, and the policy in it loads.
func VerifyBundle(path, keyFile string) (*Bundle, error) {
	keys, err := archive.ReadPublicKeys(keyFile)
	if err != nil {
		return nil, err
	}
	files, err := source.ReadSigned(&path, keys)
	if err != nil {
		return nil, err
	}
	loaded, err := loadAlone(files)
	if err != nil {
		return nil, err
	}
	return &Bundle{Revision: loaded.Revision}, nil
}

// saveBundle writes only what Interlock can read back.
func saveBundle(members archive.Members, path, keyFile string) (*Bundle, error) {
	if keyFile != "" {
		key, errKey := archive.ReadPrivateKey(keyFile)
		at, errTime := signingTime()
		if err := errors.Join(errKey, errTime); err != nil {
			return nil, err
		}
		if err := members.Sign(key, at); err != nil {
			return nil, err
		}
	}
	packed, err := members.Pack()
	if err != nil {
		return nil, err
	}
	files, err := source.FromArchive(packed, path, nil, nil)
	if err != nil {
		return nil, err
	}
	return &Bundle{Revision: files.Revision()}, archive.Save(path, packed, 0o644)
}

// signingTime is now, unless a reproducible build sets it.
func signingTime() (time.Time, error) {
	text := os.Getenv("SOURCE_DATE_EPOCH")
	if text == "" {
		return time.Now(), nil
	}
	seconds, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH must be seconds since 1970, not %.40q", text)
	}
	return time.Unix(int64(seconds), 0), nil
}

func loadAlone(files *source.Files) (*policy.Policy, error) {
	g, err := point.Open(files, point.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	return g.Current().Policy, g.Close()
}
