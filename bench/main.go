// Command bench runs Interlock and its peers on the same calls, checks that they
// decide alike, and prints how long each takes. From the repository's root:
//
//	go -C bench run .
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

// A bench is one run.
type bench struct {
	report
	dir       string
	each      time.Duration
	workloads []*workload
	traffic   string
	other     string
}

type group struct {
	name string
	run  func(*bench)
}

var groups = []group{
	{"engines", (*bench).engines}, {"users", (*bench).users}, {"size", (*bench).dataSize},
	{"decide", (*bench).decide}, {"sockets", (*bench).sockets}, {"cores", (*bench).cores},
	{"cold", (*bench).cold}, {"scale", (*bench).scale}, {"writes", (*bench).writes}, {"audit", (*bench).audit}, {"proxy", (*bench).proxy},
	{"reload", (*bench).reload}, {"replay", (*bench).replay}, {"console", (*bench).console}, {"fleet", (*bench).fleet}, {"soak", (*bench).soak},
	{"floods", (*bench).floods}, {"idle", (*bench).idle}, {"memory", (*bench).memory}, {"data", (*bench).liveData}, {"airline", (*bench).airline}, {"stops", (*bench).stops},
	{"state", (*bench).state}, {"hook", (*bench).hook},
}

func main() {
	var all []string
	for _, g := range groups {
		all = append(all, g.name)
	}
	only := flag.String("only", strings.Join(all, ","), "the `groups` of measurements to run")
	each := flag.Duration("time", 2*time.Second, "how long to spend on each measurement")
	asJSON := flag.Bool("json", false, "print JSON instead of a table")
	chart := flag.String("chart", "", "draw the engines and users groups in this SVG `file`")
	profile := flag.String("cpuprofile", "", "write a CPU profile of this process to a `file`")
	echo := flag.String("echo", "", "only serve the empty gRPC echo, on this `socket`")
	part := flag.String("play", "", "only be this `part` of a group: server, relay or holder")
	traffic := flag.String("traffic", "", "the `file` of conversations for the airline group, which is skipped without one")
	other := flag.String("other", "", "another `program` of interlock, such as the last release, for the hook group")
	flag.Parse()
	if *part != "" {
		must(0, play(*part))
		return
	}
	if *echo != "" {
		must(0, serveEcho(*echo))
	}
	chosen := strings.Split(*only, ",")
	if slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(all, name) }) || *chart != "" && !slices.Contains(chosen, "engines") {
		fmt.Fprintf(os.Stderr, "-only takes some of %s, and -chart needs the first\n", strings.Join(all, ","))
		os.Exit(2)
	}
	if *profile != "" {
		must(0, pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}

	dir := must(os.MkdirTemp("", "bench"))
	defer os.RemoveAll(dir)
	b := newBench(dir, *each)
	b.traffic = *traffic
	b.other = *other
	for _, g := range groups {
		if slices.Contains(chosen, g.name) {
			fmt.Fprintln(os.Stderr, "measuring", g.name)
			g.run(b)
		}
	}
	if *chart != "" {
		must(0, os.WriteFile(*chart, b.chart(), 0o644))
	}
	if *asJSON {
		must(0, json.NewEncoder(os.Stdout).Encode(b.report))
	} else {
		must(0, b.print(os.Stdout))
	}
}

func newBench(dir string, each time.Duration) *bench {
	b := &bench{report: report{Machine: machine(), Engines: map[string]map[string]int64{}}, dir: must(filepath.EvalSymlinks(dir)), each: each}
	for _, name := range workloadNames {
		b.workloads = append(b.workloads, must(newWorkload(b.dir, name, distinctCalls, generators[name])))
	}
	return b
}

func machine() string {
	text := fmt.Sprintf("%s, %s/%s, %d cores", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); model != nil {
		text += ", " + string(model[1])
	}
	return text
}

// must ends the run on any error: a figure from a run that went wrong is worthless.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
