package app

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const littleRoom = oneProvider + "max_body: 4MiB\nmax_bodies: 16MiB\n"

// sized returns a request of so many bytes.
func (s script) sized(size int) string { return s.body + strings.Repeat(" ", size-len(s.body)) }

func TestBodies_PastTheirSumAreRefusedAtOnceAndThenServed(t *testing.T) {
	serving(t, littleRoom, func(s *served) {
		const size = 4<<20 - 100
		for round := range 2 { // the second shows that nothing was left counted
			s.play("application/json", step{60_000, withUsage(chat.whole, 0)})
			var open []<-chan reply
			for range 3 {
				open = append(open, s.begin(chat.plain, chat.sized(size)))
			}
			s.reload(littleRoom + fmt.Sprint("#", round))
			began := time.Now()
			for _, d := range scripts {
				unsized := s.request(s.Context(), d.plain, d.sized(size))
				unsized.ContentLength = -1
				for _, r := range []reply{
					s.do(d.plain, d.sized(size)), s.send(unsized), s.do(d.plain, compress("gzip", d.sized(size)), "Content-Encoding: gzip"),
				} {
					equal(s.gateway, "refusal", [3]any{r.status, r.header.Get("Retry-After"), time.Since(began)}, [3]any{503, "1", time.Duration(0)})
					d.isError(s.gateway, r.body)
					contains(s.gateway, r.body, "max_bodies")
				}
			}
			equal(s.gateway, "a job", s.do("POST /v1/jobs", chat.sized(size)).status, 503)
			open = append(open, s.begin(chat.plain, chat.sized(1<<20)), s.begin(chat.plain, chat.body))
			for _, c := range open {
				equal(s.gateway, "a call that had room", (<-c).status, 200)
			}
		}
	})
}

// stall declares a body, sends a part of it, and then nothing.
func (g *gateway) stall(declared, sent int) net.Conn {
	conn, err := g.client.Transport.(*http.Transport).DialContext(g.Context(), "tcp", "")
	if err != nil {
		g.Fatal(err)
	}
	fmt.Fprintf(conn, "POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", declared, strings.Repeat(" ", sent))
	synctest.Wait()
	return conn
}

func TestBodies_ThatAreOnlyDeclaredStarveNobody(t *testing.T) {
	with(t, littleRoom, func(g *gateway) {
		for range 100 {
			defer g.stall(4<<20, 1).Close() // they stay open together
		}
		equal(g, "the largest body", g.do(chat.plain, chat.sized(4<<20)).status, 200)
	})
}

func TestBodies_ThatTrickleGiveWay(t *testing.T) {
	with(t, littleRoom, func(g *gateway) {
		var slow []net.Conn
		for range 3 {
			slow = append(slow, g.stall(4<<20-100, 3<<20))
		}
		large := func() int { return g.do(chat.plain, chat.sized(3<<20)).status }
		time.Sleep(9 * time.Second)
		equal(g, "a small call", g.do(chat.plain, chat.body).status, 200)
		for range 2 {
			equal(g, "a large one", large(), 503)
			time.Sleep(time.Second)
		}
		equal(g, "once the slow have had 10 s", large(), 200)
		for _, conn := range slow {
			told, _ := io.ReadAll(conn)
			contains(g, string(told), "bodies_full")
		}
	})
}
