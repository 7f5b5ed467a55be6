package anchor

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/wallclock"
)

func addCalendarWords(t *trie) {
	for n, words := range map[int]string{
		-3: "大前天", -2: "the day before yesterday|day before yesterday|前天|前日", -1: "yesterday|昨天|昨日", 0: "today|今天|今日",
		1: "tomorrow|明天|明日", 2: "the day after tomorrow|day after tomorrow|后天", 3: "大后天",
	} {
		t.add(entry{kind: day, n: n}, words)
	}
	// A night runs into the next day.
	for hours, words := range map[[2]int]string{
		{0, 6}: "凌晨", {0, 12}: "morning|in the morning|上午|早上|早晨", {11, 14}: "中午", {12, 18}: "afternoon|in the afternoon|下午",
		{17, 24}: "evening|in the evening|傍晚", {18, 30}: "night|at night|晚上|夜里|夜间|晚间",
	} {
		t.add(entry{kind: part, lo: hours[0], hi: hours[1]}, words)
	}
	for at, words := range map[[3]int]string{
		{-1, 18, 30}: "last night|昨晚|昨夜", {0, 18, 30}: "tonight|今晚|今夜", {1, 18, 30}: "明晚", {0, 0, 12}: "this morning|今早|今晨",
		{1, 0, 12}: "明早", {0, 12, 18}: "this afternoon", {0, 17, 24}: "this evening",
	} {
		t.add(entry{kind: day, n: at[0], lo: at[1], hi: at[2]}, words)
	}
	for i, s := range []struct{ english, chinese, year string }{
		{"", "上上", "前年"}, {"last", "上", "去年"}, {"this", "这|本", "今年"}, {"next", "下", "明年"}, {"", "下下", "后年"},
	} {
		week, month, year := entry{kind: period, n: i - 2, unit: oneWeek}, entry{kind: period, n: i - 2, unit: oneMonth}, entry{kind: period, n: i - 2, unit: oneYear}
		for z := range strings.SplitSeq(s.chinese, "|") {
			t.add(week, z+"周", z+"星期", z+"个星期", z+"礼拜", z+"个礼拜")
			t.add(month, z+"月", z+"个月")
		}
		t.add(year, s.year)
		if s.english != "" {
			t.add(entry{kind: shift, n: i - 2}, s.english)
			t.add(week, s.english+" week")
			t.add(month, s.english+" month")
			t.add(year, s.english+" year")
		}
	}
	for n, name := range strings.Fields("monday tuesday wednesday thursday friday saturday sunday") {
		t.add(entry{kind: weekday, n: n}, name)
	}
	t.mark(filler, "the next|前一天|后一天|一直|一起|一共|一些")
}

func fromMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

// periodOf returns the day, week, month or year that is n from now's, on the calendar of now's zone.
func periodOf(now time.Time, length time.Duration, n int) (start, end time.Time) {
	y, m, d := now.Date()
	at := func(n int) time.Time {
		switch length {
		case oneYear:
			return wallclock.Midnight(y+n, time.January, 1, now.Location())
		case oneMonth:
			return wallclock.Midnight(y, m+time.Month(n), 1, now.Location())
		case oneWeek:
			return wallclock.Midnight(y, m, d-fromMonday(now)+7*n, now.Location())
		}
		return wallclock.Midnight(y, m, d+n, now.Location())
	}
	return at(n), at(n + 1)
}

var chineseWeekdays = strings.Fields("一 二 三 四 五 六 日 天")

// dateAt reads words that name a day or a period, with any part of the day and time that follow.
func (p *passage) dateAt(i int, now time.Time) (m mention, ok bool) {
	t := p.at(i)
	m.span = span{i, i + 1}
	days, spare := t.n, 0 // spare is the days by which the words are in doubt
	switch next := p.at(i + 1); {
	case t.kind&day != 0:
	case t.kind&period != 0:
		n := slices.Index(chineseWeekdays, next.text)
		if t.unit != oneWeek || n < 0 || p.is(i+2, counter|unit) { // 上周三个任务 is "last week, three jobs"
			m.earliest, m.latest = periodOf(now, t.unit, t.n)
			return m, next.text != "of"
		}
		days, m.to = 7*t.n+min(n, 6)-fromMonday(now), i+2
	case t.kind&shift != 0 && next.kind&weekday != 0 && p.at(i+2).text != "of":
		// "Last Monday", said on a Friday, is four days back to some and eleven to others.
		inWeek := next.n - fromMonday(now)
		days, m.to = 7*t.n+inWeek, i+2
		if t.n*inWeek > 0 || t.n == 0 && inWeek < 0 {
			days, spare = min(days, inWeek), 7
		}
	default:
		return m, false
	}

	lo, hi := t.lo, t.hi
	if p.is(m.to, part) {
		lo, hi, m.to = p.at(m.to).lo, p.at(m.to).hi, m.to+1
	}
	from, to := p.clockBy(&m.span, time.Duration(lo)*time.Hour, time.Duration(cmp.Or(hi, 24))*time.Hour)
	m.earliest, m.latest = between(now, time.Duration(days)*oneDay+from, time.Duration(days+spare)*oneDay+to)
	return m, true
}

