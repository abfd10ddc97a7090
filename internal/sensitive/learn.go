package sensitive

import (
	"net/url"
	"path"
	"strings"

	"github.com/interlock/interlock/internal/bom"
)

// SecretsIn returns those in a text that is kept for them, such as a .env file or an
// environment. There, a value also counts because it looks random, whatever its name.
func SecretsIn(text string) (secrets []string) {
	text = bom.Trim(text)
	for _, e := range (&Scanner{Mask: []string{Secret}}).walker().text(text, noKey) {
		secret := text[e.start:e.end]
		if lines := strings.Fields(reading(folded).read(secret)); len(secret) > 2*fullLine && len(lines) > 1 {
			secrets = append(secrets, lines...) // of a key, which may be shown in part
		} else {
			decoded, _ := url.PathUnescape(secret) // as a password in a URL is used
			secrets = append(secrets, secret, decoded)
		}
	}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		value, _, _ = strings.Cut(value, " #")
		if value = strings.Trim(value, ` "'`); strings.HasPrefix(value, "https://") && strings.Contains(name, "HOOK") {
			value = path.Base(value)
		}
		if isUnnamedSecret(strings.TrimSpace(name), value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// SecretsInFile is SecretsIn for a file's bytes, which may also be one secret and nothing else.
func SecretsInFile(content []byte) []string {
	text, _, _ := decodeText(content)
	word := strings.TrimSpace(bom.Trim(text))
	if isMixed(word) && classesOf(word)&(space|quote) == 0 && !strings.Contains(strings.TrimRight(word, "="), "=") && !isPath(word) {
		return append(SecretsIn(text), word)
	}
	return SecretsIn(text)
}

func isUnnamedSecret(name, value string) bool {
	if value == "" || isPath(value) || labelOf(name) == otherLabel || strings.Contains(name, "PUBLI") || strings.HasSuffix(name, "SHA") {
		return false
	}
	if naming := namingOf(name); naming == passwordName || naming == keyName {
		return true
	}
	isHex := len(value) >= 32 && strings.Trim(value, "0123456789abcdef") == ""
	return isHex || len(value) >= 16 && isScrambled(value) && !strings.HasPrefix(value, "0x") && strings.Count(value, "-") < 3
}
