# What Interlock knows of programs. The setting `programs` takes entries of the same form.
#
# A key names programs or subcommands: "cat, nl" is two, and so is "git log|show". Several
# entries for one name add up. A list of options is one text, with spaces between them. List
# an option as taking a value only if every version agrees, or a path could pass for that value.
#
# Its arguments
#   use             What it does with its operands: text, read, copy, write, edit, delete, search (all
#                   below), search_top (the files right in a folder), list (the names below), names (the
#                   names in a folder) or stat. Without it, every argument may be a path to read or change,
#                   and a reader reads each operand that names a file.
#   text, paths     Options whose value is text, or a path.
#   labels          Options whose value names a test or a branch. It counts only if such a file exists.
#                   OPERANDS says the same of its operands.
#   chdir, into     Options whose value is a folder to work in, or a place to write.
#   pairs, file_pairs   Options with a name and a text, or a name and a path.
#   flags           All its other options: any that is not listed asks. A final = needs an attached value.
#   pattern_unless  Its first operand is a pattern or a script, unless one of these is given.
#   scripts         Options that give a script.
#   last_is_target  It writes to its last operand.
#   here            With no operands, it works on the current folder.
#   recursive, below    With one of these options, its use is that of below.
#   in_place        With one of these, it edits its operands.
#   untracked       With one of these, it reads files that Git ignores.
#   leading         A form: the options that may stand before a subcommand or a task.
#   syntax          The built-in reader for what these fields cannot say.
#
# What asks, whatever is allowed. Subcommands inherit these, and labels and chdir.
#   runs            Options that run another program.
#   unknown         Options that reach what the line does not name. Those of a wrapper take a value.
#   within          Text that does either, anywhere in an argument.
#
# What it is
#   reader          A form in which it only reads, for $readers. {} is every form.
#   checker         It tests, lints or formats. A copy that the project has installed is among $tasks.
#   tasks           It runs the tasks in the first of its files, also in a folder above if upward is set.
#                   The task is name, or the first operand, or each one. With passes, options after it
#                   are the task's. A number may follow an option in counts.
#   wraps           It runs the command that follows its flags, valued and chdir options, some operands
#                   and, with assigns, NAME=value. With describes it runs nothing. With joins a shell
#                   reads the command. It looks for the program first in the folder installed.
#   prints          Forms whose output is known: a token (a hash or a count), words with no wildcard, the
#                   folder, the repository, a basename, dirname or sequence, lines of its input, or
#                   names of files: those that ls prints, tracked ones, or the matches of a search.
#   does, danger    Why a person is asked, to follow its name. A danger asks in a sandbox too.
#   dangers         The same, when it is given one of some arguments. FILE is an operand that exists, or a glob.
#                   With explicit, only an entry of allowed_commands that names the argument allows it.
#   harmless        A form that has none of its dangers.
#
# A form lists options: flags (-NUMBER for -5), valued, chdir, and values with a regular expression for
# each. If it lists any, no other may be given. It may also have needs (one of these options, unless
# there are at most bare operands), operands (a regular expression for each) and most (of them).

# ---- The shell's own commands

"echo, printf, true, false, :, exit, break, continue, set, pwd, which, type, tr, seq, sleep, basename, dirname":
  {use: text, reader: {}}
"test, [": {use: stat, reader: {}}
cd, read: {reader: {}}
wait: {use: text, reader: {flags: -n}}
pwd: {prints: [{kind: folder, flags: -L, most: 0}]}
basename: {prints: [{kind: basename, flags: --, most: 2}]}
dirname: {prints: [{kind: dirname, flags: --, most: 1}]}
seq: {prints: [{kind: sequence, flags: --, operands: '[1-9]\d{0,2}|0', most: 2}]}
sh, bash, dash, ash, ksh, zsh: {syntax: shell, does: runs a script}

# These change how the shell works, in ways that are not followed.
., source, shopt, setopt, enable, hash, popd, pushd, bind, complete, compgen, unset, read, readarray, mapfile:
  {syntax: opaque, does: changes the state of the shell}
getopts, let, declare, typeset, export, local, readonly, trap: {syntax: opaque, does: changes the state of the shell}
., source: {does: runs a script in the shell itself}
# These run commands in ways that are not followed.
alias, fc, fish, csh, tcsh, nu, pwsh, powershell, cmd, chroot, unshare, nsenter, flock, script, strace, ltrace, taskset, chrt:
  {syntax: runner, does: runs other commands}
