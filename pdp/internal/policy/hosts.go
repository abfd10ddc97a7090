package policy

import (
	"errors"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/pdp/internal/weburl"
)

type hostsFields struct{ exact, suffixes value.Value }

var hostsRecord = value.NewRecord[hostsFields]()

// hostList returns the keys of the URLs that allowed_hosts admits: an object
// with the exact ones as its keys, and the suffixes of the others.
func hostList(entries []located) (value.Value, error) {
	exact, suffixes := value.New(value.KindObject), value.New(value.KindArray)
	var errs []error
	for _, entry := range entries {
		if entry.text == "*" {
			suffixes.Append(value.String(""))
			continue
		}
		authority, subdomains := strings.CutPrefix(entry.text, "*.")
		host, port, err := weburl.ParseHost(authority)
		if err != nil {
			errs = append(errs, entry.errorf("not a host: write api.example.com, *.example.com, localhost:8080 or [::1], with no scheme or path"))
			continue
		}
		for _, scheme := range []string{"http", "https"} {
			u := weburl.URL{Scheme: scheme, Host: host, Port: port}
			if port == 0 {
				u.Port = weburl.DefaultPorts[scheme]
			}
			if subdomains {
				suffixes.Append(value.String("." + u.Key()))
			} else {
				exact.Put(value.String(u.Key()), value.Bool(true))
			}
		}
	}
	return hostsRecord.Object(&hostsFields{exact: exact, suffixes: suffixes}), errors.Join(errs...)
}
