package adapter

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"
	"weak"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// StdioSession keeps this process's labels apart from those of others, where the
// transport gives a session no ID of its own.
var StdioSession = "stdio-" + wire.NewID(time.Now())

// InProgram returns a guard for a server in this process. Its origin is the program's
// import path, which outlasts a build, and the name that the server gives itself.
func InProgram(guard *pep.Guard, name string) *pep.Guard {
	program := os.Args[0]
	if build, ok := debug.ReadBuildInfo(); ok {
		program = build.Path
	}
	return guard.With(pep.WithOrigin(program+" "+name), pep.WithEnvironment(os.Environ()))
}

// WatchTools calls announce when a server's tools change, for as long as the program keeps
// that server. Some programs make one for each request. Announce must not refer to it.
func WatchTools[Server any](guard *pep.Guard, s *Server, announce func(*Server)) {
	ctx, stop := context.WithCancel(context.Background())
	runtime.AddCleanup(s, func(stop context.CancelFunc) { stop() }, stop)
	server := weak.Make(s)
	// The program's own functions may refer to the server.
	guard = guard.With(pep.WithPrincipal(func(context.Context) *pb.Principal { return nil }), pep.WithContext(func(context.Context) any { return nil }))
	go guard.WatchTools(ctx, func() {
		if s := server.Value(); s != nil {
			announce(s)
		}
	})
}