parallel, at, batch, su, runuser, pkexec: {syntax: runner, does: runs other commands}

# ---- Wrappers

builtin, busybox, noglob, nohup: {wraps: {}}
command: {wraps: {flags: -p, describes: -v -V}, reader: {}}
env: {wraps: {flags: -i --ignore-environment, valued: -u --unset, chdir: -C --chdir, assigns: true}, syntax: env, reader: {}}
exec: {wraps: {flags: -c -l}}
ionice: {wraps: {flags: -t, valued: -c -n}}
nice: {wraps: {valued: -n --adjustment}, reader: {}}
setsid: {wraps: {flags: -f -w --fork --wait}}
stdbuf: {wraps: {valued: -i -o -e --input --output --error}, reader: {}}
time: {wraps: {flags: -p -v -l, valued: -f --format}, reader: {}}
timeout, gtimeout: {wraps: {flags: -v --foreground --preserve-status --verbose, valued: -k -s --kill-after --signal, operands: 1}, reader: {}}
watch: {wraps: {flags: -d -t, valued: -n --interval, joins: true}}
xargs: {wraps: {flags: -0 -r -t --null --no-run-if-empty, valued: -n -P -I -L -d}, syntax: xargs, reader: {}}
doas: {wraps: {flags: -n, valued: -u}}
sudo: {wraps: {flags: -n -E -H --non-interactive, valued: -u -g --user --group, chdir: -D --chdir, assigns: true}}
sudo, doas, su, runuser, pkexec: {danger: runs a command as another user}
npx, bunx: {wraps: {flags: -y --yes --no --no-install, installed: node_modules/.bin}, does: may download a package and run it}
npm exec|x, bun x: {wraps: {flags: -y --yes --no, installed: node_modules/.bin}, does: may download a package and run it}
pnpm|yarn exec: {wraps: {installed: node_modules/.bin}}
pnpm|yarn dlx, uvx, uv tool run, pipx run: {wraps: {}, does: downloads a package and runs it}
bundle exec, pipenv|pdm run: {wraps: {}}
conda run: {wraps: {flags: --no-capture-output --live-stream, valued: -n -p --name --prefix}}
cross-env: {wraps: {assigns: true}}
poetry run: {wraps: {installed: .venv/bin}}
uv run: {wraps: {flags: -q --frozen --locked --no-sync --dev --all-extras, valued: --extra --group, installed: .venv/bin}}
uv run, uvx: {unknown: --with --from -p --python --project --directory --package}
npx, bunx, npm exec|x, bun x: {unknown: -p --package}
mise exec|x, direnv exec: {syntax: runner, does: runs other commands}

# ---- Reading files

cat, cmp, nl, od, tac, rev, comm, md5sum, sha1sum, sha256sum, sha512sum, shasum, cksum, readlink, realpath: {use: read, reader: {}}
md5sum, sha1sum, sha256sum, sha512sum, shasum, cksum: {unknown: -c --check}
paste: {use: read, text: -d, reader: {}}
column: {use: read, text: -s -c, reader: {}}
fold: {use: read, text: -w, reader: {}}
hexdump: {use: read, text: -n -s, reader: {flags: -C -c -v -x}}
xxd: {reader: {flags: -p -u, values: {-c -g -l -s: '\d+|0x[\da-fA-F]+'}, most: 1}} # it writes to a second operand
strings: {use: read, text: -n, reader: {flags: -a, operands: '[^@].*'}}
stat: {use: stat, reader: {}}
wc: {use: read, unknown: --files0-from, reader: {}}
file: {use: read, unknown: -C -f -m -M --compile --files-from --magic-file, reader: {}}
head, tail: {use: read, text: -n -c --lines --bytes, reader: {}, prints: [{kind: input, flags: -NUMBER, valued: -n, most: 0}]}
cut: {use: read, text: -b -c -d -f --delimiter --fields --output-delimiter, reader: {}}
sort:
  use: read
  text: -k -t --key --field-separator
  paths: -T
  into: -o --output
  runs: --compress-program
  unknown: --files0-from
  reader: {}
  prints: [{kind: input, flags: -u -r -n -V -f -z, most: 0}]
