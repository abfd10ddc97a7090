//go:build cgo

package sql

import "github.com/pganalyze/pg_query_go/v6/parser"

// PostgreSQL's own parser, as C.

type postgresError = parser.Error

var postgresTree, postgresScan = parser.ParseToJSON, parser.ScanToProtobuf
