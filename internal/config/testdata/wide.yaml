# A valid config with a value of every form. The schema's tests spoil each value in turn.
listen: 127.0.0.1:8484
timezone: UTC
max_body: 32MB
allowed_hosts: [gateway.example]
tls: {cert: cert.pem, key: key.pem}
keys:
  web: {secret: s, rate: 600/m, tokens: 2M/h, max_concurrent: 4, routes: [chat], batch: true}
providers:
  local: {kind: openai, base_url: "http://127.0.0.1:8080", speaks: [chat], auth: key, headers: {X-Team: a}, max_concurrent: 2, max_queue: 9}
currencies: {EUR: 1.1}
models:
  local/m:
    sampling: always
    cap_field: max_tokens
    cache: {kind: marked, lifetime: 5m}
    thinking: {default: "on", efforts: [low], default_effort: low, switch: disabled, returns: bound}
    price:
      input: 1
      currency: EUR
      timezone: UTC
      tiers: {flex: 0.5}
      holidays: ["2027-02-05..2027-02-13"]
      long_prompt: {above: 1000, input: 2}
      bands: [{hours: "9:00-17:00", days: [mon-fri], factor: 2}]
routes:
  chat:
    targets: [local/m]
    strategy: ordered
    max_attempts: 3
    hedge: 5%
    min_effort: low
    timeouts: {connect: 3s}
    cache: {prewarm: {daily_usd: 1}}
    slo: {target: 95%, first_answer: {warm: 1s, cold: 3s}, total: {base: 4s, per_token: 25ms}}
retention: {records: 45d}
webhooks:
  ops: {url: "http://127.0.0.1:9000", secret: s, format: standard}
alerts: {slow_factor: 2}
probes: {daily_tokens: 100000, rounds_per_day: 24, prefix_tokens: 200, max_tokens: 64}
samples: {share: 1%, per_day: 48}
promises:
  local: {served_model: stable, percentile: 99}
observe:
  traces: {endpoint: "http://127.0.0.1:4318"}
jobs: {concurrency: 4, max_tries: 2}
schedules:
  night: {file: jobs.jsonl, ready_by: "12:00", window: 6h, lane: batch}
clock: {sync: auto, min_slew_ppm: 100, ntp: ["127.0.0.1:123"]}
hops: [{kind: nginx, idle: 2m}]
log: {level: info, format: json}