uniq: {use: read, text: -f -s -w --skip-fields --skip-chars --check-chars, syntax: uniq, reader: {}, prints: [{kind: input, flags: -u -d, most: 0}]}
diff: {use: search, text: -x -I --exclude, unknown: --from-file --to-file, reader: {}}
ls: {use: names, here: true, recursive: -R --recursive, below: list, reader: {}, prints: [{kind: files, flags: -1 -t -r -S}]}
du: {use: list, here: true, text: -d --max-depth --exclude, unknown: -L --dereference --files0-from, reader: {}}
tree: {use: list, here: true, text: -L -I -P, into: -o, unknown: -l -R, reader: {}}
date: {reader: {flags: -u -R --utc --iso-8601 --rfc-3339, values: {-I: date|minutes|seconds}, operands: '\+.*'}, prints: [{kind: words, flags: -u, operands: '\+[%\w :./-]*'}]}
uname, whoami, hostname: {prints: [{kind: words, flags: -s -m -r, most: 0}]}
wc: {prints: [{kind: words, flags: -l -w -c, most: 0}]}
uname, whoami, id, nproc, uptime: {use: text, reader: {}}
nproc: {prints: [{kind: token, flags: --all, most: 0}]}
hostname: {reader: {flags: -s -f, most: 0}}
df: {reader: {flags: -h -H -k -i -T}}
ps: {use: text, reader: {flags: -A -e -f -w, values: {-p: '[\d,]+'}, operands: 'a?u?x?w*', most: 1}} # e and -E show environments

# grep may be ugrep, which searches a folder without -r, and takes -3 for a depth.
grep, egrep, fgrep:
  use: search_top
  syntax: grep
  text: -A -B -C -m -e --after-context --before-context --max-count --regexp --include --exclude --exclude-dir --label
  paths: -f --file
  pattern_unless: -e -f --regexp --file
  recursive: -r --recursive -1 -2 -3 -4 -5 -6 -7 -8 -9
  below: search
  flags: >-
    -1 -2 -3 -4 -5 -6 -7 -8 -9 -0 -E -F -G -P -H -I -L -T -U -V -Z -a -b -c -h -i -l -n -o -q -r -s -u -v -w -x -y -z
    --basic-regexp --extended-regexp --fixed-strings --perl-regexp --ignore-case --no-ignore-case --invert-match
    --word-regexp --line-regexp --count --files-with-matches --files-without-match --only-matching --quiet --silent
    --no-messages --byte-offset --with-filename --no-filename --line-number --line-buffered --initial-tab --null
    --null-data --text --binary --recursive --color --colour --no-group-separator --help --version
    --context= --binary-files= --group-separator= --devices=
  reader: {}
  prints:
    - {kind: input, flags: -v -E -F -i -w -x, most: 1}
    - {kind: matches, needs: -l -L, flags: -l -L -r -i -E -F -w -I -s --null, valued: --include --exclude --exclude-dir}
rg:
  use: search
  syntax: rg
  here: true
  paths: -f --file --ignore-file
  pattern_unless: -e -f --regexp --file --files
  text: >-
    -A -B -C -m -e --after-context --before-context --max-count --regexp
    -g -t -T -r -M -j -d -E --context --glob --iglob --type --type-not --replace --max-depth --max-columns --color --sort
    --sortr --colors --encoding --engine --threads --maxdepth --max-filesize --type-add --type-clear --pre-glob --path-separator
    --context-separator --field-context-separator --field-match-separator --dfa-size-limit --regex-size-limit --hyperlink-format
  runs: --pre --hostname-bin
  unknown: -L --follow
  reader: {}
  prints: [{kind: matches, needs: -l --files --files-with-matches, flags: -l --files --files-with-matches -i -F -w -0 --null, valued: -g -t --glob --type}]
fd:
  use: list
  here: true
  text: -e -t -d -E
  pattern_unless: --search-path
  runs: -x -X --exec --exec-batch
  unknown: -L -C --follow --base-directory --search-path
  reader: {}
ag: {use: search, here: true, text: -A -B -m -G, pattern_unless: -g, runs: --pager, unknown: -f --follow}

