package peers.http

url := input.facts.urls[0]

ports := {"http": 80, "https": 443}

default rule := "tool.default"

rule := "args.missing" if {
	count(input.facts.faults) > 0
} else := "http.url" if {
	url.error
} else := "http.host" if {
	url.host
	not allowed
} else := "http.method" if {
	not input.facts.methods[0] in {"GET", "POST"}
} else := "http.scheme" if {
	not url.scheme in {"http", "https"}
} else := "tool.auto" if {
	input.tool == "fetch"
}

allowed if {
	url.host in {"api.example.com", "auth.example.com", "cdn.example.com", "docs.example.com"}
	url.port == ports[url.scheme]
}

allowed if {
	strings.any_suffix_match(url.host, [".example.org", ".example.net"])
	url.port == ports[url.scheme]
}
