# What the names of variables and tasks say. A * at the start or the end stands for any text.

variables:
  # The entry $harmless of allowed_variables. A bare name may be given any plain word.
  harmless: >-
    CI NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE TERM COLUMNS LINES LANG LANGUAGE LC_* TZ DEBUG VERBOSE V LOG_LEVEL
    SOURCE_DATE_EPOCH DO_NOT_TRACK
    PAGER=cat PAGER= GIT_PAGER=cat GIT_PAGER= GH_PAGER=cat GH_PAGER= GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS GIT_EDITOR=true
    CGO_ENABLED GOOS GOARCH GOARM GOAMD64 GOMAXPROCS GOGC GOMEMLIMIT GOTRACEBACK GO111MODULE GOEXPERIMENT
    GOWORK=off GOPROXY=off GOTOOLCHAIN=local GOFLAGS=-mod=mod GOFLAGS=-mod=vendor GOFLAGS=-mod=readonly GOFLAGS=-count=1
    RUST_BACKTRACE RUST_LOG RUST_TEST_THREADS RUST_MIN_STACK CARGO_TERM_COLOR CARGO_INCREMENTAL CARGO_BUILD_JOBS
    NODE_ENV=test NODE_ENV=development NODE_ENV=production NODE_NO_WARNINGS NODE_DISABLE_COLORS DEBUG_COLORS
    PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED PYTHONHASHSEED PYTHONUTF8 PYTHONFAULTHANDLER PYTHONDEVMODE PY_COLORS
    RAILS_ENV=test RACK_ENV=test MIX_ENV=test APP_ENV=test

  # A command may print these.
  public: PATH USER LOGNAME SHELL TERM LANG HOSTNAME OSTYPE TMPDIR CI VIRTUAL_ENV GOPATH GOROOT NODE_ENV

  # Shells act on these, or they are often exported already. So setting one is never only the line's own affair.
  special: >-
    _ *PATH path cdpath fpath manpath mailpath module_path *execpath IFS HOME PWD OLDPWD ENV SHELL SHELLOPTS BASH* ZSH* ZDOTDIR PS0 PS1 PS2 PS3 PS4 PROMPT* prompt GLOB* EXECIGNORE FIGNORE
    POSIXLY_CORRECT HIST* hist* MAIL* OPT* RANDOM SRANDOM SECONDS LINENO EPOCH* *UID *GID GROUPS PPID SHLVL FUNC* DIRSTACK PIPESTATUS
    pipestatus argv ARGV0 ARGC watch options commands functions aliases *NULLCMD STTY USER* LOGNAME TMP* TEMP TERM* LANG* LC_* TZ*
    LD* DYLD_* GCONV_* XDG_* *_HOME *ROOT_DIR *_ROOT *_PREFIX *_ENV *_OPTIONS *_OPTS *OPTS *FLAGS *CONFIG* *npm_config_* yarn_* *_RC INPUTRC WGETRC PYLINTRC *_PROXY *_proxy
    *_URL *_URI *_DSN *_HOST *_ADDR *_ENDPOINT *_PROFILE *_TOKEN *_KEY *_SOCK *_COMMAND *PAGER *EDITOR VISUAL BROWSER LESS* *ASKPASS
    GIT_* GH_* GITHUB_* SSH_* SSL_* CURL_* GREP_* RIPGREP_* AWK* JQ_* GO* CGO_* NODE* NPM_* YARN_* PNPM_* BUN_* DENO_* COREPACK_*
    PY* PIP_* UV_* CONDA* MYPY* RUFF_* RUST* CARGO* RUBY* GEM_* BUNDLE_* PERL* JAVA* MAVEN_* GRADLE_* MAKE* MISE_* JUST_* TASK_*
    CC CXX CPP AS AR RM AWS_* AZURE_* KUBE* DOCKER_* PG* MYSQL* CLAUDE* CODEX* GEMINI* INTERLOCK*

  # After make, these name programs or change how it works.
  make: SHELL MAKE MAKEFLAGS GNUMAKEFLAGS MAKEFILES PATH CC CXX CPP LD AS AR RM GO CARGO PYTHON NODE NPM LD_PRELOAD BASH_ENV

tasks:
  # The entry $tasks of allowed_commands takes a name that starts or ends with one of these words,
  routine: test tests unit e2e spec coverage lint vet clippy eslint format fmt prettier check checks typecheck tsc build compile
  # and has none of these.
  publishing: deploy redeploy publish release push upload ship promote
  other: >-
    prod production staging live remote install uninstall migrate migration seed reset drop clean purge destroy delete remove
    send sync login tag bump version commit apply
  # Nor may the text of the task, or of one that it names, have one of these.
  # As an argument of an unknown program, one is a danger.
  commands: deploy publish push upload sudo
  # Where a project installs its checkers, and the files that put those on the PATH.
  folders: node_modules/.bin .venv/bin venv/bin vendor/bin
  activates: .venv/bin/activate venv/bin/activate
