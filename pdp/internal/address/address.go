// Package address finds in a text what data or money could be sent to: e-mail addresses, URLs,
// hosts, IBANs and phone numbers. Each has one form, however it is written.
package address

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/pattern"

	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/unicode/norm"

	"github.com/interlock/interlock/pdp/internal/weburl"
)

// An Address is in that form. A URL has no scheme, query or fragment, and its Host is set.
type Address struct{ Text, Host string }

const (
	label = `[\pL\pN](?:[\pL\pN\pM-]*[\pL\pN\pM])?`
	host  = label + `(?:\.` + label + `)+`
	rest  = `[^\s<>"'` + "`" + `\\^{}|]*`
)

// Within one word, an earlier form wins.
var (
	inWord = pattern.Lazy(`((?i:https?)://` + rest + `)|([\pL\pN_][\pL\pN_.+%'-]*@` + host + `)|(` + host + `(?::\d+)?(?:/` + rest + `)?)`)
	iban   = pattern.Lazy(`\b[A-Za-z]{2}\d\d(?: ?[A-Za-z0-9]{4}){2,7}(?: ?[A-Za-z0-9]{1,3})?\b`)
	phone  = pattern.Lazy(`\+\d(?:[ ().-]{0,2}\d){6,14}\b`)
)

// Find returns those in a text, perhaps with repeats.
func Find(text string) (found []Address) {
	text = strings.Map(visible, norm.NFKC.String(text))
	for word := range strings.FieldsSeq(text) {
		if !strings.ContainsAny(word, ".:") {
			continue
		}
		found = appendFound(found, word)
		if loose := loosen(word); loose != word {
			found = appendFound(found, loose)
		}
	}
	for _, candidate := range iban().FindAllString(text, -1) {
		if account := ibanIn(candidate); account != "" {
			found = append(found, Address{Text: account})
		}
	}
	for _, number := range phone().FindAllString(text, -1) {
		found = append(found, ofPhone(number))
	}
	return found
}

// wholePhone is an international number as tools take it, many of them with 00 or nothing for the plus.
var wholePhone = pattern.Lazy(`^(?:[A-Za-z]+:)?\s*\(?(?:00)?([1-9](?:[ ().-]{0,2}\d){9,14})$`)

// OfRecipient returns those that an argument names. A text with none is taken for one of a form that is not known.
func OfRecipient(text string) (found []Address) {
	found = Find(text)
	for _, part := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' }) {
		if m := wholePhone().FindStringSubmatch(strings.TrimSpace(part)); m != nil {
			found = append(found, ofPhone(m[1]))
		}
	}
	if found == nil {
		return []Address{{Text: strings.ToLower(strings.TrimSpace(text))}}
	}
	return found
}

func ofPhone(number string) Address { return Address{Text: "+" + strings.Map(digit, number)} }

func appendFound(found []Address, words string) []Address {
	for _, m := range inWord().FindAllStringSubmatch(words, -1) {
		if a := fromMatch(m[1], m[2], m[3]); a.Text != "" {
			found = append(found, a)
		}
	}
	return found
}

var (
	// unspacedWords is in the scripts that put no space around an address.
	unspacedWords = pattern.Lazy(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]+`)
	// beforeMailbox is emphasis, an ellipsis, an escaped line break, or a query's name.
	beforeMailbox = pattern.Lazy(`^[^\pL\pN]*_|\.\.+|\\[nrt]|=`)
)

// loosen sets an address apart from what clings to it, as a reader does. It may as well be part
// of the address, so both readings count.
func loosen(word string) string {
	word = html.UnescapeString(word)
	if strings.Contains(word, "@") {
		word = beforeMailbox().ReplaceAllString(word, " ")
	}
	if isASCII := utf8.RuneCountInString(word) == len(word); isASCII {
		return word
	}
	return unspacedWords().ReplaceAllString(word, " ")
}

// visible drops what a reader does not see, and so would not copy.
func visible(r rune) rune {
	if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

func digit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func fromMatch(url, email, bare string) Address {
	const sentence = ".,;:!?)]*_"
	switch {
	case url != "":
		return OfURL(strings.TrimRight(url, sentence))
	case email != "":
		return Address{Text: mailbox(email)}
	}
	a := OfURL("https://" + strings.TrimRight(bare, sentence))
	if _, isListed := publicsuffix.PublicSuffix(a.Host[strings.LastIndexByte(a.Host, '.')+1:]); !isListed {
		return Address{} // a file's name, or a number
	}
	return a
}

// mailbox leaves out a tag, as in name+tag@example.com, with which mail reaches the same reader.
func mailbox(email string) string {
	name, domain, _ := strings.Cut(strings.ToLower(email), "@")
	name, _, _ = strings.Cut(name, "+")
	if ascii, _, err := weburl.ParseHost(domain); err == nil {
		domain = ascii
	}
	return name + "@" + domain
}

// OfURL returns the zero Address for anything but an http or https URL that can be read.
func OfURL(url string) Address {
	u, err := weburl.Parse(url)
	if err != nil || u.Host == "" {
		return Address{}
	}
	url, _, _ = strings.Cut(url, "#")
	url, _, _ = strings.Cut(url, "?")
	_, url, _ = strings.Cut(url, "//")
	_, path, _ := strings.Cut(url, "/")
	site := strings.TrimPrefix(u.Host, "www.")
	return Address{strings.TrimRight(site+"/"+path, "/"), site}
}

// ibanIn returns the longest start of some groups whose check digits hold, since a word may follow an IBAN.
func ibanIn(candidate string) string {
	const shortest = 15
	for groups := strings.Fields(strings.ToUpper(candidate)); len(groups) > 0; groups = groups[:len(groups)-1] {
		account := strings.Join(groups, "")
		if len(account) >= shortest && remainder(account[4:]+account[:4]) == 1 {
			return account
		}
	}
	return ""
}

// remainder is that of ISO 13616: by 97, with A as 10.
func remainder(text string) (n int) {
	for _, r := range text {
		if r >= 'A' {
			n = (n*100 + int(r-'A') + 10) % 97
		} else {
			n = (n*10 + int(r-'0')) % 97
		}
	}
	return n
}
