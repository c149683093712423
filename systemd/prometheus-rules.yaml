# Alert rules for Prometheus. They assume that situ is scraped as the job "situ".
groups:
  - name: situ
    rules:
      - alert: SituDown
        expr: up{job="situ"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "situ on {{ $labels.instance }} does not answer"}
      - alert: SituRestarting
        expr: changes(process_start_time_seconds{job="situ"}[30m]) > 3
        labels: {severity: warning}
        annotations: {summary: "situ on {{ $labels.instance }} keeps restarting"}
      - alert: SituStuck
        expr: situ_stalled == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "situ on {{ $labels.instance }} makes no progress"}
      - alert: SituCameraOffline
        expr: situ_camera_up == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Camera {{ $labels.source }} sends no pictures"}
      - alert: SituCameraUnsteady
        expr: increase(situ_reconnects_total[30m]) > 10 and situ_camera_up == 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Camera {{ $labels.source }} keeps dropping its connection"}
      - alert: SituLagging
        expr: histogram_quantile(0.99, rate(situ_lag_seconds_bucket[10m])) > 1.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Events of {{ $labels.source }} come late; the machine is near its capacity"}
      - alert: SituShedding
        expr: increase(situ_gap_seconds_total{reason="shed"}[10m]) > 30
        labels: {severity: critical}
        annotations: {summary: "Video of {{ $labels.source }} is being dropped; the machine is overloaded"}
      - alert: SituKafkaUnreachable
        expr: situ_kafka_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "situ on {{ $labels.instance }} cannot reach Kafka; messages wait on its disk"}
      - alert: SituWebhookFailing
        expr: situ_webhook_failing == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Webhook {{ $labels.webhook }} takes no alerts from {{ $labels.instance }}"}
      - alert: SituOutboxGrowing
        expr: sum without (source) (situ_outbox_messages) > 1000 and sum without (source) (delta(situ_outbox_messages[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Messages on {{ $labels.instance }} come faster than Kafka takes them"}
      - alert: SituMessagesRefused
        expr: situ_refused_messages > 0
        labels: {severity: warning}
        annotations: {summary: "Kafka refused messages from {{ $labels.instance }} as too large"}
      - alert: SituDiskFilling
        expr: predict_linear(situ_disk_free_bytes[6h], 2 * 86400) < 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The store's disk on {{ $labels.instance }} will be full within two days"}
      - alert: SituDiskFull
        expr: situ_disk_full == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The store's disk on {{ $labels.instance }} is full; cameras record only gaps"}
      - alert: SituFilesFailing
        expr: increase(situ_files_failed_total[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: "Files of {{ $labels.source }} cannot be read; the log has the cause"}
      - alert: SituReloadRefused
        expr: situ_reload_failed == 1
        labels: {severity: warning}
        annotations: {summary: "situ on {{ $labels.instance }} refused its configuration, and would not start with it"}
