# For `promtool test rules`. Each alert is quiet at one time, and fires for the node "a" alone at
# another.
rule_files: [../../docs/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="talus",instance="a"}', values: 1 0x9}
      - {series: 'up{job="talus",instance="b"}', values: 1 0 1x8}
    alert_rule_test:
      - {alertname: TalusNodeDown, eval_time: 2m}
      - alertname: TalusNodeDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, job: talus}
            exp_annotations: {summary: "a does not answer."}

  - interval: 1m
    input_series:
      - {series: 'talus_raft_has_leader{instance="a"}', values: 1 0x9}
      - {series: 'talus_raft_has_leader{instance="b"}', values: 1 0 1x8}
    alert_rule_test:
      - {alertname: TalusNoLeader, eval_time: 1m}
      - alertname: TalusNoLeader
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a hears no leader, and serves nothing."}

  - interval: 1m
    input_series:
      - {series: 'talus_unrecoverable_chunks{instance="a"}', values: 0 0 3}
    alert_rule_test:
      - {alertname: TalusDataLost, eval_time: 1m}
      - alertname: TalusDataLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a needs chunks that no node has. Run 'talus admin damage'."}

  - interval: 1m
    input_series:
      - {series: 'talus_checksum_mismatches_total{instance="a"}', values: 0x5 1x90}
    alert_rule_test:
      - {alertname: TalusCorruptChunk, eval_time: 70m}
      - alertname: TalusCorruptChunk
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has met a damaged chunk. Check its disk."}

  - interval: 1m
    input_series:
      - {series: 'talus_store_damaged{instance="a",store="log"}', values: 0 0 1}
    alert_rule_test:
      - {alertname: TalusStoreDamaged, eval_time: 1m}
      - alertname: TalusStoreDamaged
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, store: log}
            exp_annotations: {summary: "The log of a is damaged. Run 'talus admin damage' there."}

  - interval: 1m
    input_series:
      - series: 'talus_store_last_damage_timestamp_seconds{instance="a",store="index"}'
        values: 0 0 100x1500
    alert_rule_test:
      - {alertname: TalusStoreWasDamaged, eval_time: 1m}
      - {alertname: TalusStoreWasDamaged, eval_time: 1450m}
      - alertname: TalusStoreWasDamaged
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, store: index}
            exp_annotations: {summary: "The index of a was found damaged. Check its disk."}

  - interval: 1m
    input_series:
      - {series: 'talus_scrub_failed{instance="a"}', values: 0 0 1}
    alert_rule_test:
      - {alertname: TalusScrubFailed, eval_time: 1m}
      - alertname: TalusScrubFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot read some of its metadata. See its log."}

  - interval: 1m
    input_series:
      - {series: 'talus_under_replicated_chunks{instance="a"}', values: 7x70}
      - {series: 'talus_under_replicated_chunks{instance="b"}', values: 7x50 0x20}
    alert_rule_test:
      - {alertname: TalusUnderReplicated, eval_time: 59m}
      - alertname: TalusUnderReplicated
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has known chunks to lack a copy for an hour."}

  - interval: 1m
    input_series:
      - {series: 'talus_gc_queue_oldest_age_seconds{instance="a"}', values: 0+60x200}
      - {series: 'talus_gc_grace_seconds{instance="a"}', values: 3600x200}
      - {series: 'talus_gc_backup_holds{instance="a"}', values: 0x200}
      - {series: 'talus_gc_queue_oldest_age_seconds{instance="long-grace"}', values: 0+60x200}
      - {series: 'talus_gc_grace_seconds{instance="long-grace"}', values: 86400x200}
      - {series: 'talus_gc_backup_holds{instance="long-grace"}', values: 0x200}
      - {series: 'talus_gc_queue_oldest_age_seconds{instance="backing-up"}', values: 0+60x200}
      - {series: 'talus_gc_grace_seconds{instance="backing-up"}', values: 3600x200}
      - {series: 'talus_gc_backup_holds{instance="backing-up"}', values: 1x200}
    alert_rule_test:
      - {alertname: TalusGCStalled, eval_time: 3h10m}
      - alertname: TalusGCStalled
        eval_time: 3h20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "On a, deleted data has outstayed its grace by two hours."}

  - interval: 1m
    input_series:
      - {series: 'talus_gc_failures_total{instance="a",pass="sweep"}', values: 0x5 1x4 2x4 3x20}
      - {series: 'talus_gc_failures_total{instance="b",pass="sweep"}', values: 0x5 1x30}
    alert_rule_test:
      - {alertname: TalusGCFailing, eval_time: 9m}
      - alertname: TalusGCFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, pass: sweep}
            exp_annotations: {summary: "The sweep pass keeps failing on a. See its log."}

  - interval: 1m
    input_series:
      - {series: 'talus_gc_sweep_outcomes_total{instance="a",verdict="skip"}', values: 0x5 1x5}
      - {series: 'talus_gc_sweep_outcomes_total{instance="b",verdict="reclaim"}', values: 0+9x10}
    alert_rule_test:
      - {alertname: TalusCountsDisagree, eval_time: 4m}
      - alertname: TalusCountsDisagree
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "On a, counts and queue disagree. Run 'talus fsck'."}

  - interval: 1m
    input_series:
      - {series: 'talus_disk_free_bytes{instance="a"}', values: 70x9 50x9}
      - {series: 'talus_disk_reserve_bytes{instance="a"}', values: 10x19}
      - {series: 'talus_disk_size_bytes{instance="a"}', values: 1000x19}
    alert_rule_test:
      - {alertname: TalusDiskLow, eval_time: 14m}
      - alertname: TalusDiskLow
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a will soon refuse writes. Run 'talus admin status'."}

  - interval: 1m
    input_series:
      - {series: 'talus_quotas_nearly_full{instance="a",kind="user"}', values: 0 1x19}
      - {series: 'talus_quotas_nearly_full{instance="a",kind="bucket"}', values: 0x20}
    alert_rule_test:
      - {alertname: TalusQuotaNearlyFull, eval_time: 15m}
      - alertname: TalusQuotaNearlyFull
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: user}
            exp_annotations: {summary: "a sees a user near its quota. Run 'talus admin quota list'."}

  - interval: 1m
    input_series:
      - {series: 'talus_disk_stalled{instance="a"}', values: 0 1x9}
      - {series: 'talus_disk_stalled{instance="b"}', values: 0 1 0x8}
    alert_rule_test:
      - {alertname: TalusDiskStalled, eval_time: 1m}
      - alertname: TalusDiskStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "The disk of a hangs."}

  - interval: 1m
    input_series:
      - {series: 'talus_tls_certificate_expiry_timestamp_seconds{instance="a"}', values: 605100x10}
    alert_rule_test:
      - {alertname: TalusCertificateExpires, eval_time: 4m}
      - alertname: TalusCertificateExpires
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The certificate of a ends within a week."}

  - interval: 1m
    input_series:
      - {series: 'talus_projector_lag_seconds{instance="a",projector="folders"}', values: 0+60x10}
    alert_rule_test:
      - {alertname: TalusProjectorBehind, eval_time: 5m}
      - alertname: TalusProjectorBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, projector: folders}
            exp_annotations: {summary: "On a, the projector folders is behind."}

  - interval: 1m
    input_series:
      - {series: 'talus_channel_undelivered_messages{instance="a",channel="stuck"}', values: 5x20}
      - {series: 'talus_channel_undelivered_messages{instance="a",channel="fine"}', values: 0x20}
      - {series: 'talus_channel_undelivered_messages{instance="b",channel="stuck"}', values: 5x20}
      - {series: 'talus_webhook_failures_total{instance="a"}', values: 0+1x20}
      - {series: 'talus_webhook_failures_total{instance="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: TalusWebhookStuck, eval_time: 15m}
      - alertname: TalusWebhookStuck
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, channel: stuck}
            exp_annotations: {summary: "The webhook of stuck takes no messages."}

  - interval: 1m
    input_series:
      - {series: 'talus_failures_survived{instance="a",kind="drive"}', values: 2 1x14}
      - {series: 'talus_failures_promised{instance="a",kind="drive"}', values: 2x15}
      - {series: 'talus_failures_survived{instance="b",kind="drive"}', values: 0x15}
      - {series: 'talus_failures_promised{instance="b",kind="drive"}', values: 0x15}
    alert_rule_test:
      - {alertname: TalusProtectionLost, eval_time: 10m}
      - alertname: TalusProtectionLost
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: drive}
            exp_annotations:
              summary: "a sees the store survive fewer drive failures than it should."

  - interval: 1m
    input_series:
      - {series: 'talus_failures_survived{instance="a",kind="drive"}', values: 1 0x9}
      - {series: 'talus_failures_promised{instance="a",kind="drive"}', values: 2x10}
      - {series: 'talus_failures_survived{instance="b",kind="drive"}', values: 0x10}
      - {series: 'talus_failures_promised{instance="b",kind="drive"}', values: 0x10}
    alert_rule_test:
      - {alertname: TalusNoProtectionLeft, eval_time: 5m}
      - alertname: TalusNoProtectionLeft
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, kind: drive}
            exp_annotations:
              summary: "One more drive failure may lose data. Run 'talus admin status' on a."

  - interval: 1m
    input_series:
      - {series: 'talus_unreadable_extents{instance="a"}', values: 0 0 4x3}
    alert_rule_test:
      - {alertname: TalusExtentsUnreadable, eval_time: 2m}
      - alertname: TalusExtentsUnreadable
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: "a cannot read some data. Bring back the drives that are away."

  - interval: 1m
    input_series:
      - {series: 'talus_drive_state{instance="a",drive="/1",state="hung"}', values: 0 1 1 0 0}
      - {series: 'talus_drive_state{instance="a",drive="/1",state="out"}', values: 0 0 0 1 1}
      - {series: 'talus_drive_state{instance="a",drive="/2",state="draining"}', values: 1x4}
    alert_rule_test:
      - {alertname: TalusDriveOutOfService, eval_time: 2m}
      - alertname: TalusDriveOutOfService
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, drive: /1}
            exp_annotations:
              summary: "The drive /1 of a is out of service."

  - interval: 1m
    input_series:
      - {series: 'talus_drive_free_bytes{instance="a",drive="/1"}', values: 500 55x9}
      - {series: 'talus_drive_reserve_bytes{instance="a",drive="/1"}', values: 10x10}
      - {series: 'talus_drive_size_bytes{instance="a",drive="/1"}', values: 1000x10}
      - {series: 'talus_drive_state{instance="a",drive="/1",state="ok"}', values: 1x10}
      - {series: 'talus_drive_free_bytes{instance="a",drive="/2"}', values: 0x10}
      - {series: 'talus_drive_reserve_bytes{instance="a",drive="/2"}', values: 10x10}
      - {series: 'talus_drive_size_bytes{instance="a",drive="/2"}', values: 1000x10}
      - {series: 'talus_drive_state{instance="a",drive="/2",state="ok"}', values: 0x10}
    alert_rule_test:
      - {alertname: TalusDriveNearlyFull, eval_time: 5m}
      - alertname: TalusDriveNearlyFull
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, drive: /1}
            exp_annotations:
              summary: "The drive /1 of a is nearly full."

  - interval: 1m
    input_series:
      - {series: 'talus_drive_errors_total{instance="a",drive="/1"}', values: 0 0 0 2}
      - {series: 'talus_drive_errors_total{instance="a",drive="/2"}', values: 7x3}
    alert_rule_test:
      - {alertname: TalusDriveErrors, eval_time: 2m}
      - alertname: TalusDriveErrors
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, drive: /1}
            exp_annotations:
              summary: "The drive /1 of a has returned errors."

  - interval: 1m
    input_series:
      - {series: 'talus_healing_bytes{instance="a",work="rebuild_shards"}', values: 0 900x70}
      - {series: 'talus_healing_bytes{instance="a",work="balance_shards"}', values: 900x71}
      - {series: 'talus_healing_bytes{instance="b",work="rebuild_shards"}', values: 900-1x71}
    alert_rule_test:
      - {alertname: TalusHealingStalled, eval_time: 59m}
      - alertname: TalusHealingStalled
        eval_time: 63m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, work: rebuild_shards}
            exp_annotations:
              summary: "Healing on a has made no progress for an hour."

  - interval: 1m
    input_series:
      - {series: 'talus_replication_lag_seconds{instance="a",remote="far"}', values: 0 4000x20}
      - {series: 'talus_replication_lag_seconds{instance="b",remote="far"}', values: 0 4000x20}
      - {series: 'talus_replication_lag_seconds{instance="a",remote="near"}', values: 60x21}
    alert_rule_test:
      - {alertname: TalusReplicationBehind, eval_time: 5m}
      - alertname: TalusReplicationBehind
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, remote: far}
            exp_annotations: {summary: "Replication to far is over an hour behind."}

  - interval: 1m
    input_series:
      - {series: 'talus_replication_held_buckets{instance="a",remote="far"}', values: 0 1x20}
      - {series: 'talus_replication_held_buckets{instance="b",remote="far"}', values: 0 1x20}
      - {series: 'talus_replication_held_buckets{instance="a",remote="near"}', values: 0 1x9 0x10}
    alert_rule_test:
      - {alertname: TalusReplicationHeld, eval_time: 15m}
      - alertname: TalusReplicationHeld
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, remote: far}
            exp_annotations: {summary: "A destination at far takes nothing."}

  - interval: 1m
    input_series:
      - {series: 'talus_replication_failed_versions{instance="a",remote="far"}', values: 0 3x20}
      - {series: 'talus_replication_failed_versions{instance="b",remote="far"}', values: 0 3x20}
      - {series: 'talus_replication_failed_versions{instance="a",remote="near"}', values: 0 3x9 0x10}
    alert_rule_test:
      - {alertname: TalusReplicationFailing, eval_time: 15m}
      - alertname: TalusReplicationFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, remote: far}
            exp_annotations: {summary: "Some versions cannot be replicated to far."}

  - interval: 1m
    input_series:
      - {series: 'talus_master_key_missing{instance="a"}', values: 0 0 1 1}
    alert_rule_test:
      - {alertname: TalusMasterKeyMissing, eval_time: 1m}
      - alertname: TalusMasterKeyMissing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a lacks the store's master key."}

  - interval: 1m
    input_series:
      - {series: 'talus_audit_max_bytes{part="objects"}', values: 1000x30}
      - {series: 'talus_audit_bytes{part="objects"}', values: 10 1000 1000 2000x27}
      - {series: 'talus_audit_oldest_age_seconds{part="objects"}', values: 60 90000 60x28}
    alert_rule_test:
      - {alertname: TalusAuditTrailShort, eval_time: 0m}
      - {alertname: TalusAuditTrailShort, eval_time: 1m}
      - alertname: TalusAuditTrailShort
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, part: objects}
            exp_annotations:
              summary: "The audit trail of objects is full, and reaches back under a day."
      - {alertname: TalusAuditTrailOverLimit, eval_time: 10m}
      - alertname: TalusAuditTrailOverLimit
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, part: objects}
            exp_annotations: {summary: "The audit trail of objects is not being trimmed."}
