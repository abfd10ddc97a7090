package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// blank stands for the part of a word that only running the line would tell.
const blank = "…"

// addGuesses follows a line again with its words filled in, so that $HOME/.ssh and $DIR/.env are paths.
func (w *walk) addGuesses(text string) {
	again := &walk{Environment: w.Environment, seen: w.seen, text: text, fills: true}
	again.script(text, folders{w.Cwd}) // if it fails, what it has found by then still counts
	for _, p := range again.Paths {
		w.Paths = append(w.Paths, p)
		w.addTail(p)
	}
	for _, c := range again.Commands {
		if !slices.ContainsFunc(w.Commands, func(known Command) bool { return slices.Equal(known.Words, c.Words) }) {
			w.Commands = append(w.Commands, c)
		}
	}
}

// addTail tries what follows an unknown folder from the working folder and from the home folder.
// The word may well lead elsewhere, so only a file that is there counts, and no change is certain.
func (w *walk) addTail(p Path) {
	whole := filepath.ToSlash(join(p.Folder, p.Word))
	at := strings.LastIndex(whole, blank+"/")
	if at < 0 {
		return
	}
	tail := Path{Word: strings.TrimLeft(whole[at+len(blank):], "/"), Use: Read, IfExists: true}
	if p.Use == Mention || p.Use >= Write {
		tail.Use = Mention
	}
	for _, tail.Folder = range []string{w.Cwd, w.Home} {
		if tail.Folder != "" && filepath.Clean(tail.Word) != "." {
			w.Paths = append(w.Paths, tail)
		}
	}
}

// filled returns a word with a blank for each part that is not known.
func (w *walk) filled(source *syntax.Word) *syntax.Word {
	parts := w.filledParts(source.Parts, false)
	if len(parts) == 0 {
		return source
	}
	if first, ok := parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") {
		if user, _, _ := strings.Cut(first.Value, "/"); user != "~" || w.Home == "" {
			parts[0] = &syntax.Lit{Value: blank + first.Value[len(user):]}
		}
	}
	return &syntax.Word{Parts: parts}
}

func (w *walk) filledParts(parts []syntax.WordPart, quoted bool) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		inner, isQuoted := part.(*syntax.DblQuoted)
		switch variable := variableOf(part); {
		case isQuoted:
			parts[i] = &syntax.DblQuoted{Parts: w.filledParts(inner.Parts, true)}
		case variable == "PWD" || variable == "HOME" && w.Home != "":
			parts[i] = &syntax.ParamExp{Short: true, Param: &syntax.Lit{Value: variable}}
		case whyUnknown(parts[i:i+1], quoted) != "":
			parts[i] = &syntax.Lit{Value: blank}
		}
	}
	return parts
}

// variableOf returns the name in $NAME or ${NAME}, PWD for $(pwd), and else "".
func variableOf(part syntax.WordPart) string {
	switch p := part.(type) {
	case *syntax.ParamExp:
		if p.Param != nil && (p.Short || int(p.End().Offset()-p.Pos().Offset()) == len("${}")+len(p.Param.Value)) {
			return p.Param.Value
		}
	case *syntax.CmdSubst:
		if len(p.Stmts) != 1 {
			return ""
		}
		if call, ok := p.Stmts[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "pwd" {
			return "PWD"
		}
	}
	return ""
}

const (
	codeOptions names = "-c -e -p -r -pe eval --eval --print"
	// fieldOptions take the name of a field or a setting, in any program that has them.
	fieldOptions names = "--query --jq --jsonpath --set --set-string"
	// The operands of these programs and subcommands are keys.
	keyPrograms    names = "redis-cli valkey-cli GET MGET HGET HGETALL"
	keySubcommands names = "git/config npm/config npm/pkg"
	// keyOptions take no value, so a key may follow.
	keyOptions names = "--get --global --local --raw"
)

// mentionFor is mention for all the arguments of a program.
func (w *walk) mentionFor(program string, labels names, args []word, folder string) {
	for i, arg := range args {
		option, _, attached := strings.Cut(arg.text, "=")
		isLabel := attached && labels.Has(option) || i > 0 && labels.Has(args[i-1].text) && !arg.isOption()
		isOperand := !arg.isOption() && (i == 0 || !args[i-1].isOption()) && !strings.Contains(arg.text, "..") && !filepath.IsAbs(arg.text)
		if isLabel || isOperand && labels.Has("OPERANDS") || w.Unasked && w.isName(program, args, i) {
			w.mentionIfExists(args[i:i+1], folder)
		} else {
			w.mention(args[i:i+1], folder)
		}
	}
}

// isName reports whether an argument is code or a key, as process.env and user.key may be, and so
// names no file that the command would create.
func (w *walk) isName(program string, args []word, at int) bool {
	var before word
	if at > 0 {
		before = args[at-1]
	}
	text := args[at].text
	switch {
	case strings.HasPrefix(text, ".") || strings.HasPrefix(text, "-") || strings.Contains(text, "/") || !strings.Contains(text, "."):
		return false
	case w.lookUp(program).Syntax == "interpreter" && codeOptions.Has(before.text), fieldOptions.Has(before.text):
		return true
	case before.isOption() && !keyOptions.Has(before.text):
		return false
	default:
		return w.MayBeOther || keyPrograms.Has(program) || keySubcommands.Has(program+"/"+args[0].text)
	}
}

// doubt makes the paths from an index on count only if they lead to a file.
func (w *walk) doubt(first int) {
	for i := first; i < len(w.Paths); i++ {
		delete(w.seen, w.Paths[i]) // a later command may mean the file
		w.Paths[i].IfExists = true
	}
}
