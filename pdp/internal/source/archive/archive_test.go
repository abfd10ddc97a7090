package archive_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/bundle"
	"golang.org/x/text/encoding/unicode"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

func get[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, name string, err error, part string) {
	t.Helper()
	if (err == nil) != (part == "") || err != nil && !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got the error %v, want %q", name, err, part)
	}
}

func signed(t *testing.T, keyFile string) archive.Members {
	t.Helper()
	m := archive.Members{"règles/a.rego": []byte("package a\n"), "data.json": []byte(`{"n": 1}`), ".manifest": []byte("{}"), "rules.yaml": []byte("default: deny")}
	must(t, m.Sign(get(archive.ReadPrivateKey(keyFile)), time.Now()))
	return m
}

func verify(m archive.Members, keyFile string) error {
	keys, err := archive.ReadPublicKeys(keyFile)
	if err != nil {
		return err
	}
	signature, err := keys.Open(m)
	if err != nil {
		return err
	}
	return signature.Check(m)
}

func signedByOPA(t *testing.T, key, algorithm string) archive.Members {
	t.Helper()
	b := bundle.Bundle{Data: map[string]any{"n": 1}, Modules: []bundle.ModuleFile{{URL: "/p/a.rego", Raw: []byte("package a\n")}}}
	must(t, b.GenerateSignature(bundle.NewSigningConfig(key, algorithm, ""), "any", false))
	var packed bytes.Buffer
	must(t, bundle.NewWriter(&packed).Write(b))
	return get(archive.Unpack(packed.Bytes()))
}

func TestSignaturesAreOPAs(t *testing.T) {
	t.Chdir(t.TempDir())
	rsaKey := get(rsa.GenerateKey(rand.Reader, 2048))
	for algorithm, key := range map[string]crypto.Signer{
		"RS256": rsaKey, "PS512": rsaKey,
		"ES256": get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), "ES512": get(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)),
	} {
		pdptest.WriteKeys(t, "k", key)
		wantError(t, algorithm+" from OPA", verify(signedByOPA(t, "k.pem", algorithm), "k.pub"), "")
		wantError(t, "the public key as a secret", verify(signedByOPA(t, "k.pub", "HS256"), "k.pub"), "not by the key")
		if algorithm != "PS512" {
			known := map[string]*bundle.KeyConfig{"default": {Key: string(get(os.ReadFile("k.pub"))), Algorithm: algorithm}}
			reader := bundle.NewReader(bytes.NewReader(get(signed(t, "k.pem").Pack())))
			_, err := reader.WithBundleVerificationConfig(bundle.NewVerificationConfig(known, "", "", nil)).Read()
			wantError(t, algorithm+" to OPA", err, "")
		}
	}
}

func TestAlteredMembers(t *testing.T) {
	t.Chdir(t.TempDir())
	pdptest.NewKeys(t, "k")
	pdptest.NewKeys(t, "other")
	original := signed(t, "k.pem")
	for _, test := range []struct{ name, content, want string }{
		{"data.json", "\uFEFF{\r\n\"n\":1}", ""},
		{"data.json", `{"n": 2}`, `"data.json" was changed`},
		{"rules.yaml", "default: allow", `"rules.yaml" was changed`},
		{"règles/a.rego", "", `"règles/a.rego" was removed`},
		{"b.rego", "package b", `"b.rego" was added`},
		{"patch.json", "{}", `"patch.json" was added`},
		{archive.SignatureName, "", "not signed"},
		{archive.SignatureName, "{}", "missing JWT"},
		{archive.SignatureName, string(signed(t, "other.pem")[archive.SignatureName]), "not by the key"},
	} {
		m := maps.Clone(original)
		m[test.name] = []byte(test.content)
		if test.content == "" {
			delete(m, test.name)
		}
		wantError(t, test.name, verify(m, "k.pub"), test.want)
	}
}

func TestKeyFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	pdptest.NewKeys(t, "k")
	pdptest.NewKeys(t, "other")
	pdptest.WriteKeys(t, "short", get(rsa.GenerateKey(rand.Reader, 1024)))
	pdptest.WriteKeys(t, "ed", ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	text := func(name string) string { return string(get(os.ReadFile(name))) }
	m, public := signed(t, "k.pem"), text("k.pub")
	for name, test := range map[string]struct{ text, want string }{
		"BOM and CRLF": {"\uFEFF" + strings.ReplaceAll(public, "\n", "\r\n"), ""},
		"UTF-16":       {get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(public)), ""},
		"pasted":       {"# clé\n  " + strings.ReplaceAll(public, "\n", "\n\n  "), ""},
		"second":       {text("other.pub") + public, ""},
		"another":      {text("other.pub"), "not by the key"},
		"one cut":      {public + text("other.pub")[:80], "each key whole"},
		"empty":        {"", "must be PEM"},
		"secret":       {"a shared secret", "must be PEM"},
		"private":      {text("k.pem"), "not a PUBLIC KEY"},
		"short":        {text("short.pub"), "2048 bits"},
		"Ed25519":      {text("ed.pub"), "must be RSA"},
	} {
		must(t, os.WriteFile("clé.pub", []byte(test.text), 0o600))
		wantError(t, name, verify(m, "clé.pub"), test.want)
	}
	_, err := archive.ReadPrivateKey("k.pub")
	wantError(t, "signing with a public key", err, "not a PRIVATE KEY")
	if _, err := archive.ReadPrivateKey(text("k.pem")); err == nil || strings.Contains(err.Error(), "BEGIN") {
		t.Errorf("for a key in place of its path, got %v", err)
	}
}

func TestBrokenArchives(t *testing.T) {
	pack := func(headers ...tar.Header) []byte {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		files := tar.NewWriter(zipped)
		for _, h := range headers {
			must(t, files.WriteHeader(&h))
		}
		must(t, zipped.Close())
		return packed.Bytes()
	}
	whole := pack(tar.Header{Name: "a.rego"})
	for want, packed := range map[string][]byte{
		"":               whole,
		"no .tar.gz":     []byte("<html>Sign in</html>"),
		"is broken":      whole[:len(whole)-4],
		`"a.rego" twice`: pack(tar.Header{Name: "/a.rego"}, tar.Header{Name: "./a.rego"}),
		"larger than":    pack(tar.Header{Name: "a", Size: 1 << 30}),
	} {
		_, err := archive.Unpack(packed)
		wantError(t, want, err, want)
	}
}
