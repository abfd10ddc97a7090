package shell

// An option must be listed as taking a value only if every version of the
// program agrees. Otherwise a path could pass for that value.

const (
	context   names = "-A -B -C -m -e --after-context --before-context --max-count --regexp "
	gitSearch names = "-S -G --grep --author --since --until --max-count"
)

var (
	reader = program{use: Read}
	editor = program{use: Edit}
	text   = program{textOperands: true}
	grep   = program{
		use: Read, text: context + "--include --exclude --exclude-dir --label", paths: "-f --file --exclude-from",
		patternUnless: "-e -f --regexp --file", recursive: "-r --recursive", below: Search,
		unknown: "-R -S -d --dereference-recursive --directories", exclude: &grepExclusion,
	}
	awk       = program{text: "-F -v", paths: "-f", patternUnless: "-f -e -E --file --source --exec"}
	gitReader = program{use: Read, text: gitSearch, paths: "-L", into: "--output", unknown: "--ext-diff"}
	gitSwitch = program{unknown: "-f --force --discard-changes"}
	gitRemote = program{unknown: "--upload-pack --receive-pack --exec"}
)

// programs is keyed by name, or by name and subcommand.
var programs = map[string]program{
	"echo": text, "printf": text, "tr": text, "seq": text, "sleep": text, "true": text, "false": text, ":": text,
	"exit": text, "set": text, "pwd": text, "which": text, "type": text, "basename": text, "dirname": text,

	"cat": reader, "cmp": reader, "nl": reader, "od": reader, "readlink": reader, "realpath": reader,
	"md5sum": reader, "sha256sum": reader, "test": reader, "[": reader, "stat": reader,
	"wc":   {use: Read, unknown: "--files0-from"},
	"file": {use: Read, paths: "-m -f", unknown: "-C --compile"},
	"head": {use: Read, text: "-n -c --lines --bytes"},
	"tail": {use: Read, text: "-n -c --lines --bytes"},
	"cut":  {use: Read, text: "-b -c -d -f --delimiter --fields --output-delimiter"},
	"sort": {use: Read, text: "-k -t --key --field-separator", paths: "-T", into: "-o --output", unknown: "--compress-program --files0-from"},
	"diff": {use: Search, text: "-x -I --exclude"},
	"ls":   {use: Read, here: true, recursive: "-R --recursive", below: ListBelow},
	"du":   {use: ListBelow, here: true, text: "-d --max-depth --exclude", unknown: "-L --dereference --files0-from"},
	"tree": {use: ListBelow, here: true, text: "-L -I -P", into: "-o", unknown: "-l -R"},
	"jq":   {use: Read, text: "--indent", pairs: "--arg --argjson", paths: "-L", patternUnless: "-f --from-file --slurpfile --rawfile"},
	"sed":  {use: Read, text: "-e --expression", paths: "-f --file", patternUnless: "-e -f --expression --file", inPlace: "-i -I --in-place"},
	"awk":  awk, "gawk": awk,

	"grep": grep, "egrep": grep, "fgrep": grep,
	"rg": {
		use: Search, here: true, paths: "-f --file --ignore-file", patternUnless: "-e -f --regexp --file --files",
		text:    context + "-g -t -T -r -M -j -d -E --context --glob --iglob --type --type-not --replace --max-depth --max-columns --color --sort",
		unknown: "-L --follow --pre --hostname-bin", exclude: &rgExclusion,
	},
	"fd":    {use: ListBelow, here: true, text: "-e -t -d -E", patternUnless: "--search-path", unknown: "-x -X -L -C --exec --exec-batch --follow --base-directory --search-path"},
	"ag":    {use: Search, here: true, text: "-A -B -m -G", patternUnless: "-g", unknown: "-f --follow --pager"},
	"zip":   {use: Search},
	"rsync": {use: Copy, lastIsTarget: true, unknown: "-e -L --rsh --rsync-path --copy-links --delete --remove-source-files"},
	"tar": {
		use: Search, text: "--exclude", paths: "-f --file", chdir: "-C --directory",
		unknown: "-I -F -T -h --use-compress-program --to-command --checkpoint-action --info-script --files-from --dereference --remove-files",
	},

	"touch": editor, "mkdir": editor, "ln": editor, "truncate": editor,
	"chmod": {use: Edit, unknown: "-R --recursive"},
	"chown": {use: Edit, unknown: "-R --recursive"},
	"tee":   {use: Write, inPlace: "-a --append"},
	"rm":    {use: Delete}, "rmdir": {use: Delete}, "unlink": {use: Delete}, "shred": {use: Delete},
	"cp": {use: Copy, lastIsTarget: true, into: "-t --target-directory", unknown: "-L -l -s --dereference --link --symbolic-link --parents"},
	"mv": {use: Delete, lastIsTarget: true, into: "-t --target-directory"},

	"git status": gitReader, "git diff": {use: Read, text: "-S -G", into: "--output", unknown: "--ext-diff --no-index"}, "git log": gitReader, "git show": gitReader,
	"git blame": {use: Read, text: "-L"}, "git ls-files": reader, "git add": reader,
	"git grep":     {use: Search, here: true, text: context, paths: "-f", patternUnless: "-e -f", unknown: "-O --open-files-in-pager"},
	"git commit":   {use: Read, text: "-m --message --author", paths: "-F --file"},
	"git tag":      {text: "-m --message"},
	"git stash":    {text: "-m --message"},
	"git rm":       {use: Delete},
	"git mv":       {use: Delete, lastIsTarget: true},
	"git checkout": gitSwitch, "git switch": gitSwitch,
	"git rebase": {unknown: "-x --exec"},
	"git fetch":  gitRemote, "git pull": gitRemote, "git push": gitRemote, "git clone": gitRemote,

	"go":   {chdir: "-C --C", unknown: "-exec -toolexec -vettool --exec --toolexec --vettool"},
	"make": {chdir: "-C --directory", unknown: "--eval -E"},
	"npm":  {chdir: "--prefix", unknown: "--script-shell"},
}
