package interlock_lib.http_test

import data.interlock_lib.http as web

_config := {
	"hosts": {"exact": {"a.test:443/https": true}, "suffixes": [".b.test:443/https"]},
	"other_hosts": "deny",
	"allowed_methods": ["GET"],
}

_url(host) := {"arg": "url", "scheme": "https", "host": host, "port": 443, "key": concat("", [host, ":443/https"])}

# Every finding, with its effect.
_result(facts, changes) := {[effect, finding] | some effect in ["deny", "ask"]; some finding in sets[effect]} if {
	config := object.union(_config, changes)
	sets := web with input.facts as facts with data.interlock_config as config
}

_other_host := {
	"rule": "http.host",
	"reason": "b.test, port 443, is not in allowed_hosts",
	"message": "The host is not one of the allowed hosts.",
}

test_allowed_hosts_pass if _result({"urls": [_url("a.test"), _url("x.b.test")], "methods": ["GET"]}, {}) == set()

test_another_host_is_denied if _result({"urls": [_url("a.test"), _url("b.test")]}, {}) == {["deny", _other_host]}

test_another_host_can_ask if _result({"urls": [_url("b.test")]}, {"other_hosts": "ask"}) == {["ask", _other_host]}

test_unreadable_url if _result({"urls": [{"arg": "url", "error": "has no valid host"}]}, {}) == {["deny", {
	"rule": "http.url",
	"reason": "the URL in url has no valid host",
	"message": "The URL has no valid host.",
}]}

test_scheme if _result({"urls": [{"arg": "url", "scheme": "file"}]}, {}) == {["deny", {
	"rule": "http.scheme",
	"reason": "the scheme file is not http or https",
	"message": "Only http and https URLs are allowed.",
}]}

test_method if _result({"methods": ["GET", "PUT"]}, {}) == {["deny", {
	"rule": "http.method",
	"reason": "PUT is not in allowed_methods",
	"message": "The HTTP method is not allowed.",
}]}
