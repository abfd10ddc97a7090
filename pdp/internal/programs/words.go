package programs

import (
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/bundles"
)

// words is bundles/commands/words.yaml.
type words struct {
	Variables struct{ Harmless, Public, Special, Make Names }
	Tasks     struct{ Routine, Publishing, Other, Commands, Folders, Activates Names }
}

var known = sync.OnceValue(func() words { return mustParse[words](bundles.Words) })

var (
	plainValue = pattern.Lazy(`^(?:[\w*-][\w.,:*=+@/-]*)?$`)
	nameWord   = pattern.Lazy(`[A-Z]?[a-z][a-z0-9]*|[A-Z0-9]+`)
)

// IsHarmless reports whether a program may be given a variable with this value.
func IsHarmless(name, value string) bool {
	harmless := known().Variables.Harmless
	return harmless.Has(name+"="+value) || !strings.Contains(name, "=") && harmless.Match(name) && plainValue().MatchString(value) && !strings.Contains(value, "..")
}

// IsPublic reports whether a variable's value is no secret.
func IsPublic(name string) bool { return known().Variables.Public.Has(name) }

// IsSpecial reports whether setting a variable may change what a shell or a program does, even with no export.
func IsSpecial(name string) bool { return known().Variables.Special.Match(name) }

// NamesProgram reports whether a variable of make names a program, or changes how make works.
func NamesProgram(name string) bool { return known().Variables.Make.Has(name) }

func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(nameWord().FindAllString(name, -1), " ")))
}

// Publishes reports whether the name of a task or a script says that it deploys or publishes.
func Publishes(name string) bool {
	return slices.ContainsFunc(wordsOf(name), known().Tasks.Publishing.Has)
}

// IsRoutine reports whether a task's name says that it tests, lints, formats, checks or builds, and no more.
func IsRoutine(name string) bool {
	all, tasks := wordsOf(name), known().Tasks
	if len(all) == 0 || Publishes(name) || slices.ContainsFunc(all, tasks.Other.Has) {
		return false
	}
	return tasks.Routine.Has(all[0]) || tasks.Routine.Has(all[len(all)-1])
}

// SendsOut reports whether the text of a task has a word such as deploy.
func SendsOut(text string) bool {
	return slices.ContainsFunc(wordsOf(text), known().Tasks.Commands.Has)
}

// IsSendingVerb reports whether an argument is such a word itself.
func IsSendingVerb(argument string) bool { return known().Tasks.Commands.Has(argument) }

// IsToolFolder reports whether a project installs its tools in a folder such as node_modules/.bin.
func IsToolFolder(relative string) bool { return known().Tasks.Folders.Has(relative) }

// Activates reports whether a project's file only puts its installed tools on the PATH.
func Activates(relative string) bool { return known().Tasks.Activates.Has(relative) }
