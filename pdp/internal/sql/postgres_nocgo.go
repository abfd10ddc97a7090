//go:build !cgo

package sql

import "github.com/wasilibs/go-pgquery/parser"

// PostgreSQL's own parser, as WebAssembly. Its first use takes seconds.

type postgresError = parser.Error

var postgresTree, postgresScan = parser.ParseToJSON, parser.ScanToProtobuf
