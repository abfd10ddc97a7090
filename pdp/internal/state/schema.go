package state

import "github.com/interlock/interlock/pdp/internal/database"

// Schema is the tables of the state. Times are nanoseconds since the Unix epoch, and ends
// is when a row stops counting. PostgreSQL's B-trees take no long key, so names that
// callers choose have hash indexes there, and [database.LockState] keeps them unique.
var Schema = database.Schema{Name: "state", Migrations: []database.Migration{{
	SQLite: `
CREATE TABLE versions (approvals INTEGER NOT NULL, switches INTEGER NOT NULL, definitions INTEGER NOT NULL) STRICT;
INSERT INTO versions VALUES (0, 0, 0);

CREATE TABLE approvals (
	id TEXT PRIMARY KEY, digest BLOB NOT NULL, state TEXT NOT NULL, open INTEGER NOT NULL, ends INTEGER NOT NULL,
	version INTEGER NOT NULL, size INTEGER NOT NULL, body BLOB NOT NULL
) STRICT;
CREATE INDEX open_approvals ON approvals (digest) WHERE open;
CREATE INDEX approvals_by_end ON approvals (open, ends, size);
CREATE INDEX approvals_by_version ON approvals (version);

CREATE TABLE grants (
	caller TEXT, server TEXT, tool TEXT, kind TEXT, ends INTEGER NOT NULL, approval TEXT NOT NULL, approver TEXT NOT NULL,
	PRIMARY KEY (caller, server, tool, kind)
) STRICT, WITHOUT ROWID;

CREATE TABLE switches (id INTEGER PRIMARY KEY, tool TEXT NOT NULL, server TEXT, caller TEXT, enabled INTEGER NOT NULL,
	ends INTEGER, operator TEXT NOT NULL) STRICT;

CREATE TABLE tools (server TEXT, tool TEXT, policy TEXT NOT NULL, ends INTEGER NOT NULL, PRIMARY KEY (server, tool)) STRICT, WITHOUT ROWID;

CREATE TABLE definitions (
	server TEXT NOT NULL, origin TEXT NOT NULL, tool TEXT NOT NULL, digest BLOB NOT NULL, state TEXT NOT NULL, id TEXT NOT NULL,
	seen INTEGER NOT NULL, size INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (server, origin, tool, digest)
) STRICT;

CREATE TABLE revisions (
	number INTEGER PRIMARY KEY, source TEXT NOT NULL, id TEXT NOT NULL, seen INTEGER NOT NULL, files BLOB NOT NULL, UNIQUE (source, id)
) STRICT;
CREATE TABLE sources (source TEXT PRIMARY KEY, head TEXT NOT NULL, digest TEXT NOT NULL, private TEXT NOT NULL, rollback TEXT NOT NULL) STRICT;

CREATE TABLE calls (key BLOB, number INTEGER, time INTEGER NOT NULL, ends INTEGER NOT NULL, retry BLOB, PRIMARY KEY (key, number)) STRICT, WITHOUT ROWID;
CREATE INDEX calls_by_end ON calls (ends);
CREATE INDEX calls_by_retry ON calls (retry) WHERE retry IS NOT NULL;

CREATE TABLE labels (key BLOB, label TEXT, ends INTEGER NOT NULL, PRIMARY KEY (key, label)) STRICT, WITHOUT ROWID;
CREATE INDEX labels_by_end ON labels (ends)`,
	Postgres: `
CREATE TABLE versions (approvals bigint NOT NULL, switches bigint NOT NULL, definitions bigint NOT NULL);
INSERT INTO versions VALUES (0, 0, 0);

CREATE TABLE approvals (
	id text COLLATE "C" PRIMARY KEY, digest bytea NOT NULL, state text NOT NULL, open boolean NOT NULL, ends bigint NOT NULL,
	version bigint NOT NULL, size bigint NOT NULL, body bytea NOT NULL
);
CREATE INDEX open_approvals ON approvals (digest) WHERE open;
CREATE INDEX approvals_by_end ON approvals (open, ends, size);
CREATE INDEX approvals_by_version ON approvals (version);

CREATE TABLE grants (
	caller text NOT NULL, server text NOT NULL, tool text NOT NULL, kind text NOT NULL, ends bigint NOT NULL, approval text NOT NULL, approver text NOT NULL
);
CREATE INDEX grants_by_caller ON grants USING hash (caller);

CREATE TABLE switches (id bigint PRIMARY KEY, tool text NOT NULL, server text, caller text, enabled boolean NOT NULL, ends bigint, operator text NOT NULL);

CREATE TABLE tools (server text NOT NULL, tool text NOT NULL, policy text NOT NULL, ends bigint NOT NULL);
CREATE INDEX tools_by_name ON tools USING hash (tool);

CREATE TABLE definitions (
	server text NOT NULL, origin text NOT NULL, tool text COLLATE "C" NOT NULL, digest bytea NOT NULL, state text NOT NULL, id text NOT NULL,
	seen bigint NOT NULL, size bigint NOT NULL, body text NOT NULL
);
CREATE INDEX definitions_by_server ON definitions USING hash (server);
CREATE INDEX definitions_by_tool ON definitions USING hash (tool);

CREATE TABLE revisions (number bigint PRIMARY KEY, source text NOT NULL, id text NOT NULL, seen bigint NOT NULL, files bytea NOT NULL);
CREATE TABLE sources (source text NOT NULL, head text NOT NULL, digest text NOT NULL, private text NOT NULL, rollback text NOT NULL);

CREATE TABLE calls (key bytea, number bigint, time bigint NOT NULL, ends bigint NOT NULL, retry bytea, PRIMARY KEY (key, number));
CREATE INDEX calls_by_end ON calls (ends);
CREATE INDEX calls_by_retry ON calls (retry) WHERE retry IS NOT NULL;

CREATE TABLE labels (key bytea, label text NOT NULL, ends bigint NOT NULL);
CREATE INDEX labels_by_key ON labels (key);
CREATE INDEX labels_by_end ON labels (ends)`,
}, {
	SQLite: `
ALTER TABLE tools ADD risk TEXT NOT NULL DEFAULT '';
ALTER TABLE tools ADD mode TEXT NOT NULL DEFAULT '';
ALTER TABLE tools ADD demands TEXT NOT NULL DEFAULT '';
CREATE TABLE logins (id TEXT PRIMARY KEY, operator TEXT NOT NULL, role TEXT NOT NULL, credential TEXT NOT NULL, ends INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE marks (
	decision TEXT PRIMARY KEY, time INTEGER NOT NULL, rule TEXT NOT NULL, operator TEXT NOT NULL, comment TEXT NOT NULL, test_case TEXT NOT NULL
) STRICT`,
	Postgres: `
ALTER TABLE tools ADD risk text NOT NULL DEFAULT '', ADD mode text NOT NULL DEFAULT '', ADD demands text NOT NULL DEFAULT '';
CREATE TABLE logins (id text PRIMARY KEY, operator text NOT NULL, role text NOT NULL, credential text NOT NULL, ends bigint NOT NULL);
CREATE TABLE marks (
	decision text PRIMARY KEY, time bigint NOT NULL, rule text NOT NULL, operator text NOT NULL, comment text NOT NULL, test_case text NOT NULL
)`,
}, {
	SQLite: `
ALTER TABLE grants RENAME TO unbound_grants;
CREATE TABLE grants (
	caller TEXT NOT NULL, server TEXT, tool TEXT NOT NULL, kind TEXT NOT NULL, ends INTEGER NOT NULL, approval TEXT NOT NULL, approver TEXT NOT NULL,
	rule TEXT, aliases TEXT NOT NULL
) STRICT;
INSERT INTO grants SELECT caller, nullif(server, ''), tool, kind, ends, approval, approver, NULL, '' FROM unbound_grants;
DROP TABLE unbound_grants;
CREATE INDEX grants_by_caller ON grants (caller, tool);
CREATE INDEX grants_by_approval ON grants (approval);
ALTER TABLE tools ADD aliases TEXT NOT NULL DEFAULT '';
ALTER TABLE sources ADD unseen TEXT NOT NULL DEFAULT '';
ALTER TABLE sources ADD signed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sources ADD loader TEXT NOT NULL DEFAULT '{}';
CREATE TABLE actions (id TEXT PRIMARY KEY, record BLOB NOT NULL) STRICT;
CREATE TABLE token_files (path TEXT NOT NULL) STRICT;
ALTER TABLE versions ADD sources INTEGER NOT NULL DEFAULT 0;
ALTER TABLE approvals ADD caller BLOB NOT NULL DEFAULT x'';
DROP INDEX approvals_by_end;
CREATE INDEX approvals_by_end ON approvals (open, ends, size, caller)`,
	Postgres: `
ALTER TABLE grants ALTER server DROP NOT NULL, ADD rule text, ADD aliases text NOT NULL DEFAULT '';
UPDATE grants SET server = NULL WHERE server = '';
CREATE INDEX grants_by_approval ON grants (approval);
ALTER TABLE tools ADD aliases text NOT NULL DEFAULT '';
ALTER TABLE sources ADD unseen text NOT NULL DEFAULT '', ADD signed bigint NOT NULL DEFAULT 0, ADD loader text NOT NULL DEFAULT '{}';
CREATE TABLE actions (id text COLLATE "C" PRIMARY KEY, record bytea NOT NULL);
CREATE TABLE token_files (path text NOT NULL);
ALTER TABLE versions ADD sources bigint NOT NULL DEFAULT 0;
ALTER TABLE approvals ADD caller bytea NOT NULL DEFAULT '';
DROP INDEX approvals_by_end;
CREATE INDEX approvals_by_end ON approvals (open, ends, size, caller)`,
	Then: bindGrants,
}, {
	SQLite: `
CREATE TABLE scopes (
	key BLOB PRIMARY KEY, kind TEXT NOT NULL, realm TEXT NOT NULL, caller TEXT NOT NULL, session TEXT NOT NULL, stamp INTEGER NOT NULL,
	entries INTEGER NOT NULL, bytes INTEGER NOT NULL, renewed INTEGER NOT NULL, ends INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX scopes_by_end ON scopes (ends);
CREATE TABLE memory (
	scope BLOB NOT NULL, name TEXT NOT NULL, digest BLOB NOT NULL, time INTEGER NOT NULL, ends INTEGER NOT NULL, renews INTEGER NOT NULL,
	size INTEGER NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (scope, name, digest)
) STRICT;
CREATE INDEX memory_by_end ON memory (ends);
CREATE TABLE budgets (
	key BLOB PRIMARY KEY, rule TEXT NOT NULL, name TEXT NOT NULL, realm TEXT NOT NULL, per INTEGER NOT NULL, total TEXT NOT NULL, most TEXT NOT NULL,
	since INTEGER NOT NULL, ends INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX budgets_by_end ON budgets (ends);
CREATE TABLE spends (
	key BLOB, ends INTEGER, id TEXT, amount TEXT NOT NULL, time INTEGER NOT NULL, kept INTEGER NOT NULL, retry BLOB, PRIMARY KEY (key, ends, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX spends_by_keeping ON spends (kept);
CREATE INDEX spends_by_retry ON spends (retry) WHERE retry IS NOT NULL;
INSERT INTO budgets SELECT key, 'rate.limit', '', '', max(ends - time), CAST(count(*) AS TEXT), '', 0, max(ends) FROM calls GROUP BY key;
INSERT INTO spends SELECT key, ends, CAST(number AS TEXT), '1', time, ends + (ends - time), retry FROM calls;
DROP TABLE calls;
CREATE TABLE open_calls (
	id TEXT PRIMARY KEY, session BLOB NOT NULL, digest BLOB NOT NULL, awaited TEXT NOT NULL, running INTEGER NOT NULL, mixed INTEGER NOT NULL,
	ends INTEGER NOT NULL, receipts TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX open_calls_by_digest ON open_calls (session, digest, id);
CREATE INDEX open_calls_running ON open_calls (session, running);
CREATE INDEX open_calls_by_end ON open_calls (ends);
CREATE TABLE repeats (key BLOB PRIMARY KEY, ends INTEGER NOT NULL, entries TEXT NOT NULL) STRICT;
CREATE INDEX repeats_by_end ON repeats (ends);
CREATE TABLE stops (caller TEXT, session TEXT, server TEXT, operator TEXT NOT NULL, comment TEXT NOT NULL, since INTEGER NOT NULL) STRICT;
CREATE TABLE data_names (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
CREATE TABLE data (name TEXT NOT NULL, digest BLOB NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (name, digest)) STRICT;
ALTER TABLE versions ADD data INTEGER NOT NULL DEFAULT 0;
ALTER TABLE marks ADD why_no_test TEXT NOT NULL DEFAULT '';
ALTER TABLE tools ADD revision TEXT NOT NULL DEFAULT '';
ALTER TABLE tools ADD cwd TEXT NOT NULL DEFAULT '';
CREATE TABLE revision_notes (
	source TEXT NOT NULL, revision TEXT NOT NULL, action TEXT NOT NULL, operator TEXT NOT NULL, comment TEXT NOT NULL, time INTEGER NOT NULL
) STRICT;
ALTER TABLE logins ADD groups TEXT NOT NULL DEFAULT ''`,
	Postgres: `
CREATE TABLE scopes (
	key bytea PRIMARY KEY, kind text NOT NULL, realm text NOT NULL, caller text NOT NULL, session text NOT NULL, stamp bigint NOT NULL,
	entries bigint NOT NULL, bytes bigint NOT NULL, renewed bigint NOT NULL, ends bigint NOT NULL
);
CREATE INDEX scopes_by_end ON scopes (ends);
CREATE TABLE memory (
	scope bytea NOT NULL, name text NOT NULL, digest bytea NOT NULL, time bigint NOT NULL, ends bigint NOT NULL, renews boolean NOT NULL,
	size bigint NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (scope, name, digest)
);
CREATE INDEX memory_by_end ON memory (ends);
CREATE TABLE budgets (
	key bytea PRIMARY KEY, rule text NOT NULL, name text NOT NULL, realm text NOT NULL, per bigint NOT NULL, total text NOT NULL, most text NOT NULL,
	since bigint NOT NULL, ends bigint NOT NULL
);
CREATE INDEX budgets_by_end ON budgets (ends);
CREATE TABLE spends (
	key bytea, ends bigint, id text, amount text NOT NULL, time bigint NOT NULL, kept bigint NOT NULL, retry bytea, PRIMARY KEY (key, ends, id)
);
CREATE INDEX spends_by_keeping ON spends (kept);
CREATE INDEX spends_by_retry ON spends (retry) WHERE retry IS NOT NULL;
INSERT INTO budgets SELECT key, 'rate.limit', '', '', max(ends - time), CAST(count(*) AS text), '', 0, max(ends) FROM calls GROUP BY key;
INSERT INTO spends SELECT key, ends, CAST(number AS text), '1', time, ends + (ends - time), retry FROM calls;
DROP TABLE calls;
CREATE TABLE open_calls (
	id text PRIMARY KEY, session bytea NOT NULL, digest bytea NOT NULL, awaited text NOT NULL, running bigint NOT NULL, mixed boolean NOT NULL,
	ends bigint NOT NULL, receipts text NOT NULL
);
CREATE INDEX open_calls_by_digest ON open_calls (session, digest, id);
CREATE INDEX open_calls_running ON open_calls (session, running);
CREATE INDEX open_calls_by_end ON open_calls (ends);
CREATE TABLE repeats (key bytea PRIMARY KEY, ends bigint NOT NULL, entries text NOT NULL);
CREATE INDEX repeats_by_end ON repeats (ends);
CREATE TABLE stops (caller text, session text, server text, operator text NOT NULL, comment text NOT NULL, since bigint NOT NULL);
CREATE TABLE data_names (name text PRIMARY KEY, value text NOT NULL);
CREATE TABLE data (name text NOT NULL, digest bytea NOT NULL, key text NOT NULL, value text NOT NULL, PRIMARY KEY (name, digest));
ALTER TABLE versions ADD data bigint NOT NULL DEFAULT 0;
ALTER TABLE marks ADD why_no_test text NOT NULL DEFAULT '';
ALTER TABLE tools ADD revision text NOT NULL DEFAULT '', ADD cwd text NOT NULL DEFAULT '';
CREATE TABLE revision_notes (source text NOT NULL, revision text NOT NULL, action text NOT NULL, operator text NOT NULL, comment text NOT NULL, time bigint NOT NULL);
ALTER TABLE logins ADD groups text NOT NULL DEFAULT ''`,
	Then: moveLabels,
}}, Seeded: map[string]database.Seed{"versions": {Used: "approvals + switches + definitions + data > 0", Replaced: "true"}}}