# GNU find, BSD find and bfs. Any other expression may delete, as -rm does, or follow links.
find:
  syntax: find
  flags: >-
    ( ) ! , -a -and -o -or -not -exclude -H -P -E -X -d -s -x -depth -xdev -mount -daystart -noleaf -warn -nowarn
    -ignore_readdir_race -noerror -nohidden -hidden -empty -true -false -readable -writable -executable -nouser -nogroup
    -print -print0 -printx -ls -prune -quit -help --help -version --version
  text: >-
    -name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype -fstype
    -size -perm -user -group -uid -gid -inum -links -maxdepth -mindepth -limit -printf
    -mtime -mmin -atime -amin -ctime -cmin -Btime -Bmin -used -newermt -newerat -newerct -newerBt
  paths: -newer -mnewer -anewer -cnewer -samefile
  into: -fprint -fprint0 -fprintf -fls
  runs: -exec -execdir -ok -okdir
  reader: {}
  dangers: [{when: -delete -rm, does: deletes the files that it finds}]

sed, gsed:
  use: read
  syntax: sed
  text: -e --expression
  paths: -f --file
  pattern_unless: -e -f --expression --file
  scripts: -e --expression
  in_place: -i -I --in-place
  unknown: -f --file
  flags: >-
    -n -E -r -s -u -z -i -I --quiet --silent --regexp-extended --separate --unbuffered --null-data --in-place
    --follow-symlinks --posix --sandbox --debug --help --version --line-length=
  reader: {}
  does: changes files
jq:
  use: read
  syntax: jq
  text: --indent
  paths: -L
  pairs: --arg --argjson
  file_pairs: --slurpfile --rawfile --argfile
  pattern_unless: -f --from-file
  flags: >-
    -n -R -s -c -r -j -a -S -C -M -e -b -h -V --null-input --raw-input --slurp --compact-output --raw-output --raw-output0
    --join-output --ascii-output --sort-keys --color-output --monochrome-output --tab --unbuffered --stream --stream-errors
    --seq --exit-status --binary --args --jsonargs --help --version --slurpfile= --rawfile= --argfile=
  reader: {}
awk, gawk, mawk:
  use: read
  syntax: awk
  text: -F -v -e --source
  paths: -f
  pattern_unless: -f -e -E --file --source --exec
  scripts: -e --source
  unknown: -f
  flags: --csv --posix --version --field-separator= --assign=
  reader: {}

# ---- Changing files

touch, mkdir, ln, truncate: {use: edit, does: changes files}
chmod, chown: {use: edit, unknown: -R --recursive, does: changes who may use files}
tee: {use: write, in_place: -a --append, does: writes files}
rm, rmdir, unlink, shred: {use: delete, does: deletes files}
rm: {dangers: [{when: -r -R --recursive, does: deletes folders with all that is in them}]}
rimraf: {danger: deletes folders with all that is in them}
shred, mkfs, wipefs: {danger: destroys data for good}
dd: {does: writes files, dangers: [{when: of=/dev/sd* of=/dev/nvme* of=/dev/disk* of=/dev/vd*, does: overwrites a disk}]}
cp:
  use: copy
  last_is_target: true
  into: -t --target-directory
  unknown: -L -l -s -S --dereference --link --symbolic-link --parents --suffix
  does: writes files
mv: {use: delete, last_is_target: true, into: -t --target-directory, unknown: -S --suffix, does: moves files}
zip: {use: search, does: writes an archive}
tar:
  use: search
  text: --exclude
  paths: -f --file
  chdir: -C --directory
  runs: -I -F --use-compress-program --to-command --checkpoint-action --info-script
  unknown: -T -h --files-from --dereference --remove-files
  does: writes or unpacks an archive
  dangers: [{when: --remove-files, does: deletes the files that it packs}]
rsync:
  use: copy
  last_is_target: true
  runs: -e --rsh --rsync-path
  unknown: -L --copy-links --delete --remove-source-files
  does: copies files
  dangers:
    - {when: --delete* --del --remove-source-files, does: deletes files as it copies}
    - {when: "*:*", does: copies files to or from another machine}

# ---- Git