// between returns the instants of two readings of the wall clock, counted from the start of now's day.
func between(now time.Time, from, to time.Duration) (start, end time.Time) {
	y, m, d := now.Date()
	at := func(reading time.Duration) time.Time {
		if reading%oneDay == 0 {
			return wallclock.Midnight(y, m, d+int(reading/oneDay), now.Location())
		}
		return time.Date(y, m, d, 0, 0, int(reading.Seconds()), 0, now.Location())
	}
	// An hour that the clocks repeat has two instants for each reading, and one that they skip has none.
	start, end = at(from), at(to)
	if other := start.Add(-time.Hour); other.Hour() == start.Hour() {
		start = other
	}
	if last := end.Add(-time.Second); last.Add(time.Hour).Hour() == last.Hour() {
		end = end.Add(time.Hour)
	}
	if !end.After(start) {
		return end.Add(-time.Hour), start.Add(2 * time.Hour)
	}
	return start, end
}

const clockPattern = `(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?(?: ?(?P<half>[ap])\.?m\b)?`

var (
	clockChinese = regexp.MustCompile(`^ ?(?P<hour>[\d零一二两三四五六七八九十]{1,3}) ?(?P<dian>点) ?(?:(?P<minute>半|[0-5]?\d)分?)?`)
	clockAfter   = regexp.MustCompile(`^ ?(?:at )?` + clockPattern)
	clockBefore  = regexp.MustCompile(`(?:^| )` + clockPattern + ` $`)
)

// clockBy finds a time of day beside the words of a day, and within a part of that day. It widens the span to hold it.
func (p *passage) clockBy(s *span, partFrom, partTo time.Duration) (from, to time.Duration) {
	const room = 40 // bytes
	start, end := p.tokens[s.from].start, p.tokens[s.to-1].end
	for _, pattern := range []*regexp.Regexp{clockChinese, clockAfter, clockBefore} {
		text := p.folded[end:min(len(p.folded), end+room)]
		if pattern == clockBefore {
			text = p.folded[max(0, start-room):start]
		}
		match := pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		group := func(name string) string {
			if i := pattern.SubexpIndex(name); i > 0 {
				return match[i]
			}
			return ""
		}
		if group("minute")+group("half")+group("dian") == "" {
			continue // "yesterday 3 jobs failed"
		}
		from, to, ok := timeOfDay(group("hour"), strings.Replace(group("minute"), "半", "30", 1), group("second"), group("half"), partFrom, partTo)
		if !ok {
			continue
		}
		for pattern == clockBefore && s.from > 0 && p.tokens[s.from-1].start >= start-len(match[0]) {
			s.from--
		}
		for pattern != clockBefore && s.to < len(p.tokens) && p.tokens[s.to].start < end+len(match[0]) {
			s.to++
		}
		return from, to
	}
	return partFrom, partTo
}

// timeOfDay covers each reading of a time that lies in a part of the day. An hour alone stands for the whole hour.
func timeOfDay(hour, minute, second, half string, partFrom, partTo time.Duration) (from, to time.Duration, ok bool) {
	var p passage
	p.read(hour)
	q, _, isNumber := p.numberAt(0)
	h := int(q.lo)
	if !isNumber || q.lo != q.hi || h > 23 || half != "" && h > 12 {
		return 0, 0, false
	}
	m, _ := strconv.Atoi(minute)
	s, _ := strconv.Atoi(second)
	step := time.Hour
	if second != "" {
		step = time.Second
	} else if minute != "" {
		step = time.Minute
	}
	readings := []int{h, h + 24}
	switch {
	case half == "a":
		readings = []int{h % 12, h%12 + 24}
	case half == "p":
		readings = []int{h%12 + 12}
	case h <= 12 && !strings.HasPrefix(hour, "0"):
		readings = []int{h % 12, h%12 + 12, h%12 + 24}
	}
	for _, h := range readings {
		at := time.Duration(h)*time.Hour + time.Duration(m)*time.Minute + time.Duration(s)*time.Second
		if at >= partFrom && at < partTo {
			if !ok {
				from, ok = at, true
			}
			to = at + step
		}
	}
	return from, to, ok
}
