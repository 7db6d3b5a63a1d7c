# Example Prometheus rules. They assume one job, named "tidemark", that scrapes every node.
groups:
  - name: tidemark
    rules:
      - alert: TidemarkNodeDown
        expr: up{job="tidemark"} == 0 or tidemark_ready == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is down, or not in touch with a leader"
      - alert: TidemarkNoLeader
        expr: max by (job) (tidemark_raft_leader) == 0 or max by (job) (up{job="tidemark"}) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: The cluster has no leader, so it commits nothing
      - alert: TidemarkFrequentElections
        expr: max by (job) (changes(tidemark_raft_term[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: Elections keep happening; check the network and the disks
      - alert: TidemarkNodeBehind
        expr: (max by (job) (tidemark_head offset 1m)) > on (job) group_right tidemark_head
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is more than a minute behind"
      - alert: TidemarkDiskLow
        expr: tidemark_disk_free_bytes < 2 * tidemark_disk_reserve_bytes or predict_linear(tidemark_disk_free_bytes[1h], 4 * 3600) < tidemark_disk_reserve_bytes
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} will soon refuse appends for lack of space"
      - alert: TidemarkArchiveFailing
        expr: tidemark_archive_failing == 1 or min_over_time(tidemark_archive_waiting_segments[30m]) > 10
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use the archive or keep up with it, so its disk fills; tidemark storage says why"
      - alert: TidemarkArchiveDamaged
        expr: tidemark_archive_damaged_objects > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has found damaged objects in the archive, and no good copy; tidemark status names one"
      - alert: TidemarkClockSkewed
        expr: abs(tidemark_clock_skew_seconds) > 2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} is wrong"
      - alert: TidemarkClockNeedsDecision
        expr: max by (job) (tidemark_clock_ageing_paused) == 1 or max by (job) (tidemark_clock_commit_ahead_seconds) > 5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No event expires until the clock is confirmed or reset; tidemark status says which
      - alert: TidemarkSlowCommits
        expr: histogram_quantile(0.99, sum by (job, le) (rate(tidemark_append_commit_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Commits are slow, before any policy is waited for
      - alert: TidemarkUnknownOutcomes
        expr: sum by (job) (rate(tidemark_appends_total{outcome="unknown"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Appends keep ending with an unknown outcome
      - alert: TidemarkPolicySlow
        expr: histogram_quantile(0.99, sum by (job, policy, le) (rate(tidemark_policy_wait_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} is slow; tidemark_policy_passed_last_total says who is last"
      - alert: TidemarkPolicyUnsatisfied
        expr: sum by (job, policy) (rate(tidemark_policy_outcomes_total{outcome!="satisfied"}[5m])) / sum by (job, policy) (rate(tidemark_policy_outcomes_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of the waits under {{ $labels.policy }} end unsatisfied"
      - alert: TidemarkPropagatorStopped
        expr: tidemark_propagator_state{state=~"faulted|offline"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.propagator }} is {{ $labels.state }}"
      - alert: TidemarkEventHeld
        expr: tidemark_propagator_held_seconds > 120
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.propagator }} has been on one event for over two minutes"
      - alert: TidemarkPropagatorFallingBehind
        expr: tidemark_propagator_lag > 10000 and deriv(tidemark_propagator_lag[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.propagator }} is {{ $value }} positions behind, and losing ground"
      - alert: TidemarkEventsParked
        expr: tidemark_propagator_parked > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.propagator }} has parked events to retry or skip"
