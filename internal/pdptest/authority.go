package pdptest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificates names the PEM files of an authority, and of a certificate from it that
// suits a client, or a server at localhost, 127.0.0.1 or pdp.test.
type Certificates struct{ CA, Certificate, Key string }

// NewCertificates writes ca.pem, cert.pem and key.pem in a folder, from a new authority.
func NewCertificates(t *testing.T, folder string) Certificates {
	t.Helper()
	must(t, os.MkdirAll(folder, 0o700))
	files := Certificates{filepath.Join(folder, "ca.pem"), filepath.Join(folder, "cert.pem"), filepath.Join(folder, "key.pem")}
	write := func(file, kind string, der []byte, err error) {
		must(t, err)
		must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	end := time.Now().Add(time.Hour)
	authority := &x509.Certificate{Subject: pkix.Name{CommonName: "authority"}, NotAfter: end, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "leaf"}, NotAfter: end, DNSNames: []string{"localhost", "pdp.test"}, IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err := x509.CreateCertificate(rand.Reader, authority, authority, signer.Public(), signer)
	write(files.CA, "CERTIFICATE", der, err)
	der, err = x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), signer)
	write(files.Certificate, "CERTIFICATE", der, err)
	der, err = x509.MarshalPKCS8PrivateKey(key)
	write(files.Key, "PRIVATE KEY", der, err)
	return files
}
