# What an editor shows for each key, by the Go type that has it. See the type note in schema.go.
# After a change here or to those types: go test ./internal/config -run Schema -update
Config:
  listen: The host and port of the gateway. Default 127.0.0.1:8484. Beyond loopback it needs keys and admin_token.
  data: The store's directory, from this file's. Default ./hourgate-data.
  store: The database servers that hold the store, in place of SQLite.
  timezone: The IANA zone of the dashboard, the commands and daily limits. Default the machine's.
  keys: Clients' keys and their limits, by name. Once there is one, every API request needs one.
  admin_token: Guards the dashboard, its JSON and /metrics.
  metrics_token: A token that opens only /metrics.
  admin_listen: A host and port of their own for the dashboard, its JSON and /metrics.
  tls: The files with which the listeners speak HTTPS.
  allowed_hosts: Further Host names to accept while listening on loopback.
  max_body: The largest request, from 1KB to 1GiB. Default 128MiB.
  max_bodies: The memory that all requests' bodies may hold at once, at least four times max_body. Default 1GiB.
  providers: Where calls may go, by name. Default the well-known providers.
  default_provider: Who gets a model that names no route or provider.
  models: Prices and rules, by provider/model, over those of the built-in catalogue.
  currencies: The dollars that one of each other currency is worth, by its three letters.
  routes: Model names of your own.
  retention: How long history is kept.
  webhooks: The receivers of alerts and of jobs' ends, by name.
  alerts: Which alerts are raised, and who is told.
  probes: Fixed prompts that Hourgate sends at random times.
  samples: Keeps the text of some live calls, to be judged later.
  promises: What a provider said stays stable, by provider, provider/model, "*/model" or "*".
  observe: Metrics and spans.
  jobs: How deferred work is run and kept.
  schedules: Files of jobs that are to be ready by a time of day, by name.
  clock: How the host's clocks are watched.
  hops: {form: HopKind, says: "The proxies in front, from the client inwards, for check to compare with each route."}
  log: What the server logs, and how.
  reload: When this file is read again, beside on SIGHUP.
  shutdown: How the server stops.
Store:
  url: The PostgreSQL that holds the store, as postgres://USER:PASSWORD@HOST:5432/DATABASE.
  records: The ClickHouse that holds records and rollups, as clickhouse://USER:PASSWORD@HOST:9000/DATABASE.
