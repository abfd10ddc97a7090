package sensitive

import "time"

// card finds a number with an issuer's prefix and length and a right check digit.
func (d *detector) card(n *numeral) bool {
	if n.total() < 13 || n.digits[0] < '2' {
		return false
	}
	start := n.groups[0].start
	for _, length := range [...]int{19, 16, 18, 17, 15, 14, 13} {
		groups := n.take(length)
		if groups == nil || !d.isGroupedAsCard(n, groups) || !passesLuhn(n.digits[:length]) {
			continue
		}
		end, label := groups[len(groups)-1].end, d.label(start)
		isOther := len(groups) == 1 && (label == otherLabel || d.isAmount(start, end))
		if (label == cardLabel || hasIssuer(n.digits[:length]) && !isOther) && d.standsOut(start, end, label == cardLabel) {
			return d.addNumber(Card, start, end, n.digits[:length], 4)
		}
	}
	return false
}

func (d *detector) isGroupedAsCard(n *numeral, groups []group) bool {
	switch {
	case len(groups) == 1:
		return true
	case !separatedBy(groups, " -") && (len(groups) < 4 || !separatedBy(groups, ".")):
		return false
	case len(groups) >= 4 && sized(groups[:3], 4, 4, 4), sized(groups, 4, 6, 5), sized(groups, 4, 6, 4):
		// An expiry date may follow, but a group of four before, other than a year,
		// makes it a table.
		if n.before == 0 {
			return true
		}
		previous := d.s[spanBack(d.s, groups[0].start-1, digit) : groups[0].start-1]
		return len(previous) != 4 || previous[:2] == "20"
	}
	return n.alone(groups) && (groups[0].size() >= 4 && len(groups) <= 4 || d.label(groups[0].start) == cardLabel)
}

func hasIssuer(digits []byte) bool {
	switch prefix, length := decimal(digits[:4]), len(digits); {
	case prefix/100 == 62, prefix == 9558: // UnionPay
		return length >= 16
	case prefix/100 == 34, prefix/100 == 37: // American Express
		return length == 15
	case prefix/100 == 36, prefix/100 == 38, 3000 <= prefix && prefix < 3060: // Diners Club
		return length == 14
	case prefix/1000 == 4: // Visa
		return length == 16 || length == 13
	default: // Mir and Mastercard, JCB, and the many that start with 5 or 6
		return length == 16 && (2200 <= prefix && prefix <= 2720 || prefix/100 == 35 || 5000 <= prefix && prefix < 7000)
	}
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i := range digits {
		v := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			v = v*2%10 + v/5
		}
		sum += v
	}
	return sum%10 == 0
}

const residentDigits = 18

// cnID finds a Chinese resident's number: a region, a date of birth, a serial
// number and a check character.
func (d *detector) cnID(n *numeral) bool {
	const length = residentDigits
	if n.total() < length-1 {
		return false
	}
	id := [length]byte(n.digits[:length])
	groups := n.take(length)
	if groups == nil {
		if groups = n.take(length - 1); groups == nil {
			return false
		}
	}
	start, end := groups[0].start, groups[len(groups)-1].end
	if groups[len(groups)-1].total < length {
		if d.at(end) == ' ' || d.at(end) == '-' {
			end++
		}
		id[length-1], end = 'X', end+1
		if d.at(end-1)|0x20 != 'x' || d.is(end, alnum) {
			return false
		}
	}
	// The checks are strong enough to overrule a label such as "ID" that touches it.
	return isResidentID(id[:]) && separatedBy(groups, " -") && d.standsOut(start, end, d.at(start-1)|0x20 == 'd' && d.at(start-2)|0x20 == 'i') &&
		d.addNumber(CNID, start, end, id[:], 3)
}

func isResidentID(id []byte) bool {
	year, month, day := decimal(id[6:10]), decimal(id[10:12]), decimal(id[12:14])
	if id[0] == '0' || id[0] == '9' || year < 1900 || year > 2099 || month < 1 || month > 12 ||
		time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day {
		return false
	}
	sum := 0 // ISO 7064, MOD 11-2
	for _, c := range id[:17] {
		sum = (sum + int(c-'0')) * 2 % 11
	}
	return id[17] == "0123456789X"[(12-sum)%11]
}

func decimal(digits []byte) (n int) {
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}
