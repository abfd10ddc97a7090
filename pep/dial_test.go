package pep_test

import (
	"context"
	"net"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func mutual(server, client pdptest.Certificates) []pep.DialOption {
	return []pep.DialOption{pep.WithCA(server.CA), pep.WithCertificate(client.Certificate, client.Key)}
}

func TestMutualTLSAndTokens(t *testing.T) {
	const adminToken = "a-token-for-operators"
	t.Setenv("INTERLOCK_ADMIN_TOKEN", adminToken)
	f := newFleet(t, "default: allow")
	server, client := pdptest.NewCertificates(t, t.TempDir()), pdptest.NewCertificates(t, t.TempDir())
	address := f.start(anyPort, pdp.WithTLS(server.Certificate, server.Key), pdp.WithClientCA(client.CA)).Addr().String()
	for name, c := range map[string]struct {
		options []pep.DialOption
		want    codes.Code
	}{
		"everything":          {mutual(server, client), codes.OK},
		"no token":            {append(mutual(server, client), pep.WithToken("")), codes.Unauthenticated},
		"the admin token":     {append(mutual(server, client), pep.WithToken(adminToken)), codes.Unauthenticated},
		"no TLS":              {nil, codes.Unavailable},
		"no certificate":      {[]pep.DialOption{pep.WithCA(server.CA)}, codes.Unavailable},
		"another certificate": {mutual(server, server), codes.Unavailable},
		"another server":      {mutual(client, client), codes.Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := reach(t, f.dial(address, c.options...)); status.Code(err) != c.want {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
	for given, want := range map[string]codes.Code{adminToken: codes.OK, token: codes.Unauthenticated} {
		admin, err := pdp.DialAdmin(address, given, mutual(server, client)...)
		must(t, err)
		if _, err := admin.SwitchTool(t.Context(), &pb.SwitchToolRequest{Tool: "pay"}); status.Code(err) != want {
			t.Errorf("the admin API gave %v, want %v", err, want)
		}
		must(t, admin.Close())
	}
}

func TestCertificatesReload(t *testing.T) {
	f, folder, oldFolder := newFleet(t, "default: allow"), t.TempDir(), t.TempDir()
	files := pdptest.NewCertificates(t, folder)
	must(t, os.CopyFS(oldFolder, os.DirFS(folder)))
	old := pdptest.Certificates{CA: oldFolder + "/ca.pem", Certificate: oldFolder + "/cert.pem", Key: oldFolder + "/key.pem"}
	address := f.start(anyPort, pdp.WithTLS(files.Certificate, files.Key), pdp.WithClientCA(files.CA)).Addr().String()
	must(t, reach(t, f.dial(address, mutual(old, old)...)))
	early := f.dial(address, mutual(files, files)...) // it connects on first use

	must(t, os.WriteFile(files.Certificate, []byte("half written"), 0o600))
	must(t, reach(t, f.dial(address, mutual(old, old)...)))

	pdptest.NewCertificates(t, folder)
	must(t, reach(t, early))
	if reach(t, f.dial(address, mutual(files, old)...)) == nil {
		t.Error("a client of the old authority is still admitted")
	}
}

// A public listener is on loopback, but says otherwise.
type public struct{ net.Listener }

func (public) Addr() net.Addr { return &net.TCPAddr{Port: 9000} }

func TestServeRefusesToBeOpen(t *testing.T) {
	p, _ := open(t, "")
	files := pdptest.NewCertificates(t, t.TempDir())
	for cause, options := range map[string][]pdp.ServeOption{
		"other machines":       nil,
		"tokens or":            {pdp.WithTLS(files.Certificate, files.Key)},
		"needs TLS":            {pdp.WithTokenCheck(func(context.Context, string) error { return nil })},
		"has one too":          {pdp.WithClientCA(files.CA)},
		"holds no PEM":         {pdp.WithTLS(files.Certificate, files.Key), pdp.WithClientCA(files.Key)},
		"does not match":       {pdp.WithTLS(files.CA, files.Key), pdp.WithClientCA(files.CA)},
		"absent.pem: no such ": {pdp.WithTLS("absent.pem", files.Key), pdp.WithClientCA(files.CA)},
	} {
		listener, err := pdp.Listen(anyPort)
		must(t, err)
		if err := p.Serve(t.Context(), public{listener}, options...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
