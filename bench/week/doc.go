// Package week plays one simulated week of chat, reasoning and jobs through a direct client, a plain
// failover gateway and Hourgate, and through Hourgate with each feature off in turn. The gateway is the
// real one, on virtual time. Waits are taken at the client, and costs from the providers' own meters.
//
//	HOURGATE_TEST_DATA=DIR go test -tags bench ./bench/week -v                                   # the aims
//	HOURGATE_TEST_DATA=DIR go test -tags bench ./bench/week -v -arms . -timeout 1h               # with the ablations
//	HOURGATE_TEST_DATA=DIR go test -tags bench ./bench/week -v -run Week/main -seed 101 -seeds 1 # one week
//
// docs/week.md states the model, and has the figures.
package week
