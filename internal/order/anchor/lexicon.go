package anchor

import (
	"strings"
	"time"
)

// A kind is a set of the parts that a phrase can play.
type kind uint64

const (
	stop    kind = 1 << iota // ends a sentence
	divider                  // ends a clause
	filler                   // tells no event from another
	closing                  // a mark that touches the word before it, and so opens no quotation
	decoy                    // an ordinary word that holds one of the lexicon's: 后端 is not 后
	done                     // says only that some work has ended
	and
	or
	toward // comes before a node that only receives
	opener // starts the words that a trailing phrase points to: 在
	label  // comes before an id: "event 12"

	after    // the event follows what the phrase points to
	before   // or precedes it
	trailing // it points to the words before it
	sequel   // it points to what was told last: "then"
	prompt   // at once
	soon
	until

	negation
	unreal  // what follows in the sentence has not happened: a plan, a duty or a guess
	premise // nor has anything in the sentence
	asking  // nor here

	number
	vague // a number with no exact value
	half
	unit
	counter // 个
	rough
	atLeast
	atMost
	upTo
	ago
	hence
	later
	passed // comes before its amount: 过了
	within // "the last" of "the last 3 hours"
	due    // lets "in 3 hours" be a time, not a duration
	recent

	day
	period
	part
	weekday
	shift // "last", "next"

	cue     = after | before
	clause  = stop | divider
	grammar = clause | filler | and | or | label | cue | sequel | prompt | soon | until | negation | unreal | premise | asking
)

// An entry is what the lexicon knows of a phrase.
type entry struct {
	kind kind
	// n is a number's value, or how many days or periods from now. For a weekday it counts from Monday.
	n int
	// lo and hi bound a vague number, or a part of the day in hours.
	lo, hi int
	unit   time.Duration
}

const (
	oneDay   = 24 * time.Hour
	oneWeek  = 7 * oneDay
	oneYear  = 8766 * time.Hour
	oneMonth = oneYear / 12
)

// A trie holds phrases by their words.
type trie struct {
	entry
	next map[string]*trie
}

var lexicon = func() *trie {
	t := new(trie)
	addOrderWords(t)
	addGuardWords(t)
	addAmountWords(t)
	addCalendarWords(t)
	return t
}()

// add gives an entry to phrases that are parted by "|". A phrase that is added twice plays both parts.
func (t *trie) add(e entry, phrases ...string) {
	for phrase := range strings.SplitSeq(strings.Join(phrases, "|"), "|") {
		at := t
		for _, atom := range split(nil, phrase) {
			if at.next == nil {
				at.next = map[string]*trie{}
			}
			if at.next[atom.text] == nil {
				at.next[atom.text] = new(trie)
			}
			at = at.next[atom.text]
		}
		at.entry = entry{at.kind | e.kind, at.n + e.n, at.lo + e.lo, at.hi + e.hi, at.unit + e.unit}
	}
}

func (t *trie) mark(k kind, phrases ...string) { t.add(entry{kind: k}, phrases...) }

// longest returns the longest phrase that atoms start with, and its length.
func (t *trie) longest(atoms []token) (e entry, length int) {
	for i, atom := range atoms {
		if t = t.next[atom.text]; t == nil {
			break
		}
		if t.kind != 0 {
			e, length = t.entry, i+1
		}
	}
	return e, length
}

func addOrderWords(t *trie) {
	t.mark(after, "after|following|follows|once|since|subsequent to|later than|preceded by|now that|waited for|waited until",
		"in response to|in reply to|replying to|responding to|triggered by|caused by|prompted by|because|because of",
		"due to|as a result of|based on|on receiving|on receipt of|on completion of|having received|after waiting for",
		"由于|因为|根据|基于|回应|晚于|继|等到")
	t.mark(after|prompt, "as soon as|upon|right after|just after|straight after|directly after|紧随|紧跟")
	t.mark(after|soon, "not long after|soon after|moments after")
	t.mark(before, "before|prior to|ahead of|in advance of|earlier than|precedes|followed by|which triggered|which led to|早于|先于")
	t.mark(before|prompt, "right before|just before")
	t.mark(before|soon, "not long before|moments before")
	t.mark(after|trailing, "之后|以后|过后|后")
	t.mark(after|trailing|soon, "后不久|之后不久")
	t.mark(before|trailing, "之前|以前|前")
	t.mark(until, "until|till")

	t.mark(sequel, "then|afterwards|afterward|after that|after this|after which|subsequently|thereafter|following that|following this",
		"next,|later,|finally|eventually|later on|as a result|consequently|随后|然后|接着|此后|其后|而后|继而|后来|于是|接下来|在那之后|在此之后|这之后|因此")
	t.mark(sequel|prompt, "immediately|instantly|at once|right away|straight away|promptly|right after that|just after that",
		"立即|立刻|马上|随即|紧接着|当即|旋即")
	t.mark(sequel|soon, "soon afterwards|soon afterward|soon after that|moments later|a moment later|a little later",
		"不久|不久后|不久之后|不久以后|片刻后|片刻之后|没多久|不一会儿|过了一会儿")
	t.mark(soon, "shortly")
}