git:
  syntax: git
  does: may change the repository
  leading:
    flags: --no-pager -P --version --no-optional-locks
    chdir: -C
    values: {-c: '(?i)(color\.\w+|core\.quotepath|advice\.\w+|diff\.renames|log\.showsignature)=\w+|core\.pager=(cat)?|user\.(name|email)=.*'}

git status|log|show|whatchanged|shortlog|rev-list|reflog|diff-tree|diff-index|diff-files|range-diff, git stash list|show, git reflog show:
  use: read
  text: -S -G --grep --author --since --until --max-count
  paths: -L
  into: --output
  runs: --ext-diff
  reader: {}
git diff: {use: read, syntax: git_diff, text: -S -G, into: --output, runs: --ext-diff, unknown: --no-index, reader: {}}
git blame: {use: read, text: -L, reader: {}}
git ls-tree|cat-file|check-attr: {use: read, reader: {}}
git ls-files: {use: read, reader: {}, prints: [{kind: tracked, flags: -z -c -m -o --cached --modified --others --exclude-standard}]}
git check-ignore: {use: stat, reader: {}}
git grep:
  use: search
  syntax: git_grep
  here: true
  text: -A -B -C -m -e --after-context --before-context --max-count --regexp --context --max-depth --threads
  paths: -f
  pattern_unless: -e -f
  runs: -O --open-files-in-pager
  untracked: --no-index --untracked
  reader: {}
git merge-base|rev-parse|show-ref|show-branch|for-each-ref|describe|name-rev|cherry|count-objects|version: {reader: {}}
git merge-base: {prints: [{kind: token, flags: --fork-point, most: 2}]}
git rev-parse:
  prints:
    - {kind: repository, needs: --show-toplevel, flags: --show-toplevel, most: 0}
    - {kind: token, flags: --verify -q --quiet --short, operands: HEAD, most: 1}
    - {kind: words, flags: --abbrev-ref --short, operands: '[\w/.-]+'}
git branch: {prints: [{kind: words, needs: --show-current, flags: --show-current}]}
git describe: {prints: [{kind: words, flags: --tags --always --abbrev, most: 0}]}
git fsck: {reader: {flags: --full --strict --no-dangling --dangling --unreachable --no-reflogs --connectivity-only --no-progress}}
git branch:
  labels: -m -c OPERANDS
  reader:
    flags: -a -r -v -l -i --all --remotes --verbose --list --show-current --no-color --color --no-column --contains --no-contains --merged --no-merged
    valued: --sort --format --points-at
    needs: -l --list --contains --no-contains --merged --no-merged
    bare: 0
  does: creates, renames or deletes a branch
  dangers: [{when: -D -M -C -f --force, does: "deletes or overwrites a branch, even if its commits are nowhere else", explicit: true}]
git tag:
  text: -m --message
  reader: {flags: -l -n -NUMBER --list --contains --no-contains --merged --no-merged, valued: --sort --format --points-at, needs: -l --list --contains --merged, bare: 0}
  does: creates or deletes a tag
  dangers: [{when: -d -f --delete --force, does: deletes or moves a tag, explicit: true}]
git remote: {reader: {flags: -v --verbose, most: 0}, does: changes or contacts a remote}
git remote get-url: {reader: {flags: --push --all}}
git config:
  reader:
    flags: -l --list --get --get-all --get-regexp --local --global --show-origin --show-scope --bool
    needs: -l --list --get --get-all --get-regexp
    bare: 1
    operands: '.*[.^].*|alias|user|remote|branch|core'
  does: "changes Git's settings, which can name programs to run"
git config get|list: {reader: {flags: --all --local --global --show-origin --show-scope}}
git symbolic-ref: {reader: {flags: -q --quiet --short, most: 1}}
git worktree list: {reader: {flags: -v --verbose --porcelain, most: 0}}
git submodule status: {reader: {flags: --recursive --cached}}
git submodule foreach, git bisect run: {syntax: runner, does: runs other commands}

git add: {use: read, untracked: -f --force, does: stages files}
git commit: {use: read, text: -m --message --author, paths: -F --file, does: makes a commit}
git stash: {text: -m --message, does: sets aside or brings back uncommitted changes}
git stash drop|clear: {danger: discards stashed changes}
git rm:
  use: delete
  does: deletes files
  dangers: [{when: -r -f --force, does: "deletes folders, or files with uncommitted changes"}]
  harmless: {needs: --cached, flags: --cached -r -f -q -n --force --quiet --dry-run --ignore-unmatch}
