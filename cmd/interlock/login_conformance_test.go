package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// signInClient is the client that the conformance suite runs: an agent behind the proxy, and a user who
// runs what that agent is told to ask for.
func signInClient() {
	home, err := os.MkdirTemp("", "home")
	if err == nil {
		err = errors.Join(playSignIn(homeUser(home), os.Args[1]), os.RemoveAll(home))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func playSignIn(u homeUser, url string) (err error) {
	flags, err := scenarioFlags(u)
	if err = errors.Join(err, u.allowAll()); err != nil {
		return err
	}
	p, err := u.startProxy("--upstream", url)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.stop()) }()
	p.greet(os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION"))
	for _, step := range []func() string{func() string { return p.ask("tools/list", "") }, func() string { return p.call("test-tool") }} {
		answer := step()
		for tries := 0; loginAdvice.MatchString(answer) && tries < 5; tries++ { // more than the suite allows
			if out := u.run(append(strings.Fields(loginAdvice.FindStringSubmatch(answer)[1]), flags...)...); !strings.Contains(out, "Signed in") {
				return errors.New(out)
			}
			answer = step()
		}
		if !strings.Contains(answer, `"result"`) || strings.Contains(answer, `"isError":true`) {
			return errors.New(answer)
		}
	}
	return nil
}

// scenarioFlags returns the flags for the client that a scenario has registered, if it has one.
func scenarioFlags(u homeUser) (flags []string, err error) {
	var given map[string]string
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given) // most scenarios have none
	if strings.Contains(given["name"], "client-credentials") {
		flags = []string{"--client-credentials"}
	}
	switch key := filepath.Join(string(u), "key.pem"); {
	case given["private_key_pem"] != "":
		return append(flags, "--client-id", given["client_id"], "--client-key", key), os.WriteFile(key, []byte(given["private_key_pem"]), 0o600)
	case given["client_secret"] != "":
		return append(flags, "--client-id", given["client_id"], "--client-secret-env", "SECRET"), os.Setenv("SECRET", given["client_secret"])
	default:
		return []string{"--client-metadata", "https://conformance-test.local/client-metadata.json"}, nil
	}
}

func TestConformanceOfSignIn(t *testing.T) {
	t.Parallel()
	needSuite(t)
	list, err := exec.CommandContext(t.Context(), "node", suite, "list", "--client").Output()
	check(t, err)
	extensions := []string{"auth/enterprise-managed-authorization", "auth/dpop", "auth/dpop-nonce", "auth/wif-jwt-bearer"}
	scenarios := slices.DeleteFunc(regexp.MustCompile(`auth/\S+`).FindAllString(string(list), -1), func(name string) bool {
		return slices.Contains(extensions, name)
	})
	if len(scenarios) != 29 {
		t.Fatalf("the suite has %d scenarios", len(scenarios))
	}
	for _, name := range scenarios {
		t.Run(strings.TrimPrefix(name, "auth/"), func(t *testing.T) {
			t.Parallel()
			out, err := exec.CommandContext(t.Context(), "node", "--import", "./testdata/node/loopback.js", suite,
				"client", "--command", "signin-client", "--scenario", name, "--timeout", "120000").CombinedOutput()
			if err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`).Match(out) {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