func addGuardWords(t *trie) {
	t.mark(negation, "not|never|without|neither|nor|no longer|rather than|instead of|regardless of|didn't|doesn't|don't|wasn't|weren't",
		"isn't|aren't|hasn't|haven't|hadn't|不|不是|并非|并不|没|没有|未|并未|尚未|而非|无需|不必")
	t.mark(unreal, "will|won't|ll|shall|should|shouldn't|would|wouldn't|must|might|may|can|going to|about to|plan to|plans to",
		"planning to|need to|needs to|has to|have to|supposed to|scheduled|expected to|please|todo|maybe|perhaps|probably|possibly",
		"waiting|awaiting|pending|finishes|completes|succeeds|ends|arrives",
		"将|将会|将要|将在|将于|会在|才会|就会|应该|应当|应在|必须|需要|计划|打算|准备在|请|可能|也许|预计|等待|正在等")
	t.mark(premise, "if|unless|whether|in case|suppose|assuming|如果|假如|若|要是|一旦|除非|是否|假设")
	t.mark(asking, "吗")
	t.mark(stop|asking, "?")
	t.mark(divider, "but|while|whereas|although|so|但|但是|不过|所以|同时")
	t.mark(and, "and|&|、|和|与|及|以及|并|并且")
	t.mark(or, "or|或|或者")
	t.mark(filler|toward, "to|for|给|向|往")
	t.mark(filler|opener, "在|于|等|待")
	t.mark(label, "#|event|id|事件")
	t.mark(filler, "a|an|the|of|in|on|at|by|from|with|as|is|are|was|were|be|been|has|have|had|it|its|s|i|we|our|they|their|my",
		"this|that|both|all|got|did|just|only|successfully|的|了|已|已经|被|把|是|从|自|都|我|我们|就|才|再|由")
	t.mark(done, "finish|finished|finishing|complete|completed|completing|completion|done|ended|succeeded",
		"完成|完毕|结束|成功|完")

	// These hold a word of order or negation, and mean neither.
	t.mark(filler, "by then|until then|till then|since then|back then|now and then|even then|the following|as follows|as before",
		"once again|once more|only once|named after|modelled after|modeled after|look after|looks after|looking after|looked after",
		"after all|before and after|before or after|after or before|could not|couldn't|cannot|can't|not only|无法|未能|不仅|不断|前后|先后")
	t.mark(decoy, "后端|后台|后缀|后续|后果|后备|后者|后面|后门|后处理|最后|落后|滞后|售后|背后|今后|稍后|延后|向后|往后|前端|前台|前缀|前提|前者|前面",
		"前置|前往|前进|目前|当前|提前|此前|先前|从前|向前|超前|继续|继承|中继|相继|直接|间接|连接|链接|如今|说明|证明|声明|表明|注明|透明|失去|除去",
		"线上|以上|以下|一下|线下|加上|周期|上周期|下周期|本周期|文本|版本|脚本|成本|日志|今日头条|未来|未知|不同|不少|若干|请求|申请|邀请|建立|独立",
		"成立|的计划|天气|第一|统一|唯一|任务计划|执行计划")
	// Before a noun, 将 marks the object and is not "will".
	t.mark(decoy, "将其|将它|将该|将此|将这|将结果|将数据|将文件|将消息|将任务|将订单|将状态|将日志|将内容|将代码|将配置|将草稿")
}