git mv: {use: delete, last_is_target: true, does: moves files}
git checkout|switch:
  labels: -b -c --create
  unknown: -f --force --discard-changes
  does: changes the branch and the files
  dangers:
    - {when: -f --force --discard-changes, does: discards uncommitted changes, explicit: true}
    - {when: -B -C --force-create, does: overwrites a branch, explicit: true}
git checkout: {dangers: [{when: "-- FILE :* -p --ours --theirs --pathspec-from-file", does: discards uncommitted changes, explicit: true}]}
git restore: {danger: discards uncommitted changes, harmless: {needs: -S --staged, flags: -S --staged -q}}
git reset: {does: moves the branch or unstages files, dangers: [{when: --hard --merge, does: discards uncommitted changes, explicit: true}]}
git clean: {danger: deletes files that Git does not track, reader: {needs: -n --dry-run, flags: -n --dry-run -d -x -X}}
git checkout-index|read-tree: {dangers: [{when: -f --force --reset, does: discards uncommitted changes, explicit: true}]}
git worktree remove: {dangers: [{when: -f --force, does: deletes a working tree with its uncommitted changes, explicit: true}]}
git submodule deinit|update: {dangers: [{when: -f --force, does: discards uncommitted changes, explicit: true}]}
git reflog expire|delete|drop|write, git prune|filter-branch|filter-repo|update-ref: {danger: rewrites or drops history}
git gc: {dangers: [{when: --prune, does: drops commits that no branch holds}]}
git rebase: {runs: -x --exec, does: rewrites the commits of a branch}
git merge|cherry-pick|revert|am|apply: {does: changes the files and the branch}
git fetch|pull|push|clone|ls-remote: {runs: --upload-pack --receive-pack --exec}
git fetch|clone|ls-remote: {does: contacts a remote}
git pull: {does: brings in commits from a remote}
git push|send-pack|send-email, git subtree|lfs push, git svn dcommit: {danger: sends commits to a remote}
git push:
  dangers:
    - {when: -f --force --force-with-lease --mirror +*, does: overwrites history on a remote, explicit: true}
    - {when: "-d --delete --prune :*", does: deletes branches on a remote, explicit: true}

# ---- GitHub. A repository or a URL on another host would send the arguments there.

gh, glab: {danger: may change or post something under your account}
gh: {leading: {values: {-R --repo: '[\w.-]+/[\w.-]+'}}}
gh pr view|list|diff|checks|status, gh issue view|list|status, gh run|workflow|release|repo view|list, gh label list, gh search code|commits|issues|prs|repos:
  does: "may do more than read, with these arguments"
  syntax: jq
  scripts: -q --jq
  reader:
    flags: >-
      -c --comments --name-only --patch --log --log-failed --exit-status -v --verbose --required --watch --fail-fast -d --draft
      --yaml --all --exclude-drafts --exclude-pre-releases --merged
    valued: >-
      --json -q --jq -t --template -L --limit -s --state --status -A --author -a --assignee -l --label -B --base -H --head -S --search
      -b --branch --workflow -u --user -e --event --commit -j --job --attempt --color --milestone --owner --language --sort --order
    values: {-R --repo: '[\w.-]+/[\w.-]+'}
    operands: 'https://github\.com/[\w./#-]+|[^:/]*(/[^:/]*)?|[\w-]+(/[\w.-]+)+'
gh api:
  syntax: endpoint
  scripts: -q --jq
  danger: may change or post something under your account
  reader:
    flags: --paginate --slurp -i --include --silent
    valued: -q --jq -t --template --cache
    values: {-X --method: GET, -H --header: '(?i)(Accept|X-GitHub-Api-Version): ?[\w./+-]+'}
    operands: '/?(repos|search|users?|orgs|rate_limit)([/?][\w{}./?&=%,+@~-]*)?'
    most: 1
gh auth status: {does: may print your token, reader: {flags: -a --active, most: 0}}
gh auth token: {danger: prints your token}
gh pr checkout, gh repo clone, gh run|release download, gh run watch: {does: downloads from GitHub}
gh pr|issue create|comment|edit, gh pr review: {danger: posts on GitHub under your account}
gh pr merge: {danger: merges a pull request}
gh release create|upload: {danger: publishes a release}

