package approver

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// samePerson reports whether two names may be one person's. Each way to log in spells a name
// differently, so Alice, alice@example.com and CORP\alice are all alice. Only two
// addresses at different domains tell two people of one name apart.
func samePerson(a, b string) bool {
	nameA, domainA := splitPerson(a)
	nameB, domainB := splitPerson(b)
	return nameA != "" && nameA == nameB && (domainA == domainB || domainA == "" || domainB == "")
}

func splitPerson(login string) (name, domain string) {
	login = strings.TrimSpace(cases.Fold().String(norm.NFKC.String(login)))
	login = login[strings.LastIndexByte(login, '\\')+1:]
	name, domain, _ = strings.Cut(strings.TrimPrefix(login, "@"), "@")
	return name, domain
}
