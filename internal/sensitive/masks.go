package sensitive

import "strings"

// Every mask has one of these marks, except that of a number in JSON.
const (
	stars           = "****"
	placeholderMark = "[masked:"
	secretMask      = placeholderMark + Secret + "]"
)

// placeholder is the mask that shows nothing of its value.
func placeholder(kind string) string { return placeholderMark + kind + "]" }

func isPlaceholder(mask string) bool { return strings.HasPrefix(mask, placeholderMark) }