# ---- Tasks. They run the project's code anyway. The options here run what the line itself names.

make, gmake:
  syntax: make
  text: -I -o -W -E --include-dir --old-file --what-if --eval
  paths: -f --file --makefile
  chdir: -C --directory
  runs: -E --eval
  unknown: -p --print-data-base
  leading:
    flags: -k -n -s -w -B --dry-run --keep-going --silent --quiet --print-directory --no-print-directory --always-make
    chdir: -C --directory
  tasks: {files: GNUmakefile makefile Makefile, counts: -j -l --jobs --load-average}
just:
  leading: {flags: -q --quiet -v}
  tasks: {files: justfile Justfile .justfile, upward: true, each: true}
  reader: {needs: -l --list --summary, flags: -l --list --summary, most: 0}
task: {leading: {flags: -s --silent -v}, tasks: {files: Taskfile.yml Taskfile.yaml, upward: true, each: true}}
mise: {leading: {flags: -q --quiet, chdir: -C --cd}}
mise run|r: {within: ":::", tasks: {files: mise.toml .mise.toml .config/mise.toml, upward: true}}
mise tasks|ls|current, mise tasks ls: {reader: {flags: --json -J, most: 0}}
deno task: {leading: {flags: -q --quiet}, tasks: {files: deno.json package.json, upward: true, passes: true}}
composer run|run-script: {leading: {flags: -q --quiet}, tasks: {files: composer.json}}

# ---- JavaScript

npm, pnpm, yarn, bun:
  labels: -t -g --testNamePattern --test-name-pattern --grep
  runs: --script-shell --node-options
  within: -script-sh -node-opt -userconfig -globalconfig
npm:
  chdir: --prefix
  leading: {flags: -s -q --silent --quiet --if-present --workspaces --no-color, valued: -w --workspace --loglevel, chdir: --prefix}
pnpm:
  chdir: -C --dir
  within: --config.
  leading: {flags: -s -r -w --silent --recursive --if-present --parallel --stream, valued: -F --filter, chdir: -C --dir}
yarn, bun: {chdir: --cwd, leading: {flags: -s --silent, chdir: --cwd}}
npm run|run-script|rum|urn: {tasks: {files: package.json, upward: true}}
npm test|t: {tasks: {files: package.json, upward: true, name: test}}
pnpm, yarn, pnpm|yarn|bun run: {tasks: {files: package.json, upward: true, passes: true}}
npm ls|list|why|explain|outdated|root|prefix, pnpm ls|list|why|outdated|root|bin, yarn list|why|outdated:
  reader: {flags: -g -a -l -p --global --all --json --long --parseable --prod --dev, valued: --depth --omit --pattern, operands: '@?\w[\w.-]*(/[\w.-]+)?(@[\w.^~*-]+)?'}
npm|pnpm view|info|show: {reader: {flags: --json, operands: '(@[\w.-]+/)?\w[\w.-]*(@[\w.^~*-]+)?'}}
npm|pnpm audit: {reader: {flags: --json, valued: --audit-level --omit, most: 0}}
npm|pnpm|yarn config get registry|prefix|cache: {reader: {flags: --, most: 0}}
node, npm, pnpm, yarn, bun, ruby, php: {reader: {needs: -v, flags: -v, most: 0}}
npm pkg get: {reader: {flags: --json}}
npm|pnpm|yarn|bun install|i|add|ci|update|upgrade: {does: "installs packages, which can run their own code"}
npm|pnpm|yarn|bun uninstall|remove|rm: {does: removes packages}
npm|pnpm|yarn|bun|deno|cargo|poetry|uv|flit|hatch|vsce|lerna|changeset publish, yarn npm publish, twine upload, gem|nuget push, mvn deploy:
  {danger: publishes a package}
npm pu|pub|publ|publi|publis, helm push: {danger: publishes a package}
cargo, mvn, yarn workspace|workspaces: {dangers: [{when: publish deploy release release:perform, does: seems to deploy or publish}]}
npm unpublish|deprecate|dist-tag|owner|access, cargo yank|owner: {danger: changes a published package}
semantic-release, goreleaser release: {danger: publishes a release}
node, nodejs, bun, deno, ruby, perl, php, tsx, ts-node: {syntax: interpreter, does: runs code}
tsc, tsgo, vue-tsc, eslint, prettier, biome, oxlint, stylelint, phpunit, phpstan: {checker: true}
jest, vitest, mocha: {checker: true, labels: -t -g --testNamePattern --grep}

