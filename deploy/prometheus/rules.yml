# Alert rules for Hourgate; docs/telemetry.md explains them. They expect a scrape
# job named hourgate, and judge only live traffic.
groups:
  # A burn rate is the share of bad requests over the share that the SLO allows.
  # At 1, a 30-day budget lasts 30 days. Replicas are added together.
  - name: hourgate-slo
    rules:
      - record: route:hourgate_slo_budget:ratio
        expr: 1 - max by (job, route) (hourgate_slo_target_ratio)
      - record: route:hourgate_slo_burn:rate5m
        expr: |
          (1 - sum by (job, route, simulated) (rate(hourgate_slo_good_requests_total{source="live"}[5m]))
             / sum by (job, route, simulated) (rate(hourgate_slo_judged_requests_total{source="live"}[5m])))
          / on (job, route) group_left route:hourgate_slo_budget:ratio
      - record: route:hourgate_slo_burn:rate30m
        expr: |
          (1 - sum by (job, route, simulated) (rate(hourgate_slo_good_requests_total{source="live"}[30m]))
             / sum by (job, route, simulated) (rate(hourgate_slo_judged_requests_total{source="live"}[30m])))
          / on (job, route) group_left route:hourgate_slo_budget:ratio
      - record: route:hourgate_slo_burn:rate1h
        expr: |
          (1 - sum by (job, route, simulated) (rate(hourgate_slo_good_requests_total{source="live"}[1h]))
             / sum by (job, route, simulated) (rate(hourgate_slo_judged_requests_total{source="live"}[1h])))
          / on (job, route) group_left route:hourgate_slo_budget:ratio
      - record: route:hourgate_slo_burn:rate6h
        expr: |
          (1 - sum by (job, route, simulated) (rate(hourgate_slo_good_requests_total{source="live"}[6h]))
             / sum by (job, route, simulated) (rate(hourgate_slo_judged_requests_total{source="live"}[6h])))
          / on (job, route) group_left route:hourgate_slo_budget:ratio
      - record: route:hourgate_slo_burn:rate3d
        expr: |
          (1 - sum by (job, route, simulated) (rate(hourgate_slo_good_requests_total{source="live"}[3d]))
             / sum by (job, route, simulated) (rate(hourgate_slo_judged_requests_total{source="live"}[3d])))
          / on (job, route) group_left route:hourgate_slo_budget:ratio

      # No burn rate can pass 1 / budget, so a lenient target has lower limits: 75%
      # and 60% of the way from its budget to "every request is bad".
      - record: route:hourgate_slo_burn_limit:fast
        expr: clamp_max(0.25 + 0.75 / route:hourgate_slo_budget:ratio, 14.4)
      - record: route:hourgate_slo_burn_limit:medium
        expr: clamp_max(0.4 + 0.6 / route:hourgate_slo_budget:ratio, 6)

      # The long window shows that it matters, and the short one that it is still going on.
      - alert: HourgateSLOFastBurn
        expr: |
          route:hourgate_slo_burn:rate1h > on (job, route) group_left route:hourgate_slo_burn_limit:fast
          and route:hourgate_slo_burn:rate5m > on (job, route) group_left route:hourgate_slo_burn_limit:fast
          and sum by (job, route, simulated) (increase(hourgate_slo_judged_requests_total{source="live"}[1h])) >= 20
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'Route {{ $labels.route }} has burned its error budget fast over the last hour, and still does.'
      - alert: HourgateSLOMediumBurn
        expr: |
          route:hourgate_slo_burn:rate6h > on (job, route) group_left route:hourgate_slo_burn_limit:medium
          and route:hourgate_slo_burn:rate30m > on (job, route) group_left route:hourgate_slo_burn_limit:medium
          and sum by (job, route, simulated) (increase(hourgate_slo_judged_requests_total{source="live"}[6h])) >= 20
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Route {{ $labels.route }} has burned its error budget over the last six hours, and still does.'
      - alert: HourgateSLOSlowBurn
        expr: |
          route:hourgate_slo_burn:rate3d > 1 and route:hourgate_slo_burn:rate6h > 1
          and sum by (job, route, simulated) (increase(hourgate_slo_judged_requests_total{source="live"}[3d])) >= 20
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'Route {{ $labels.route }} is spending its error budget faster than its SLO allows.'

  - name: hourgate-providers
    rules:
      - record: model:hourgate_attempt_failures:increase5m
        expr: |
          sum by (job, provider, model, simulated) (increase(hourgate_attempts_total{
            source="live", outcome=~"rate_limited|overloaded|upstream_error|truncated|timeout"}[5m]))
      # A client's mistake, its leaving and its own deadline say nothing of the provider.
      - alert: HourgateProviderFailing
        expr: |
          (model:hourgate_attempt_failures:increase5m >= 5) / (
            model:hourgate_attempt_failures:increase5m
            + sum by (job, provider, model, simulated) (increase(hourgate_attempts_total{source="live", outcome=~"ok|no_answer"}[5m]))
          ) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | humanizePercentage }} of attempts at {{ $labels.provider }}/{{ $labels.model }} are failing.'

  - name: hourgate-traffic
    rules:
      - record: route:hourgate_request_failures:increase5m
        expr: |
          sum by (job, route, simulated) (increase(hourgate_requests_total{
            source="live", outcome=~"rate_limited|overloaded|upstream_error|truncated|timeout"}[5m]))
      - alert: HourgateRequestsFailing
        expr: |
          (route:hourgate_request_failures:increase5m >= 5) / (
            route:hourgate_request_failures:increase5m
            + sum by (job, route, simulated) (increase(hourgate_requests_total{source="live", outcome=~"ok|no_answer"}[5m]))
          ) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $value | humanizePercentage }} of requests on {{ or $labels.route "no route" }} fail for their clients.'
      - alert: HourgateQueueStanding
        expr: sum by (job, provider) (hourgate_queue_waiting) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Calls keep waiting for {{ $labels.provider }}. Raise its max_concurrent, or add a target.'
      - alert: HourgateKeyOutOfMoney
        expr: sum by (job, key) (increase(hourgate_key_refusals_total{code="key_spend_limit"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: 'Key {{ $labels.key }} is refused for its spend_usd. The page /usage says when that renews.'
      # Replicas count the same jobs, in the store that they share.
      - alert: HourgateJobsOverdue
        expr: sum by (job) (max by (job, lane) (hourgate_jobs_overdue)) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} jobs are past their due time. The page /jobs/all says why.'

  - name: hourgate-gateway
    rules:
      - alert: HourgateDown
        expr: up{job="hourgate"} == 0 or absent(up{job="hourgate"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'Prometheus cannot scrape {{ or $labels.instance "any gateway" }}.'
      - alert: HourgateRestarting
        expr: changes(process_start_time_seconds{job="hourgate"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} keeps restarting. Look at its log and its memory limit.'
      - alert: HourgateConfigRefused
        expr: hourgate_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} refuses its config file, so a revoked key still works. Its log says why.'
      # The metrics of jobs are absent while the store cannot be read.
      - alert: HourgateStoreUnreadable
        expr: max by (job, instance) (hourgate_build_info) unless on (job, instance) hourgate_job_batches_open
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot read its store. Calls flow, but jobs and history do not.'
      - alert: HourgateDescriptorsLow
        expr: process_open_fds{job="hourgate"} / process_max_fds > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its file descriptors.'
      - alert: HourgateRecordsDropped
        expr: increase(hourgate_records_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} is dropping records, so reports will miss calls. Its log says why.'
      - alert: HourgateSpansDropped
        expr: increase(hourgate_spans_dropped_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} is dropping spans. Its log says why.'

  # The gateway judges its own clocks by its config, and has waited where that is due. A kernel
  # that has never called itself synchronised is no trouble, so there is no rule on that gauge.
  - name: hourgate-clocks
    rules:
      - alert: HourgateClockTrouble
        expr: hourgate_clock_trouble == 1
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has the trouble {{ $labels.concern }}. Its page /clock says more.'
      - alert: HourgatePausing
        expr: increase(hourgate_clock_events_total{kind="pause"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: 'The process of {{ $labels.instance }} keeps being paused, which calls feel. Look at CPU limits and swap.'
      - alert: HourgateNTPServersSilent
        expr: max without (server) (hourgate_clock_server_up) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} hears from none of its NTP servers, so its offset is not known.'
