package pdp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// testdata/operated/write.sh says how each release wrote its folder.
func TestWhatOperatorsSetInEarlierFormatsHolds(t *testing.T) {
	stored, err := filepath.Abs("testdata/operated")
	must(t, err)
	for _, name := range []string{"1/state.db", "2/state.db", "2/postgres.sql"} {
		for _, keepsApprovals := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ",approvals=", keepsApprovals), func(t *testing.T) {
				restoreOperated(t, filepath.Join(stored, name))
				if !keepsApprovals { // as a day after the grant
					tamper(t, "state", "DELETE FROM approvals")
				}
				p := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place()))
				for _, server := range []string{"db", ""} {
					expect(t, p, on(server, call("search", "{}")), "allow tool.auto")
					expect(t, p, on(server, call("search", "{}")), "deny rate.limit")
					expect(t, p, on(server, by("a1", call("send", `{"n":1}`))), "allow approval.granted")
					expect(t, p, on(server, by("a2", call("send", `{"n":1}`))), "ask tool.ask")
				}
				unnamed := func(request *pb.DecideRequest) *pb.DecideRequest { return onUnnamed("files", request) }
				for _, step := range []struct {
					call *pb.DecideRequest
					want string
				}{
					{unnamed(call("search", "{}")), "allow tool.auto"}, {unnamed(call("search", "{}")), "deny rate.limit"},
					{unnamed(by("a1", call("send", "{}"))), "allow approval.granted"}, {on("mail", by("a1", call("send", "{}"))), "ask tool.ask"},
					{on("db", call("drop", "{}")), "deny tool.disabled"}, {on("mail", call("drop", "{}")), "allow tool.default"},
					{unnamed(call("purge", "{}")), "deny tool.disabled"}, {on("db", call("purge", "{}")), "allow tool.default"},
					{by("a2", call("post", "{}")), "deny tool.disabled"}, {by("a1", call("post", "{}")), "allow tool.default"},
					{by("a2", call("wipe", "{}")), "deny tool.disabled"}, {by("a1", call("wipe", "{}")), "allow tool.auto"},
				} {
					expect(t, p, step.call, step.want)
				}
				if result := verify(t, operator(t, "ops"), ""); result.GetFault() != "" {
					t.Error(result)
				}
			})
		}
	}
}

func TestLabelsOfEarlierFormatsHold(t *testing.T) {
	stored, err := filepath.Abs("testdata/operated")
	must(t, err)
	const key = "0F3AB3C8D4F8A5F1553B9B4DF8A8C96778FA9B05C9352D0D88F56450D8356DBA" // as both releases store the session s1 of a1
	for name, literal := range map[string]string{"1/state.db": "x'%s'", "2/state.db": "x'%s'", "2/postgres.sql": `'\x%s'`} {
		t.Run(name, func(t *testing.T) {
			restoreOperated(t, filepath.Join(stored, name))
			tamper(t, "state", fmt.Sprintf("INSERT INTO labels VALUES ("+literal+", 'private', %d)", key, time.Now().Add(time.Hour).UnixNano()))
			create(t, "flows.yaml", "tools: {mail: {outbound: true}}")
			c := chat{t, []*pdp.PDP{open(t, "flows.yaml", pdp.EngineCompiled, pdp.WithState(place()))}, "a1", "s1", new(int)}
			c.call("mail", "{}", "ask flow.private")
			c.as("a1", "s2").call("mail", "{}", runs)
		})
	}
}

// restoreOperated makes a stored state the test's, as if it had just been written beside rules.yaml.
func restoreOperated(t *testing.T, file string) {
	t.Helper()
	dir := enterTempDir(t)
	create(t, "rules.yaml", "default: allow\n") // the state has a rollback from this
	if filepath.Ext(file) == ".sql" {
		statements, err := os.ReadFile(file)
		must(t, err)
		t.Setenv("PDP_TEST_STATE", pgtest.URL(t))
		tamper(t, "state", string(statements))
	} else {
		must(t, os.CopyFS("state", os.DirFS(filepath.Dir(file))))
	}
	tamper(t, "state", fmt.Sprintf(`
		UPDATE calls SET time = time + %[1]s, ends = ends + %[1]s;
		UPDATE approvals SET ends = ends + %[1]s;
		UPDATE grants SET ends = ends + %[1]s;
		UPDATE switches SET ends = ends + %[1]s;
		UPDATE sources SET source = '%[2]s';
		UPDATE revisions SET source = '%[2]s'`,
		fmt.Sprintf("(%d - (SELECT max(seen) FROM revisions))", time.Now().UnixNano()), filepath.Join(dir, "rules.yaml")))
}
