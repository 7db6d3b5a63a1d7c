# Example Prometheus rules. They assume one job, named "tidemark", that scrapes every node.
# The series of the log "default" have no label "log", so log="" selects them. Keep that label in every sum and join.
groups:
  - name: tidemark
    rules:
      - alert: TidemarkNodeDown
        expr: up{job="tidemark"} == 0 or tidemark_ready{log=""} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is down, or not in touch with a leader"
      - alert: TidemarkNoLeader
        expr: max by (job, log) (tidemark_raft_leader) == 0 or max by (job) (up{job="tidemark"}) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Log {{ or $labels.log `default` }} has no leader, so it commits nothing"
      - alert: TidemarkLogClosed
        # The node keeps opening it again, which must not end the alert.
        expr: max_over_time(tidemark_log_closed[2m]) == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has closed log {{ $labels.log }} after a failure; tidemark log list says why"
      - alert: TidemarkLogOutOfTouch
        expr: tidemark_ready{log!=""} == 0 and on (job, instance) tidemark_ready{log=""} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not in touch with a leader of log {{ $labels.log }}"
      - alert: TidemarkFrequentElections
        expr: max by (job, log) (changes(tidemark_raft_term[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "Elections keep happening in log {{ or $labels.log `default` }}; check the network and the disks"
      - alert: TidemarkNodeBehind
        expr: (max by (job, log) (tidemark_head offset 1m)) > on (job, log) group_right tidemark_head
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is more than a minute behind in log {{ or $labels.log `default` }}"
      - alert: TidemarkDiskLow
        # Logs mostly share the disk of "default", so the others are named only while that has room.
        expr: >-
          (tidemark_disk_free_bytes{log=""} < 2 * tidemark_disk_reserve_bytes or predict_linear(tidemark_disk_free_bytes{log=""}[1h], 4 * 3600) < tidemark_disk_reserve_bytes)
          or on (job, instance)
          (tidemark_disk_free_bytes < 2 * tidemark_disk_reserve_bytes or predict_linear(tidemark_disk_free_bytes[1h], 4 * 3600) < tidemark_disk_reserve_bytes)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} will soon refuse appends for lack of space on the disk of log {{ or $labels.log `default` }}"
      - alert: TidemarkArchiveFailing
        expr: tidemark_archive_failing == 1 or min_over_time(tidemark_archive_waiting_segments[30m]) > 10
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use the archive for log {{ or $labels.log `default` }}, or keep up with it, so its disk fills; tidemark storage says why"
      - alert: TidemarkArchiveDamaged
        expr: tidemark_archive_damaged_objects > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has found damaged objects in the archive of log {{ or $labels.log `default` }}, and no good copy; tidemark status names one"
      - alert: TidemarkClockSkewed
        expr: abs(tidemark_clock_skew_seconds{log=""}) > 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} is wrong"
      - alert: TidemarkClockNeedsDecision
        expr: max by (job, log) (tidemark_clock_ageing_paused) == 1 or max by (job, log) (tidemark_clock_commit_ahead_seconds) > 5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No event of log {{ or $labels.log `default` }} expires until the clock is confirmed or reset; tidemark status says which"
      - alert: TidemarkSlowCommits
        expr: histogram_quantile(0.99, sum by (job, log, le) (rate(tidemark_append_commit_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Commits to log {{ or $labels.log `default` }} are slow, before any policy is waited for"
      - alert: TidemarkUnknownOutcomes
        expr: sum by (job, log) (rate(tidemark_appends_total{outcome="unknown"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Appends to log {{ or $labels.log `default` }} keep ending with an unknown outcome"
      - alert: TidemarkPolicySlow
        expr: histogram_quantile(0.99, sum by (job, log, policy, le) (rate(tidemark_policy_wait_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} in log {{ or $labels.log `default` }} is slow; tidemark_policy_passed_last_total says who is last"
      - alert: TidemarkPolicyUnsatisfied
        expr: sum by (job, log, policy) (rate(tidemark_policy_outcomes_total{outcome!="satisfied"}[5m])) / sum by (job, log, policy) (rate(tidemark_policy_outcomes_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of the waits under {{ $labels.policy }} in log {{ or $labels.log `default` }} end unsatisfied"
      - alert: TidemarkPropagatorStopped
        expr: tidemark_propagator_state{state=~"faulted|offline"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.propagator }} in log {{ or $labels.log `default` }} is {{ $labels.state }}"
      - alert: TidemarkEventHeld
        expr: tidemark_propagator_held_seconds > 120
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.propagator }} in log {{ or $labels.log `default` }} has been on one event for over two minutes"
      - alert: TidemarkPropagatorFallingBehind
        expr: tidemark_propagator_lag > 10000 and deriv(tidemark_propagator_lag[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.propagator }} in log {{ or $labels.log `default` }} is {{ $value }} positions behind, and losing ground"
      - alert: TidemarkEventsParked
        expr: tidemark_propagator_parked > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.propagator }} in log {{ or $labels.log `default` }} has parked events to retry or skip"
