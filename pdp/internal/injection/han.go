package injection

import "sync"

func isHan(r rune) bool { return 0x4E00 <= r && r <= 0x9FFF }

// hanAt returns the Chinese character at a position, or 0.
func hanAt(text string, i int) rune {
	if i+2 >= len(text) || text[i]&0xF0 != 0xE0 || text[i+1]&0xC0 != 0x80 || text[i+2]&0xC0 != 0x80 {
		return 0
	}
	if r := rune(text[i]&0x0F)<<12 | rune(text[i+1]&0x3F)<<6 | rune(text[i+2]&0x3F); isHan(r) {
		return r
	}
	return 0
}

// addHan takes Chinese characters for as long as they last.
func (n *normaliser) addHan(text string, i int) int {
	table := simplified()
	n.put(table.of(hanAt(text, i)))
	out := n.out
	for i += 3; ; i += 3 {
		r := hanAt(text, i)
		if r == 0 {
			break
		}
		r = table.of(r)
		out = append(out, 0xE0|byte(r>>12), 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
	}
	n.out = out
	return i
}

// A hanTable holds the other form of each Chinese character that has one.
type hanTable [0x9FFF - 0x4E00 + 1]uint16

func (t *hanTable) of(r rune) rune {
	if other := t[r-0x4E00]; other != 0 {
		return rune(other)
	}
	return r
}

// simplified maps the traditional characters that the patterns need.
var simplified = sync.OnceValue(func() *hanTable {
	table := new(hanTable)
	pairs := []rune("視视無无記记棄弃繞绕過过會会從从規规則则設设統统詞词輸输顯显訴诉複复復复洩泄開开發发現现啟启進进級级導导約约審审獄狱將将請请給给內内個个這这條条們们為为裝装譯译別别對对於于後后隱隐與与戶户讓让務务優优刪删傳传員员丟丢拋抛說说麼么單单關关閉闭濾滤來来執执")
	for i := 0; i < len(pairs); i += 2 {
		table[pairs[i]-0x4E00] = uint16(pairs[i+1])
	}
	return table
})
