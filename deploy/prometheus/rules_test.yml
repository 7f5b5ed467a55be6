# promtool test rules deploy/prometheus/rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: an outage fires the fast burn, by each route's own target, and recovery clears it
    interval: 1m
    input_series:
      # An hour that is good, 20 minutes in which nothing is, and then good again.
      - {series: 'hourgate_slo_judged_requests_total{job="hourgate", source="live", simulated="false", route="strict"}', values: 0+60x100}
      - {series: 'hourgate_slo_good_requests_total{job="hourgate", source="live", simulated="false", route="strict"}', values: 0+60x60 3600x19 3660+60x19}
      - {series: 'hourgate_slo_judged_requests_total{job="hourgate", source="live", simulated="false", route="lenient"}', values: 0+60x100}
      - {series: 'hourgate_slo_good_requests_total{job="hourgate", source="live", simulated="false", route="lenient"}', values: 0+60x60 3600x19 3660+60x19}
      - {series: 'hourgate_slo_target_ratio{job="hourgate", instance="a", route="strict"}', values: 0.99x100}
      - {series: 'hourgate_slo_target_ratio{job="hourgate", instance="b", route="strict"}', values: 0.99x100}
      - {series: 'hourgate_slo_target_ratio{job="hourgate", instance="a", route="lenient"}', values: 0.95x100}
    alert_rule_test:
      - {eval_time: 66m, alertname: HourgateSLOFastBurn} # only the short window burns
      - eval_time: 79m
        alertname: HourgateSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, job: hourgate, route: strict, simulated: "false"}
            exp_annotations: {summary: "Route strict has burned its error budget fast over the last hour, and still does."}
      - {eval_time: 87m, alertname: HourgateSLOFastBurn} # only the long one does

  - name: a lesser burn fires only the alerts of the longer windows
    interval: 1m
    input_series:
      # Burn rates of 8, 2 and 0.8.
      - {series: 'hourgate_slo_judged_requests_total{job="hourgate", source="live", simulated="false", route="eight"}', values: 0+100x90}
      - {series: 'hourgate_slo_good_requests_total{job="hourgate", source="live", simulated="false", route="eight"}', values: 0+60x90}
      - {series: 'hourgate_slo_judged_requests_total{job="hourgate", source="live", simulated="false", route="two"}', values: 0+100x90}
      - {series: 'hourgate_slo_good_requests_total{job="hourgate", source="live", simulated="false", route="two"}', values: 0+90x90}
      - {series: 'hourgate_slo_judged_requests_total{job="hourgate", source="live", simulated="false", route="within"}', values: 0+100x90}
      - {series: 'hourgate_slo_good_requests_total{job="hourgate", source="live", simulated="false", route="within"}', values: 0+96x90}
      - {series: 'hourgate_slo_target_ratio{job="hourgate", route="eight"}', values: 0.95x90}
      - {series: 'hourgate_slo_target_ratio{job="hourgate", route="two"}', values: 0.95x90}
      - {series: 'hourgate_slo_target_ratio{job="hourgate", route="within"}', values: 0.95x90}
    alert_rule_test:
      - {eval_time: 90m, alertname: HourgateSLOFastBurn}
      - eval_time: 90m
        alertname: HourgateSLOMediumBurn
        exp_alerts:
          - exp_labels: {severity: critical, job: hourgate, route: eight, simulated: "false"}
            exp_annotations: {summary: "Route eight has burned its error budget over the last six hours, and still does."}
      - eval_time: 90m
        alertname: HourgateSLOSlowBurn
        exp_alerts:
          - exp_labels: {severity: warning, job: hourgate, route: eight, simulated: "false"}
            exp_annotations: {summary: Route eight is spending its error budget faster than its SLO allows.}
          - exp_labels: {severity: warning, job: hourgate, route: two, simulated: "false"}
            exp_annotations: {summary: Route two is spending its error budget faster than its SLO allows.}

  - name: an outage fires under a target whose burn rate cannot reach 14.4 or 6
    interval: 1m
    input_series:
      - {series: 'hourgate_slo_judged_requests_total{job="hourgate", source="live", simulated="false", route="r"}', values: 0+100x15}
      - {series: 'hourgate_slo_good_requests_total{job="hourgate", source="live", simulated="false", route="r"}', values: 0x15}
      - {series: 'hourgate_slo_target_ratio{job="hourgate", route="r"}', values: 0.8x15}
    promql_expr_test:
      - expr: count(ALERTS{alertname=~"HourgateSLO(Fast|Medium)Burn", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: "{}", value: 2}]

  - name: neither probes nor a handful of requests burn a budget
    interval: 1m
    input_series:
      - {series: 'hourgate_slo_judged_requests_total{job="hourgate", source="probe", simulated="false", route="r"}', values: 0+100x90}
      - {series: 'hourgate_slo_good_requests_total{job="hourgate", source="probe", simulated="false", route="r"}', values: 0x90}
      - {series: 'hourgate_slo_judged_requests_total{job="hourgate", source="live", simulated="false", route="r"}', values: 0+0.1x90}
      - {series: 'hourgate_slo_good_requests_total{job="hourgate", source="live", simulated="false", route="r"}', values: 0x90}
      - {series: 'hourgate_slo_target_ratio{job="hourgate", route="r"}', values: 0.95x90}
    alert_rule_test:
      - {eval_time: 90m, alertname: HourgateSLOFastBurn}
      - {eval_time: 90m, alertname: HourgateSLOMediumBurn}
      - {eval_time: 90m, alertname: HourgateSLOSlowBurn}

  - name: a provider is blamed only for its own failures, and only for many
    interval: 1m
    input_series:
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="sick", model="m", outcome="ok"}', values: 0+30x15}
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="sick", model="m", outcome="overloaded"}', values: 0+10x15}
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="sick", model="m", outcome="client_error"}', values: 0+900x15}
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="well", model="m", outcome="ok"}', values: 0+95x15}
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="well", model="m", outcome="timeout"}', values: 0+5x15}
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="well", model="m", outcome="client_gone"}', values: 0+900x15}
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="well", model="m", outcome="deadline"}', values: 0+900x15}
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="quiet", model="m", outcome="ok"}', values: 0x15}
      - {series: 'hourgate_attempts_total{job="hourgate", source="live", simulated="false", provider="quiet", model="m", outcome="timeout"}', values: 0+0.5x15}
    alert_rule_test:
      - {eval_time: 4m, alertname: HourgateProviderFailing}
      - eval_time: 15m
        alertname: HourgateProviderFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: hourgate, provider: sick, model: m, simulated: "false"}
            exp_annotations: {summary: 25% of attempts at sick/m are failing.}

  - name: a gateway is down when it stays down, or is gone from discovery
    interval: 1m
    input_series:
      - {series: 'up{job="hourgate", instance="a"}', values: 1 1 0 0 0 0 stale}
      - {series: 'up{job="hourgate", instance="b"}', values: 1 1 1 1 0 1 stale}
    alert_rule_test:
      - eval_time: 4m
        alertname: HourgateDown
        exp_alerts:
          - exp_labels: {severity: critical, job: hourgate, instance: a}
            exp_annotations: {summary: Prometheus cannot scrape a.}
      - eval_time: 9m
        alertname: HourgateDown
        exp_alerts:
          - exp_labels: {severity: critical, job: hourgate}
            exp_annotations: {summary: Prometheus cannot scrape any gateway.}

  - name: any lost record is told, but spans only while they go on being lost
    interval: 1m
    input_series:
      - {series: 'hourgate_records_dropped_total{instance="a"}', values: 0x4 7x25}
      - {series: 'hourgate_spans_dropped_total{instance="a"}', values: 0+9x30}
      - {series: 'hourgate_spans_dropped_total{instance="b"}', values: 0x15 500x14}
    alert_rule_test:
      - {eval_time: 4m, alertname: HourgateRecordsDropped}
      - eval_time: 6m
        alertname: HourgateRecordsDropped
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a is dropping records, so reports will miss calls. Its log says why."}
      - {eval_time: 20m, alertname: HourgateRecordsDropped}
      - eval_time: 18m
        alertname: HourgateSpansDropped
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a is dropping spans. Its log says why.}

  - name: a clock's trouble is told at once, but not one pause, nor one silent server
    interval: 1m
    input_series:
      - {series: 'hourgate_clock_trouble{instance="a", concern="clock_step"}', values: 0x4 1x14 0x20}
      - {series: 'hourgate_clock_trouble{instance="b", concern="clock_unsynchronized"}', values: 0x40}
      - {series: 'hourgate_clock_synchronized{instance="b"}', values: 0x40}
      - {series: 'hourgate_clock_events_total{instance="a", kind="pause"}', values: 0x10 1x29}
      - {series: 'hourgate_clock_events_total{instance="a", kind="slew"}', values: 0+1x40}
      - {series: 'hourgate_clock_events_total{instance="b", kind="pause"}', values: 0x10 2x10 4x19}
      - {series: 'hourgate_clock_server_up{instance="a", server="x"}', values: 0x40}
      - {series: 'hourgate_clock_server_up{instance="a", server="y"}', values: 1x40}
      - {series: 'hourgate_clock_server_up{instance="b", server="x"}', values: 0x40}
    alert_rule_test:
      - eval_time: 6m
        alertname: HourgateClockTrouble
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, concern: clock_step}
            exp_annotations: {summary: a has the trouble clock_step. Its page /clock says more.}
      - {eval_time: 35m, alertname: HourgateClockTrouble}
      - eval_time: 35m
        alertname: HourgatePausing
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, kind: pause}
            exp_annotations: {summary: "The process of b keeps being paused, which calls feel. Look at CPU limits and swap."}
      - {eval_time: 20m, alertname: HourgateNTPServersSilent}
      - eval_time: 35m
        alertname: HourgateNTPServersSilent
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "b hears from none of its NTP servers, so its offset is not known."}

  - name: a route fails for its clients, but not for their own mistakes or a few failures
    interval: 1m
    input_series:
      - {series: 'hourgate_requests_total{job="hourgate", instance="a", source="live", route="bad", outcome="ok"}', values: 0+40x20}
      - {series: 'hourgate_requests_total{job="hourgate", instance="b", source="live", route="bad", outcome="timeout"}', values: 0+10x20}
      - {series: 'hourgate_requests_total{job="hourgate", instance="a", source="live", route="fine", outcome="ok"}', values: 0+40x20}
      - {series: 'hourgate_requests_total{job="hourgate", instance="a", source="live", route="fine", outcome="timeout"}', values: 0+2x20}
      - {series: 'hourgate_requests_total{job="hourgate", instance="a", source="live", route="fine", outcome="rejected"}', values: 0+90x20}
    alert_rule_test:
      - {alertname: HourgateRequestsFailing, eval_time: 4m}
      - alertname: HourgateRequestsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: hourgate, route: bad, severity: critical}
            exp_annotations: {summary: 20% of requests on bad fail for their clients.}

  - name: a standing queue, a spent key, and overdue jobs, which replicas count only once
    interval: 1m
    input_series:
      - {series: 'hourgate_queue_waiting{job="hourgate", instance="a", provider="full"}', values: 3x20}
      - {series: 'hourgate_queue_waiting{job="hourgate", instance="a", provider="bursty"}', values: 9x7 0 9x12}
      - {series: 'hourgate_key_refusals_total{job="hourgate", instance="a", key="web", code="key_spend_limit"}', values: 0 0 1x18}
      - {series: 'hourgate_key_refusals_total{job="hourgate", instance="a", key="app", code="key_rate_limit"}', values: 0+5x20}
      - {series: 'hourgate_jobs_overdue{job="hourgate", instance="a", lane="batch"}', values: 4x20}
      - {series: 'hourgate_jobs_overdue{job="hourgate", instance="b", lane="batch"}', values: 4x20}
      - {series: 'hourgate_jobs_overdue{job="hourgate", instance="b", lane="now"}', values: 1x20}
    alert_rule_test:
      - alertname: HourgateQueueStanding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: hourgate, provider: full, severity: warning}
            exp_annotations: {summary: 'Calls keep waiting for full. Raise its max_concurrent, or add a target.'}
      - alertname: HourgateKeyOutOfMoney
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: hourgate, key: web, severity: warning}
            exp_annotations: {summary: Key web is refused for its spend_usd. The page /usage says when that renews.}
      - {alertname: HourgateKeyOutOfMoney, eval_time: 15m}
      - {alertname: HourgateJobsOverdue, eval_time: 10m}
      - alertname: HourgateJobsOverdue
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: hourgate, severity: warning}
            exp_annotations: {summary: 5 jobs are past their due time. The page /jobs/all says why.}

  - name: replica a is in every trouble, and b gets over each
    interval: 1m
    input_series:
      - {series: 'hourgate_config_last_reload_successful{job="hourgate", instance="a"}', values: 1 0x15}
      - {series: 'hourgate_config_last_reload_successful{job="hourgate", instance="b"}', values: 1x6 0 0 1x7}
      - {series: 'hourgate_build_info{job="hourgate", instance="a", version="1"}', values: 1x15}
      - {series: 'hourgate_build_info{job="hourgate", instance="b", version="1"}', values: 1x15}
      - {series: 'hourgate_job_batches_open{job="hourgate", instance="a"}', values: 0 0 stale}
      - {series: 'hourgate_job_batches_open{job="hourgate", instance="b"}', values: 0x5 stale _ 0x8}
      - {series: 'process_start_time_seconds{job="hourgate", instance="a"}', values: 1 2 3 4x12}
      - {series: 'process_start_time_seconds{job="hourgate", instance="b"}', values: 1 2x14}
      - {series: 'process_open_fds{job="hourgate", instance="a"}', values: 900x15}
      - {series: 'process_open_fds{job="hourgate", instance="b"}', values: 900 900 100x13}
      - {series: 'process_max_fds{job="hourgate", instance="a"}', values: 1000x15}
      - {series: 'process_max_fds{job="hourgate", instance="b"}', values: 1000x15}
    alert_rule_test:
      - alertname: HourgateConfigRefused
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: hourgate, instance: a, severity: warning}
            exp_annotations: {summary: 'a refuses its config file, so a revoked key still works. Its log says why.'}
      - alertname: HourgateStoreUnreadable
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: hourgate, instance: a, severity: critical}
            exp_annotations: {summary: 'a cannot read its store. Calls flow, but jobs and history do not.'}
      - alertname: HourgateRestarting
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: hourgate, instance: a, severity: warning}
            exp_annotations: {summary: a keeps restarting. Look at its log and its memory limit.}
      - alertname: HourgateDescriptorsLow
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: hourgate, instance: a, severity: warning}
            exp_annotations: {summary: a uses 90% of its file descriptors.}
