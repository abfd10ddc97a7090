package archive

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/interlock/interlock/internal/bom"
)

// SignatureName is the member that holds the signature of all others.
const SignatureName = ".signatures.json"

// keyName is what OPA looks a key up by, unless it is told another.
const keyName = "default"

// ErrUnsigned means that there is no signature.
var ErrUnsigned = errors.New("it is not signed, and a key is set: sign it with `interlock bundle sign`")

// claims is what a signature says beside its files. JWT's own iat has whole seconds.
type claims struct {
	KeyID    string    `json:"keyid"`
	IssuedAt float64   `json:"iat"`
	SignedAt time.Time `json:"signed_at"`
}

// Sign adds or replaces the signature, which says that it was made at a time.
func (m Members) Sign(key Key, at time.Time) error {
	delete(m, SignatureName)
	hasher, err := bundle.NewSignatureHasher(bundle.SHA256)
	if err != nil {
		return err
	}
	var files []bundle.FileInfo
	for _, name := range m.Names() {
		var content any = m[name]
		if bundle.IsStructuredDoc(name) {
			content = nil
			if err := util.Unmarshal(bom.Decode(m[name]), &content); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		hash, err := hasher.HashFile(content)
		if err != nil {
			return err
		}
		files = append(files, bundle.NewFile(name, hex.EncodeToString(hash), bundle.SHA256.String()))
	}
	token, err := signedToken(files, key, claims{keyName, float64(at.Unix()), at.UTC()})
	if err == nil {
		m[SignatureName], err = json.Marshal(bundle.SignaturesConfig{Signatures: []string{token}})
	}
	return err
}

// signedToken goes by a temporary file, since OPA takes claims in no other way.
func signedToken(files []bundle.FileInfo, key Key, c claims) (string, error) {
	f, err := os.CreateTemp("", "interlock-claims-*.json")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(json.NewEncoder(f).Encode(c), f.Close()); err != nil {
		return "", err
	}
	return bundle.GenerateSignedToken(files, bundle.NewSigningConfig(key.pem, key.algorithms[0], f.Name()), keyName)
}

// timeIn reads a token that has been verified.
func timeIn(token string) (time.Time, error) {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	var c claims
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	if err == nil {
		err = json.Unmarshal(payload, &c)
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("the time in its signature cannot be read: %w", err)
	}
	if c.SignedAt.IsZero() && c.IssuedAt > 0 {
		return time.Unix(int64(c.IssuedAt), 0), nil
	}
	return c.SignedAt, nil
}

// A Signature is a list of files that a key has vouched for.
type Signature struct {
	// Signer is the ID of the key.
	Signer string
	// Time is when it was made, or zero if it does not say.
	Time  time.Time
	files map[string]bundle.FileInfo
}

// Open verifies the signature among the members, but not yet the others. The key
// chooses the algorithms, never the signature.
func (keys Keys) Open(m Members) (*Signature, error) {
	text, signed := m[SignatureName]
	if !signed {
		return nil, ErrUnsigned
	}
	var config bundle.SignaturesConfig
	if err := json.Unmarshal(bom.Decode(text), &config); err != nil {
		return nil, fmt.Errorf("%s: %w", SignatureName, err)
	}
	var first error
	for _, key := range keys {
		for _, algorithm := range key.algorithms {
			known := map[string]*bundle.KeyConfig{keyName: {Key: key.pem, Algorithm: algorithm}}
			files, err := bundle.VerifyBundleSignature(config, bundle.NewVerificationConfig(known, keyName, "", nil))
			if err == nil {
				s := &Signature{Signer: key.ID, files: map[string]bundle.FileInfo{}}
				for name, file := range files {
					s.files[clean(name)] = file
				}
				s.Time, err = timeIn(config.Signatures[0])
				return s, err
			}
			if first == nil {
				first = err
			}
		}
	}
	return nil, fmt.Errorf("its signature is not by the key that is set: %w", first)
}

// Names returns the files that were signed, in order.
func (s *Signature) Names() []string { return slices.Sorted(maps.Keys(s.files)) }

// Check requires that the members be exactly those that were signed.
func (s *Signature) Check(m Members) error {
	left := maps.Clone(s.files)
	for _, name := range m.Names() {
		content := m[name]
		if bundle.IsStructuredDoc(name) { // its meaning is signed, so it must be read as the policy reads it
			content = bom.Decode(content)
		}
		switch _, signed := left[name]; {
		case name == SignatureName:
		case !signed:
			return fmt.Errorf("%q was added after it was signed", name)
		case bundle.VerifyBundleFile(name, *bytes.NewBuffer(content), left) != nil:
			return fmt.Errorf("%q was changed after it was signed", name)
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("%q was removed after it was signed", slices.Min(slices.Collect(maps.Keys(left))))
	}
	return nil
}
