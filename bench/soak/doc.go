// Package soak looks for growth: in what the gateway holds after many calls, while
// many streams are open, and in its waits when the store is large.
//
//	go test ./bench/soak                                                     # a day on virtual time
//	go test -tags bench ./bench/soak -v -count 1 -run Million -timeout 2h    # about 20 minutes of CPU, and 2 GB of disk
//	go test -tags bench ./bench/soak -v -count 1 -run Streams                # needs ulimit -n 20050
//	go test -tags bench ./bench/soak -v -count 1 -run History -timeout 1h    # 2 GB of disk
//
// Those with the tag run the built binary, on Linux only.
//
// The day and the million have the same mix, which [world.draw] deals out. Every
// call has a session, tags, a prompt and a reply's ID that no other has, and some
// have a model's name or a wrong key of their own. So the gateway's caches fill
// during the first half of the million, and only the second half is judged. For a
// shorter run that can level off, give -calls 100000 -names 5000.
package soak
