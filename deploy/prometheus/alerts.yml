groups:
  - name: stateguard
    rules:
      - alert: StackNeedsAttention
        expr: stateguard_stack_status{status=~"attention|error"} == 1
        for: 15m
        annotations:
          summary: "{{ $labels.stack }} has the status {{ $labels.status }}; run stateguard scan on it"
      - alert: SweepIsFailing
        expr: stateguard_exit_code == 1
        for: 2h
        annotations:
          summary: stateguard could not do all of its job; see its log
      - alert: SweepIsOverdue
        expr: time() - stateguard_last_run_timestamp_seconds > 3 * 3600 or absent(stateguard_last_run_timestamp_seconds)
        for: 15m
        annotations:
          summary: no sweep has finished for three hours
