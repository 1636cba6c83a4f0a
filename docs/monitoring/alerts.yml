# Prometheus alert rules for Talus. Scrape each node's admin listener as the job "talus".
groups:
  - name: talus
    rules:
      - alert: TalusNodeDown
        expr: up{job="talus"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: TalusNoLeader
        expr: talus_raft_has_leader == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} hears no leader, and serves nothing."

      - alert: TalusDataLost
        expr: talus_unrecoverable_chunks > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} needs chunks that no node has. Run 'talus admin damage'."

      - alert: TalusCorruptChunk
        expr: increase(talus_checksum_mismatches_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has met a damaged chunk. Check its disk."

      - alert: TalusStoreDamaged
        expr: talus_store_damaged == 1
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.store }} of {{ $labels.instance }} is damaged. Run 'talus admin damage' there."

      - alert: TalusStoreWasDamaged
        expr: talus_store_last_damage_timestamp_seconds > 0 and time() - talus_store_last_damage_timestamp_seconds < 86400
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.store }} of {{ $labels.instance }} was found damaged. Check its disk."

      - alert: TalusScrubFailed
        expr: talus_scrub_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read some of its metadata. See its log."

      - alert: TalusUnderReplicated
        expr: talus_under_replicated_chunks > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has known chunks to lack a copy for an hour."

      # A running backup holds sweeps back on purpose.
      - alert: TalusGCStalled
        expr: >
          talus_gc_queue_oldest_age_seconds > talus_gc_grace_seconds + 2 * 3600
          and talus_gc_backup_holds == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, deleted data has outstayed its grace by two hours."

      - alert: TalusGCFailing
        expr: increase(talus_gc_failures_total[1h]) > 2
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.pass }} pass keeps failing on {{ $labels.instance }}. See its log."

      - alert: TalusCountsDisagree
        expr: sum by (instance) (increase(talus_gc_sweep_outcomes_total{verdict!="reclaim"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, counts and queue disagree. Run 'talus fsck'."

      - alert: TalusProjectorBehind
        expr: talus_projector_lag_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, the projector {{ $labels.projector }} is behind."

      - alert: TalusWebhookStuck
        expr: >
          talus_channel_undelivered_messages > 0
          and on (instance) increase(talus_webhook_failures_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The webhook of {{ $labels.channel }} takes no messages."

      - alert: TalusDiskLow
        expr: talus_disk_free_bytes < talus_disk_reserve_bytes + 0.05 * talus_disk_size_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} will soon refuse writes. Run 'talus admin status'."

      - alert: TalusQuotaNearlyFull
        expr: talus_quotas_nearly_full > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} sees a {{ $labels.kind }} near its quota. Run 'talus admin quota list'."

      - alert: TalusDiskStalled
        expr: talus_disk_stalled == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} hangs."

      - alert: TalusProtectionLost
        expr: talus_failures_survived < talus_failures_promised
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} sees the store survive fewer {{ $labels.kind }} failures than it should."

      - alert: TalusNoProtectionLeft
        expr: talus_failures_survived{kind="drive"} == 0 and talus_failures_promised > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "One more drive failure may lose data. Run 'talus admin status' on {{ $labels.instance }}."

      - alert: TalusExtentsUnreadable
        expr: talus_unreadable_extents > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read some data. Bring back the drives that are away."

      - alert: TalusDriveOutOfService
        expr: max by (instance, drive) (talus_drive_state{state=~"failed|hung|missing|out"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The drive {{ $labels.drive }} of {{ $labels.instance }} is out of service."

      - alert: TalusDriveNearlyFull
        expr: >
          talus_drive_free_bytes < talus_drive_reserve_bytes + 0.05 * talus_drive_size_bytes
          and on (instance, drive) talus_drive_state{state=~"ok|full"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The drive {{ $labels.drive }} of {{ $labels.instance }} is nearly full."

      - alert: TalusDriveErrors
        expr: increase(talus_drive_errors_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The drive {{ $labels.drive }} of {{ $labels.instance }} has returned errors."

      - alert: TalusHealingStalled
        expr: >
          min_over_time(talus_healing_bytes{work=~"rebuild_.*"}[1h]) > 0
          and talus_healing_bytes >= talus_healing_bytes offset 1h
        labels: {severity: warning}
        annotations:
          summary: "Healing on {{ $labels.instance }} has made no progress for an hour."

      - alert: TalusMasterKeyMissing
        expr: talus_master_key_missing == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} lacks the store's master key."

      - alert: TalusCertificateExpires
        expr: talus_tls_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} ends within a week."

      - alert: TalusReplicationBehind
        expr: max by (job, remote) (talus_replication_lag_seconds) > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Replication to {{ $labels.remote }} is over an hour behind."

      - alert: TalusReplicationHeld
        expr: max by (job, remote) (talus_replication_held_buckets) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A destination at {{ $labels.remote }} takes nothing."

      - alert: TalusReplicationFailing
        expr: max by (job, remote) (talus_replication_failed_versions) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Some versions cannot be replicated to {{ $labels.remote }}."

      - alert: TalusAuditTrailShort
        expr: >-
          max by (job, part) (talus_audit_bytes / talus_audit_max_bytes) > 0.99
          and max by (job, part) (talus_audit_oldest_age_seconds) < 86400
        labels: {severity: warning}
        annotations:
          summary: "The audit trail of {{ $labels.part }} is full, and reaches back under a day."

      - alert: TalusAuditTrailOverLimit
        expr: max by (job, part) (talus_audit_bytes / talus_audit_max_bytes) > 1.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The audit trail of {{ $labels.part }} is not being trimmed."
