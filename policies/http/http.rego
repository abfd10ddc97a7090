# METADATA
# description: Which hosts a tool may reach, and by which methods.
# entrypoint: true
# custom: {
#   "stages": ["tool", "resource"],
#   "skip_if": {"facts.urls": [], "facts.methods": []},
#   "rules": {
#     "http.host": ["allowed_hosts"],
#     "http.method": ["allowed_methods"],
#     "http.scheme": [],
#     "http.url": []
#   }
# }
package interlock_lib.http

import data.interlock_config as config

deny contains {
	"rule": "http.url",
	"reason": sprintf("the URL in %s %s", [url.arg, url.error]),
	"message": sprintf("The URL %s.", [url.error]),
} if {
	some url in input.facts.urls
	url.error
}

deny contains {
	"rule": "http.scheme",
	"reason": sprintf("the scheme %s is not http or https", [url.scheme]),
	"message": "Only http and https URLs are allowed.",
} if {
	some url in input.facts.urls
	not url.scheme in {"http", "https"}
}

deny contains {
	"rule": "http.method",
	"reason": sprintf("%s is not in allowed_methods", [method]),
	"message": "The HTTP method is not allowed.",
} if {
	some method in input.facts.methods
	not method in config.allowed_methods
}

deny contains objection if {
	config.other_hosts == "deny"
	some objection in _other_hosts
}

ask contains objection if {
	config.other_hosts == "ask"
	some objection in _other_hosts
}

_other_hosts contains {
	"rule": "http.host",
	"reason": sprintf("%s, port %d, is not in allowed_hosts", [url.host, url.port]),
	"message": "The host is not one of the allowed hosts.",
} if {
	some url in input.facts.urls
	not _allowed(url)
}

_allowed(url) if config.hosts.exact[url.key]

_allowed(url) if strings.any_suffix_match(url.key, config.hosts.suffixes)
