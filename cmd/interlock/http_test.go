package main

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestServeHTTPS(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs signals")
	}
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	dir, token := t.TempDir(), "0123456789abcdef"
	for name, text := range map[string][]byte{
		"callers": []byte("gateway " + token),
		"chain":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"private": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "interlock", "serve", "--state", t.TempDir(), "--http", "127.0.0.1:0",
		"--tokens", "callers", "--tls-cert", "chain", "--tls-key", "private")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GORACE="+quickExit)
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	_, url, found := strings.Cut(strings.TrimSpace(line), "msg=listening url=")
	if !found {
		t.Fatalf("the first line is %q", line)
	}

	read := func(path string) string { return `{"tool":"read_file","args":{"path":"` + path + `"}}` }
	for _, c := range []struct{ method, path, token, body, want string }{
		{"GET", "/healthz", "", "", `^200 ok`},
		{"GET", "/.well-known/authzen-configuration", "", "", `^200 .*"access_evaluation_endpoint":"` + url + `/access/v1/evaluation"`},
		{"POST", "/access/v1/evaluation", "", "{}", `^401 `},
		{"POST", "/v1/decide", token + "0", read("chain"), `^401 `},
		{"POST", "/v1/decide", token, read("chain"), `^200 .*"effect":"allow"`},
		{"POST", "/v1/decide", token, read("callers"), `^200 .*"rule":"path.forbidden"`},
		{"POST", "/v1/decide", token, read("private"), `^200 .*"rule":"path.forbidden"`},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, url+c.path, strings.NewReader(c.body))
		check(t, err)
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := lender.Client().Do(request)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, errors.Join(err, response.Body.Close()))
		if got := fmt.Sprintf("%d %s", response.StatusCode, body); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s %s: got %s, want %s", c.path, c.body, got, c.want)
		}
	}
	check(t, cmd.Process.Signal(os.Interrupt))
	check(t, cmd.Wait())
}