# ---- Python

python: {syntax: interpreter, does: runs code, reader: {needs: -V, flags: -V, most: 0}}
pytest, py.test: {checker: true, labels: -k -m, within: --pdb --trace --pastebin --basetemp --doctest-glob --tx}
mypy: {checker: true, runs: --python-executable --install-types}
ruff: {checker: true, unknown: --extension}
black, isort, flake8, pyright: {checker: true}
pip|pip3 list|show|freeze|check, uv pip list|show|freeze|check|tree, poetry show:
  reader: {flags: -f -o -v --files --outdated --tree, valued: --format, operands: '\w[\w.-]*'}
pip|pip3|pipx|gem|cargo|go|brew|apt|apt-get|dnf|bundle|poetry install, uv add|sync, uv pip install, go get, cargo|poetry add:
  {does: "installs packages, which can run their own code"}

# ---- Go and Rust

go:
  chdir: -C --C
  leading: {chdir: -C}
  labels: -run -skip -bench -fuzz -list --run
  within: -extld -extar
  runs: -exec -toolexec -vettool -fixtool -overlay -gccgoflags --exec --toolexec --vettool --fixtool --overlay --gccgoflags
go doc: {unknown: -http --http}
go run|generate, cargo run: {does: runs code}
go version, go mod graph|verify: {reader: {flags: --, most: 0}}
go mod why: {reader: {flags: -m}}
go env: {reader: {flags: --, operands: '[A-Z0-9_]+'}, does: changes Go's settings}
gofmt, goimports, staticcheck, golangci-lint, shellcheck, rustfmt: {checker: true}
golangci-lint version|linters: {reader: {flags: --debug --short --json, valued: --format, most: 0}}
cargo: {runs: --config, within: linker= -Z, leading: {flags: -q -v --quiet --verbose --locked --offline --frozen}}
cargo test|bench: {labels: OPERANDS}
cargo tree|metadata:
  reader: {flags: -d --duplicates --no-deps --workspace --all-features --locked --offline, valued: -p -i -e --package --invert --depth --format-version, most: 0}
rustc, java, gcc, clang, cmake: {does: builds or runs code}

# ---- Other machines

curl:
  does: contacts another host
  dangers:
    - when: -d -F -T --data* --form* --json --upload-file POST PUT PATCH DELETE post put patch delete *=POST *=PUT *=PATCH *=DELETE -XPOST -XPUT -XPATCH -XDELETE
      does: sends data to another host
wget: {does: contacts another host, dangers: [{when: --post-data --post-file --body-data --body-file --method, does: sends data to another host}]}
ssh, mosh: {danger: runs commands on another machine}
scp, sftp: {danger: copies files to or from another machine}
mail, sendmail: {danger: sends mail}
docker, podman: {does: "controls containers, which can reach the whole machine"}
docker|podman push, docker|podman image|compose push: {danger: publishes an image}
docker|podman build|buildx: {dangers: [{when: --push, does: publishes an image}]}
docker|podman compose down: {dangers: [{when: -v --volumes, does: deletes the data of containers}]}
docker|podman system|volume prune, docker|podman volume rm: {danger: deletes the data of containers}
kubectl, helm, terraform, tofu, pulumi, aws, gcloud, az: {does: acts on your infrastructure}
kubectl apply|create|delete|patch|replace|edit|scale|drain|rollout|exec, helm install|upgrade|uninstall|rollback:
  {danger: changes a cluster}
terraform|tofu apply|destroy, pulumi up|destroy, aws s3 cp|mv|rm|rb|sync: {danger: changes your infrastructure}
wrangler|vercel|netlify|firebase|fly|flyctl|serverless|cdk|sam deploy, gcloud app|run|functions deploy: {danger: puts the project live}
vercel: {dangers: [{when: --prod, does: puts the project live}]}
kill, pkill, killall: {does: ends processes}
shutdown, reboot, poweroff, halt: {danger: stops the machine}
