package archive

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/bom"
)

const (
	maxKeyFile = 1 << 20
	minRSABits = 2048
)

// A Key signs or verifies.
type Key struct {
	pem        string
	algorithms []string // that fit it; the first is the one it signs with
	// ID is a hash of its public part.
	ID string
}

// Keys are those whose signatures count.
type Keys []Key

// Has reports whether one of them has an ID.
func (keys Keys) Has(id string) bool {
	return slices.ContainsFunc(keys, func(k Key) bool { return k.ID == id })
}

// ReadPublicKeys reads a PEM file. It takes no shared secret, since a public key in
// another format would pass for one, and anyone could then sign.
func ReadPublicKeys(file string) (Keys, error) {
	return readKeys(file, func(b *pem.Block) (crypto.PublicKey, error) {
		switch b.Type {
		case "PUBLIC KEY":
			return x509.ParsePKIXPublicKey(b.Bytes)
		case "RSA PUBLIC KEY":
			return x509.ParsePKCS1PublicKey(b.Bytes)
		}
		return nil, fmt.Errorf("it holds a %s, not a PUBLIC KEY as from `openssl pkey -pubout`", b.Type)
	})
}

// ReadPrivateKey reads a PEM file.
func ReadPrivateKey(file string) (Key, error) {
	keys, err := readKeys(file, func(b *pem.Block) (_ crypto.PublicKey, err error) {
		var private any
		switch {
		case strings.HasPrefix(b.Type, "ENCRYPTED") || b.Headers["DEK-Info"] != "":
			err = errors.New("it has a passphrase: pipe it through `openssl pkey`")
		case b.Type == "PRIVATE KEY":
			private, err = x509.ParsePKCS8PrivateKey(b.Bytes)
		case b.Type == "RSA PRIVATE KEY":
			private, err = x509.ParsePKCS1PrivateKey(b.Bytes)
		case b.Type == "EC PRIVATE KEY":
			private, err = x509.ParseECPrivateKey(b.Bytes)
		default:
			err = fmt.Errorf("it holds a %s, not a PRIVATE KEY as from `openssl genpkey`", b.Type)
		}
		if signer, ok := private.(crypto.Signer); ok && err == nil {
			return signer.Public(), nil
		}
		return nil, err
	})
	if err != nil {
		return Key{}, err
	}
	if len(keys) > 1 {
		return Key{}, fmt.Errorf("the key %s: it holds %d keys, and a bundle has one signature", file, len(keys))
	}
	return keys[0], nil
}

func readKeys(file string, parse func(*pem.Block) (crypto.PublicKey, error)) (keys Keys, err error) {
	if strings.Contains(file, "-----BEGIN") {
		return nil, errors.New("name the key's file, not the key itself")
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the key: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxKeyFile+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the key: %w", err)
	}
	if len(text) > maxKeyFile {
		return nil, fmt.Errorf("the key %s: it is larger than %d MiB", file, maxKeyFile>>20)
	}
	var lines strings.Builder // as pasted: with any line ends, and indented
	for line := range strings.FieldsFuncSeq(string(bom.Decode(text)), func(r rune) bool { return r == '\r' || r == '\n' }) {
		lines.WriteString(strings.TrimSpace(line) + "\n")
	}
	unread := strings.Count(lines.String(), "-----BEGIN")
	for block, rest := pem.Decode([]byte(lines.String())); block != nil; block, rest = pem.Decode(rest) {
		unread--
		if block.Type == "EC PARAMETERS" {
			continue
		}
		key, err := newKey(block, parse)
		if err != nil {
			return nil, fmt.Errorf("the key %s: %w", file, err)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 || unread > 0 {
		return nil, fmt.Errorf("the key %s: it must be PEM, each key whole from its -----BEGIN line to its -----END line", file)
	}
	return keys, nil
}

func newKey(block *pem.Block, parse func(*pem.Block) (crypto.PublicKey, error)) (Key, error) {
	public, err := parse(block)
	if err != nil {
		return Key{}, err
	}
	key := Key{pem: string(pem.EncodeToMemory(block))}
	switch public := public.(type) {
	case *rsa.PublicKey:
		if public.N.BitLen() >= minRSABits {
			key.algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"}
		}
	case *ecdsa.PublicKey:
		key.algorithms = map[int][]string{256: {"ES256"}, 384: {"ES384"}, 521: {"ES512"}}[public.Params().BitSize]
	}
	if key.algorithms == nil {
		return Key{}, fmt.Errorf("it must be RSA of %d bits or more, or ECDSA on P-256, P-384 or P-521", minRSABits)
	}
	der, err := x509.MarshalPKIXPublicKey(public)
	key.ID = fmt.Sprintf("%x", sha256.Sum256(der))
	return key, err
}