Key:
  secret: {required: true, says: What the client sends in place of a provider's key.}
  old_secret: Accepted too, while clients change over.
  rate: Calls in a period, such as 600/m.
  tokens: Input and output tokens in a period, such as 2M/h.
  spend_usd: Dollars in an hour, day, week or month, such as 50/d.
  max_concurrent: Open calls at each replica.
  routes: The routes, and patterns of provider/model, that it may use. Default all.
  batch: Lets its jobs go to providers' batches in spite of its limits.
TLS:
  cert: {required: true, says: The path of the certificate chain's PEM file.}
  key: {required: true, says: The path of the private key's PEM file.}
Provider:
  kind: {form: Kind, says: "The well-known provider or cloud that it is. Default its name, if that is well known."}
  base_url: {form: URL, says: What precedes /chat/completions. A bare host gets /v1.}
  speaks: {form: Dialect, says: Its dialects. Default the kind's.}
  api_key: Its key, or passthrough for the client's. Default the kind's environment variable.
  headers: Set on every request to it.
  region: A label for records. On Bedrock and Vertex AI, also where calls go.
  timezone: The zone of the bands in its models' prices. Default UTC.
  max_concurrent: Calls at once; the rest wait. Default no limit.
  max_queue: {range: [0, 65536], says: Calls that may wait for one of those slots. Default 4096.}
  quota: Names a rate limit that all its models share, with other providers of that name.
  stream_usage: Whether to ask Chat streams for usage. Default true, but for Mistral.
  batch: Whether jobs may use its batch API. Default true for OpenAI and Anthropic.
  auth: {form: Auth, says: "Whether it is sent a key, or its cloud's own credentials."}
  project: On Vertex AI, the project's ID or number.
  api_version: On Azure, a dated version such as 2024-10-21. Default the v1 API.
  drop_betas: On Bedrock and Vertex AI, patterns of Anthropic's beta flags that are not sent.
Model:
  price: What a million tokens cost.
  same_as: The provider/model whose rules and price it takes.
  thinking: How its thinking is steered, in place of all that the catalogue says.
  sampling: When it takes temperature, top_p, top_k and logprobs.
  prefill: When it takes the start of its own answer.
  forced_tools: When it can be made to call a tool.
  chat_tools: When it takes tools in Chat. At other times they need Responses.
  cap_field: {form: CapField, says: "The name of the output cap in Chat, if only one will do."}
  context: Its context window, in tokens.
  max_output: The most tokens that it writes.
  cache: Its prompt cache.
ModelCache:
  kind: Whether it caches by itself, or only up to a mark.
  min_tokens: The shortest prefix that it caches.
  lifetime: How long a prefix stays after its last use.
Thinking:
  default: What it does unless told; never if it cannot think.
  efforts: {form: Effort, says: The levels of effort that it takes.}
  default_effort: {form: Effort, says: Its effort unless told.}
  min_budget: The least budget that it takes, in tokens.
  max_budget: The largest budget that it takes, in tokens.
  budget_field: Where a Chat request holds a budget, such as thinking_token_budget. Dots nest.
  adaptive: Whether it takes that type of thinking in Messages.
  switch: What turns thinking off.
  off_up_to: {form: Effort, says: The highest effort at which the switch works.}
  returns: What it must be given back in a tool loop.
Rates:
  input: {required: true, says: A million tokens of input that did not touch the cache.}
  output: A million tokens of output, thinking included. Default unknown.
  cached: A million tokens read from the cache. Default input.
  cache_write: A million tokens written to the cache. Default input.
  cache_write_1h: A million tokens written to the cache for an hour. Default cache_write.
Price:
  long_prompt: The rates for the whole of a call with a long input.
  tiers: "A factor for each service tier, such as {flex: 0.5}."
  currency: {form: Currency, says: The currency of all its rates. Default USD.}
  bands: Times at which the price differs.
  holidays: Dates, or runs such as 2027-02-05..2027-02-13.
  timezone: {form: Zone, says: The zone of the bands and holidays. Default the provider's.}
LongPrompt:
  above: {required: true, says: These rates hold for more input tokens than this.}
Band:
  name: Shown by check, and in jobs' reasons.
  hours: Windows on the wall clock, such as 16:30-00:30.
  days: The days on which it opens, such as mon-fri, weekend or holidays.
  from: When it begins, such as 2027-03-01 or 2027-03-01 16:00.
  until: When it has ended.
  factor: Multiplies every rate, in place of rates of its own.
  long_prompt: Its rates for a call with a long input.
Route:
  match: Further names for the route, in which * is any text and ? any character.
  targets: {required: true, says: "Each provider/model that is acceptable, in order of preference."}
  fallbacks: Used only when every target fails or breaks the SLO.
  strategy: The default is adaptive; ordered moves only on failure.
  timeouts: Limits on the parts of one attempt.
  max_attempts: {range: [1, 10], says: "For one call, hedges included. Default 3, or 4 with degrade_to."}
  hedge: The most extra calls that hedging may add, such as 5%. Default none.
  cache: What is done for providers' prompt caches.
  now: Tells the model the time.
  slo: The limits that a good request meets.
  deadline: Finish by then; if no answer has begun by then, cancel. Up to 24h.
  deadline_cuts: Whether an answer that is flowing is cut at the deadline.
  min_effort: The least effort to which a deadline lowers a call.
  degrade_to: A quicker provider/model, for calls that would be late.
  keepalive: The longest silence in a stream.
  pad: Keeps plain replies alive too.
  stream_upstream: Streams from the provider even when the client does not.
Timeouts:
  connect: Getting a connection, TLS included.
  first_token: A stream's wait for its first token.
  stall: A pause between a stream's tokens.
  total: The whole attempt, even while an answer flows.
RouteCache:
  mark: Marks prefixes for providers that cache only what is marked.
  prewarm: {form: bool, says: "Keeps prefixes warm: true, false, or keys, which turn it on."}
Prewarm:
  daily_usd: The route's cap on warm-ups. Default 5.
  second_usd: What it is worth to spare one call a second. Default 0.01.
  penalty: The wait that each 1,000 tokens add when they are not cached. Default 100ms.
SLO:
  target: The share of requests that are to be good. Default 95%.
  first_answer: {form: Limit, says: "The longest wait for an answer to begin: one duration, or {warm, cold}."}
  max_gap: The longest pause in a stream.
  total: {form: Limit, says: "The longest whole reply: one duration, or {base, per_token}."}
FirstAnswerLimit:
  warm: {needs: [cold], says: When at least half of the input was cached.}
  cold: {needs: [warm], says: At any other time.}
TotalLimit:
  base: For a reply of any length.
  per_token: Added for each token of output.
Retention:
  records: Default 45d; 0 is for ever.
  rollups: Default 730d; 0 is for ever.
Webhook:
  url: {required: true, form: URL, says: Where to post.}
  secret: Signs messages. It is whsec_ and base64, or any other text.
  format: {form: WebhookFormat, says: "The form of the body. Default slack at hooks.slack.com, else standard."}
Alerts:
  to: The webhooks that are told. Default all.
  burn: Whether routes with an SLO are watched. Default true.
  slow: Whether targets are watched. Default true if there is an SLO or anyone to tell.
  slow_factor: How many times the usual wait is slow. Default 2.
  clock: Whether the clocks' troubles raise alerts. Default true.
Probes:
  enabled: False stops them and keeps the settings.
  daily_usd: A cap for all targets together. This or daily_tokens is required.
  daily_tokens: A cap for all targets together.
  targets: Each provider/model to probe. Default the routes' targets.
  rounds_per_day: {range: [1, 1440], says: For each target; a round is three calls. Default 24.}
  prompts: Up to 20 prompts, by name. Default one built-in question.
  prefix_tokens: {range: [100, 100000], says: The least length of the system prompt. Default 4200.}
  max_tokens: {range: [16, 32000], says: "The cap on output, thinking included. Default 1024."}
  timeout: For each call, from 1s to 15m. Default 2m.
Samples:
  share: {required: true, says: "The chance that a call is kept, such as 1%."}
  routes: Only calls on these routes. Default every call.
  per_day: {range: [24, 100000], says: The most in any 24 hours. Default 480.}
  max_bytes: The most of a prompt, and of an answer, up to 1MiB. Default 64KiB.
  keep: How long a sample lasts, from 1h to 365d. Default 14d.
Promise:
  served_model: The values allowed, with * for any text; or stable.
  fingerprint: The values allowed, with * for any text; or stable.
  service_tier: The values allowed, with * for any text; or stable.
  region: The values allowed, with * for any text; or stable.
  max_first_token: The longest wait for a first token.
  min_tokens_per_s: The slowest stream.
  percentile: How many calls in a hundred are to meet those speeds. Default 95.
  same_answers: Whether each probe gets the same answer at temperature 0.
Observe:
  metrics: Whether /metrics is served. Default true.
  traces: Where OpenTelemetry spans go. Default nowhere.
Traces:
  endpoint: {required: true, form: URL, says: A collector that takes OTLP over HTTP. A bare host gets /v1/traces.}
  headers: Sent with each export.
  sample: The share that is traced of calls with no traceparent. Default 100%.
  service_name: The resource's service.name. Default hourgate.
  resource: Further attributes of the resource.
Jobs:
  concurrency: {range: [1, 4096], says: "Direct calls at once, at each provider, from each process. Default 16."}
  max_tries: {range: [1, 100], says: Failures after which a job fails. Default 8.}
  timeout: The longest direct call, from 1s to 24h. Default 1h.
  max_waiting: Jobs that have yet to end; past it, new ones get a 429. Default 2000000.
  keep_bodies: How long after its end a job's request and response are kept. Default 7d.
  poll: How often to look for what other processes have stored, from 100ms to 1m. Default 2s.
  notify: The webhooks that hear of an end. Default every signed one.
Schedule:
  file: {required: true, says: "The file of jobs, from this file's directory. {date} is filled in."}
  output: Where the results are written.
  ready_by: {required: true, says: The time of day at which they are due.}
  after: The time of day at which the file is read. This or window is required.
  window: How long before ready_by the file is read, from 15m to 7d.
  catch_up: How long after ready_by a run may still start, up to 24h. Default 0s.
  days: The days of ready_by, such as mon-fri. Default all.
  timezone: The zone of those times and days. Default the config's.
  key: The name of the key that its jobs belong to.
  webhook: The webhook that hears of a run's end.
  lane: {form: Lane, says: The slowest lane that its jobs may take.}
  url: The endpoint of lines that name none, such as /v1/chat/completions.
  model: The model of lines that name none.
Clock:
  watch: Whether serve watches. Default true.
  sync: {form: SyncRule, says: What follows when the kernel calls its clock unsynchronised. Default auto.}
  max_offset: The largest step or offset that is no trouble. Default 100ms.
  max_skew: How far ahead a client's Hourgate-Clock may be, and still be merged. Default 5s.
  min_step: The least step that is an event. Default 1ms.
  min_pause: The least pause that is an event. Default 500ms.
  min_slew_ppm: {range: [50, 10000], says: The least slew that is an event. Default 250.}
  ntp: Up to 8 servers to compare with, as HOST or HOST:PORT. Default none.
  interval: Between polls of a server, from 16s to 1h. Default 64s.
Hop:
  name: What check calls it. Default the kind.
  kind: The well-known hop whose limits it starts from.
  first_byte: Its longest wait for a reply to start, or none. Default the kind's, else idle.
  idle: Its longest silence, or none.
  total: Its longest call, or none.
  buffers: Whether it passes nothing on until the reply is whole.
Log:
  level: The least that is logged. Default info.
  format: How a line is written. Default text.
Reload:
  watch: Whether the file is read whenever it changes. Default true.
Shutdown:
  delay: For how long readiness fails while calls are still taken. Default 5s beyond loopback, else 0s.
  drain: How long after the signal open calls are cut. Default 25s.
