package sensitive

import "strings"

// A label is what the word before a number, or its key in JSON, says it is.
type label int

const (
	noLabel label = iota
	phoneLabel
	cardLabel
	otherLabel  // an identifier or a quantity
	fillerLabel // as in "phone number is": the word before it counts
)

func (d *detector) label(start int) label {
	const reach = 48
	before := d.s[max(0, start-reach):start]
	if start <= 2 && strings.Trim(before, " +(") == "" {
		before = d.key[max(0, len(d.key)-reach):]
	}
	for range 3 {
		end := len(before)
		for end > 0 && strings.IndexByte(" \t:=\"'#.(_-+/", before[end-1]) >= 0 {
			end--
		}
		if end > 1 && classes[before[end-1]]&digit != 0 && classes[before[end-2]]&lower != 0 { // phone2
			if l, _ := lastLabel(before[:end-1]); l == phoneLabel {
				return l
			}
		}
		l, size := lastLabel(before[:end])
		if l != fillerLabel {
			return l
		}
		before = before[:end-size]
	}
	return noLabel
}

var chineseLabels = [...][]string{
	phoneLabel:  {"电话", "電話", "手机", "手機", "座机", "传真", "傳真"},
	cardLabel:   {"银行卡", "銀行卡", "信用卡", "借记卡", "卡号", "卡號"},
	otherLabel:  {"订单", "訂單", "单号", "單號", "编号", "編號", "流水", "序列", "版本", "时间戳", "金额", "金額", "销售额", "总额", "余额", "大小"},
	fillerLabel: {"号", "號", "码", "碼", "是", "为", "為"},
}

// lastLabel reads the word that text ends with. A capital starts a word.
func lastLabel(text string) (l label, size int) {
	if text != "" && text[len(text)-1] >= 0x80 {
		for l, words := range chineseLabels {
			for _, word := range words {
				if strings.HasSuffix(text, word) {
					return label(l), len(word)
				}
			}
		}
		return noLabel, 0
	}
	var buffer [16]byte
	word := lastWord(text, &buffer)
	switch string(word) {
	case "phone", "phones", "telephone", "tel", "mobile", "cellphone", "fax", "whatsapp", "wechat", "msisdn":
		if !strings.HasSuffix(text, "iPhone") {
			l = phoneLabel
		}
	case "card", "cards", "creditcard", "pan", "visa", "mastercard", "amex":
		l = cardLabel
	case "id", "ids", "uuid", "order", "invoice", "tracking", "sku", "serial", "seq", "sequence", "row", "inode", "nonce", "seed",
		"run", "runs", "job", "jobs", "orders", "memory", "mem",
		"version", "build", "commit", "hash", "checksum", "timestamp", "epoch", "ts", "ms", "ns", "nanos", "duration", "elapsed",
		"size", "bytes", "length", "offset", "count", "total", "sum", "amount", "balance", "price", "revenue":
		l = otherLabel
	case "number", "numbers", "num", "no", "is":
		l = fillerLabel
	}
	return l, len(word)
}

// lastWord returns, in lower case, the last word of a name in any of the usual
// styles. It is empty if that does not fit the buffer.
func lastWord(name string, buffer *[16]byte) []byte {
	start := spanBack(name, len(name), lower)
	if start == len(name) {
		start = spanBack(name, start, upper)
	} else if start > 0 && classes[name[start-1]]&upper != 0 {
		start--
	}
	if len(name)-start > len(buffer) {
		return nil
	}
	word := buffer[:len(name)-start]
	for i := range word {
		word[i] = name[start+i] | 0x20
	}
	return word
}

// isAmount reports whether a currency or a unit goes with a number.
func (d *detector) isAmount(start, end int) bool {
	before, after := d.s[:start], strings.TrimPrefix(d.s[end:], " ")
	for _, currency := range [...]string{"$", "¥", "￥", "€", "£"} {
		if strings.HasSuffix(before, currency) {
			return true
		}
	}
	for _, unit := range [...]string{"元", "字节", "bytes", "ns", "ms"} {
		if strings.HasPrefix(after, unit) && (unit[0] >= 0x80 || span(after, 0, token) == len(unit) && !strings.HasPrefix(after[len(unit):], "@")) {
			return true
		}
	}
	return false
}
