// Package overhead measures what Hourgate costs beside a plain
// [net/http/httputil.ReverseProxy] that parses and records nothing, with nginx
// as the floor.
//
//	go test -tags bench ./bench/overhead -v -run Overhead                   # about seven minutes
//	go test -tags bench ./bench/overhead -v -run Overhead/^burst            # one workload
//	go test -tags bench ./bench/overhead -v -run Overhead -rounds 5         # quicker, and noisier
//	go test -tags bench ./bench/overhead -v -run Overhead -control          # the noise itself
//	go test -tags bench ./bench/overhead -v -run Overhead -hourgate BINARY  # another build
//
// Add -count 1 to measure unchanged code again. It runs on Linux only, and needs
// nginx on PATH.
//
// Each proxy is a process of its own, in front of the same mock provider, over
// HTTP/1.1 on loopback. Requests are OpenAI chat calls, each of a conversation
// that has not come before. They carry a key with every kind of limit, and name
// an adaptive route that has two targets and an SLO. So Hourgate splices in the
// model; it also asks for a stream's usage and hides that chunk. Its metrics are
// scraped after each round. The run fails if a limit is missed, if a reply
// differs by a byte from what the provider sent, or if a call lacks a full record
// or is missing from the metrics.
//
//	plain        1 KB each way, not streamed, 16 clients
//	burst        200 chunks in one write, 16 clients
//	flushed      burst with a write for each chunk
//	paced        200 chunks 20 ms apart, 100 streams
//	large        burst with a 200 KB prompt
//	translated_… burst, paced and large for a Messages client; no limit
//	memory       growth of resident memory for each of 500 open streams
//	first_token  time added to a direct call, one client; no limit
//
// In a translated workload the plain proxy still relays Chat, and Hourgate's
// reply is held to the Messages stream that it must be.
//
// CPU is the process's user and system time until at least a second after a
// round, so that it includes the writing of records. The proxies take turns,
// and the figure that is judged is the median of the rounds' ratios. Memory,
// nginx and the workloads with no limit get three rounds. A KB is 1,024 bytes.
package overhead
