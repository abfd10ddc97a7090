package sensitive

import "strings"

// webhooks are URLs whose path is the secret.
var webhooks = []string{"hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot", "open.feishu.cn/open-apis/bot/v2/hook/"}

// url looks for a secret in what follows a scheme. The query is left to named.
func (d *detector) url(start int) {
	colon, at := d.userinfo(start)
	d.loginAt = at
	if !d.secrets {
		return
	}
	for _, prefix := range webhooks {
		if strings.HasPrefix(d.s[start:], prefix) {
			from := start + len(prefix)
			if end := d.bareEnd(from, inCode); end-from >= minToken && isMixed(d.s[from:end]) {
				d.secret(from, end)
			}
			return
		}
	}
	switch {
	case at < 0:
	case colon >= 0 && colon+1 < at:
		if password := d.s[colon+1 : at]; len(password) >= 4 && !isTemplate(password) && !isSyntax(password) {
			d.secret(colon+1, at)
		}
	case at-start >= minToken && span(d.s, start, token) >= at-1 && looksRandom(d.s[start:at]): // a token in the user's place
		d.secret(start, span(d.s, start, token))
	}
}

// isSyntax knows what a manual or a regular expression has in the place of a URL's password.
func isSyntax(password string) bool {
	return isPasswordsName(password) || strings.Contains(password, "[^")
}

// userinfo returns the positions of the colon and the @ in user:password@host, or
// -1. People leave / # ? and @ unescaped in passwords, so only a port or a
// plain host ends the search.
func (d *detector) userinfo(start int) (colon, at int) {
	colon, at = -1, -1
	for i, isHost := start, false; i < len(d.s); i++ {
		isHost = at >= 0 && (isHost || d.s[i] == '.' || d.s[i] == ':')
		switch b := d.s[i]; {
		case b <= ' ', b == '"', b == '<', b == '>', b == '`', b == '[' && i == start, strings.HasPrefix(d.s[i:], "://"):
			return colon, at
		case b == ':' && colon < 0:
			colon, at = i, -1 // an @ so far is part of the user's name
			if end := span(d.s, i+1, digit); end > i+1 && d.at(end) != '@' && (endsValue(d.at(end)) || strings.IndexByte("/?#", d.at(end)) >= 0) {
				return -1, -1
			}
		case b == '@':
			at, isHost = i, false
		case (b == '/' || b == '?' || b == '#' || b == ',' || b == '\'') && (colon < 0 || isHost):
			return colon, at
		case b == '/' && colon >= 0 && (i == colon+1 || isTemplate(d.s[colon+1:i])):
			return -1, -1
		}
	}
	return colon, at
}
