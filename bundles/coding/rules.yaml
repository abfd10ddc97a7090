# A coding agent: it reads, edits, builds and tests the project that it runs in.
# A person decides on all else, such as installing, pushing and other hosts.
#
# Building and testing run the project's own code, which the agent can edit. So
# this stops accidents. Against an agent that means harm, add a sandbox.

default: ask
admit: profiled
describe_rules: true

tools:
  # If your shell tool has another name or other arguments, say so here.
  run_command:
    aliases: [bash, shell, run, run_shell_command, execute_command]
    args: {command: shell, "cwd?": cwd, "workdir?": cwd, "directory?": cwd}

allow_cwd: true
# Scratch files in the temporary folder, and the source of installed libraries.
allow_temp: true
readable_dirs: [$libraries]
overwrite: allow
delete: ask

# $secrets is the usual secret files: .env and its copies, keys and credentials. Add your
# own beside it, and take files out of it with an entry such as "!**/testdata".
forbidden_dirs: [$secrets]

# Files that other programs run without being asked. Git itself may change them.
read_only_dirs:
  - "**/.git"
  - "**/.{profile,bashrc,bash_profile,zshrc,zprofile,zshenv}"

# A change here runs with the team's credentials. These may be read, but a change
# asks.
sensitive_dirs:
  - "**/.github/workflows"
  - "**/.gitlab-ci.yml"
  - "**/.{husky,githooks}"
approval:
  safety_modes: {medium: auto}

# $readers is the commands that only read, such as ls, grep, git log and gh pr view. $tasks is
# the project's own test, lint, format and build tasks, and the checkers that it has installed.
allowed_commands: [
  $readers, $tasks,
  mkdir, touch, cp, mv, rm, rmdir, tee, sed, sort, uniq,
  git add, git commit, git switch -c, git checkout -b,
  go build, go test, go vet, go fmt, go list, go doc, go mod tidy, go tool cover, gofmt, golangci-lint run,
  npm test, npm run build, npm run lint, npm run test, npx tsc, bun test,
  pytest, python -m pytest, python3 -m pytest, uv run pytest, ruff, mypy,
  cargo build, cargo check, cargo clippy, cargo fmt, cargo test,
  make build, make lint, make test,
]
# $harmless is those such as CI=1, and a command's own, as in a loop.
allowed_variables: [$harmless]

# Where the agent's sandbox is known to be on, other commands are left to it. Known dangers
# still ask: a push, a hard reset, a recursive delete, publishing, posting and sudo.
sandboxed_commands: allow

allowed_hosts: [pkg.go.dev, go.dev, docs.python.org, docs.rs, doc.rust-lang.org, developer.mozilla.org, nodejs.org]
other_hosts: ask
