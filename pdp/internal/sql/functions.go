package sql

import (
	"embed"
	"strings"
	"sync"
)

// A Function is one that a statement calls.
type Function struct {
	// Name has the schema before it, if the call names another than the built-in one.
	Name string
	// Class is "pure"; "writes", for a side effect that touches no table;
	// "escapes", for one that reaches files, other SQL or the server; or "unknown".
	Class string
}

const (
	pure    = "pure"
	writes  = "writes"
	escapes = "escapes"
	unknown = "unknown"
)

// Each file lists built-in functions, in paragraphs that start with their class.
//
//go:embed functions
var functionFiles embed.FS

// A catalog holds the class of each function.
type catalog map[string]string

var postgresFunctions, mysqlFunctions = lazyCatalog(Postgres), lazyCatalog(MySQL)

func lazyCatalog(dialect Dialect) func() catalog {
	return sync.OnceValue(func() catalog {
		text, _ := functionFiles.ReadFile("functions/" + string(dialect) + ".txt") // it is embedded
		c, class := catalog{}, unknown
		for word := range strings.FieldsSeq(string(text)) {
			if heading, ok := strings.CutSuffix(word, ":"); ok {
				class = heading
			} else {
				c[word] = class
			}
		}
		return c
	})
}

func (c catalog) classify(name string) Function {
	if class, ok := c[name]; ok {
		return Function{name, class}
	}
	if class := c[name[strings.LastIndexByte(name, '.')+1:]]; class == writes || class == escapes {
		return Function{name, class} // an extension's, in its schema
	}
	return Function{name, unknown}
}
