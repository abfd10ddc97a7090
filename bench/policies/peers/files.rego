package peers.files

path := input.facts.paths[0]

default rule := "tool.default"

rule := "args.missing" if {
	count(input.facts.faults) > 0
} else := "file.size" if {
	input.facts.content_size > 4096
} else := "path.unresolved" if {
	path.error
} else := "path.forbidden" if {
	startswith(path.key, "ROOT/work/private/")
} else := "path.forbidden" if {
	contains(path.key, "/.env/")
} else := "path.outside" if {
	not strings.any_prefix_match(path.key, ["ROOT/work/", "ROOT/scratch/"])
} else := "path.protected" if {
	startswith(path.key, "ROOT/rules.yaml/")
} else := "path.protected" if {
	contains(path.key, "/.mcp.json/")
} else := "path.read_only" if {
	startswith(path.key, "ROOT/work/ref/")
} else := "file.overwrite" if {
	path.overwrites
} else := "tool.auto" if {
	input.tool == "write_file"
}
