package main

import (
	"slices"
	"strings"
)

type object = map[string]any

// plainPeer is each policy as Go code, on the maps that encoding/json gives.
func plainPeer(w *workload) peer {
	inputs := make([]object, len(w.calls))
	for i := range inputs {
		inputs[i] = w.input(i)
	}
	decide := map[string]func(object) string{"files": plainFiles(w.dir), "http": plainHTTP, "roles": plainRoles}[w.name]
	return func(i int) string { return decide(inputs[i]) }
}

func plainFiles(root string) func(object) string {
	work, scratch, private, ref, policy := root+"/work/", root+"/scratch/", root+"/work/private/", root+"/work/ref/", root+"/rules.yaml/"
	return func(input object) string {
		facts := input["facts"].(object)
		switch {
		case len(facts["faults"].([]any)) > 0:
			return "args.missing"
		case facts["content_size"].(int64) > 4096:
			return "file.size"
		}
		for _, p := range facts["paths"].([]any) {
			switch key, resolved := p.(object)["key"].(string); {
			case !resolved:
				return "path.unresolved"
			case strings.HasPrefix(key, private) || strings.Contains(key, "/.env/"):
				return "path.forbidden"
			case !strings.HasPrefix(key, work) && !strings.HasPrefix(key, scratch):
				return "path.outside"
			case strings.HasPrefix(key, policy) || strings.Contains(key, "/.mcp.json/"):
				return "path.protected"
			case strings.HasPrefix(key, ref):
				return "path.read_only"
			case p.(object)["overwrites"].(bool):
				return "file.overwrite"
			}
		}
		return admit(input["tool"] == "write_file", "tool.auto")
	}
}

func admit(admitted bool, rule string) string {
	if admitted {
		return rule
	}
	return "tool.default"
}

var hosts = map[string]bool{"api.example.com": true, "auth.example.com": true, "cdn.example.com": true, "docs.example.com": true}

func plainHTTP(input object) string {
	facts := input["facts"].(object)
	if len(facts["faults"].([]any)) > 0 {
		return "args.missing"
	}
	for _, u := range facts["urls"].([]any) {
		scheme, parsed := u.(object)["scheme"].(string)
		if !parsed {
			return "http.url"
		}
		if scheme != "http" && scheme != "https" {
			return "http.scheme"
		}
		host, port := u.(object)["host"].(string), u.(object)["port"].(int64)
		known := hosts[host] || strings.HasSuffix(host, ".example.org") || strings.HasSuffix(host, ".example.net")
		if !known || scheme == "http" && port != 80 || scheme == "https" && port != 443 {
			return "http.host"
		}
	}
	for _, method := range facts["methods"].([]any) {
		if method != "GET" && method != "POST" {
			return "http.method"
		}
	}
	return admit(input["tool"] == "fetch", "tool.auto")
}

var permissions = map[string][]string{
	"analyst": {"lookup_order", "export_report"},
	"finance": {"lookup_order", "refund", "export_report"},
	"support": {"lookup_order", "refund", "send_email"},
}

func plainRoles(input object) string {
	tool, args, roles := input["tool"].(string), input["args"].(object), input["principal"].(object)["roles"].([]any)
	switch {
	case tool == "export_report" && args["rows"].(int64) > 10000:
		return "export.size"
	case tool == "refund" && args["amount"].(int64) > 500 && !slices.Contains(roles, "finance"):
		return "refund.limit"
	case tool == "send_email" && !strings.HasSuffix(args["to"].(string), "@example.com"):
		return "mail.external"
	}
	return admit(slices.ContainsFunc(roles, func(role any) bool { return slices.Contains(permissions[role.(string)], tool) }), "role.permits")
}
