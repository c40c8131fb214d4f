# Values for the chart prometheus-community/kube-prometheus-stack. It needs the token in its own namespace too:
#   kubectl -n monitoring create secret generic faultline --from-literal=send-token=...
prometheus:
  prometheusSpec:
    remoteWrite:
      - url: http://faultline.faultline.svc:4318/api/v1/write
        authorization:
          credentials: { name: faultline, key: send-token }
        writeRelabelConfigs:
          # The control plane's own histograms are most of a cluster's series, and say little about a service.
          - action: drop
            sourceLabels: [__name__]
            regex: (apiserver|etcd|workqueue|scheduler|rest_client|prober|storage_operation)_.*

alertmanager:
  alertmanagerSpec:
    secrets: [faultline]
  # Helm replaces whole lists. If you have routes and receivers of your own, put these first among them.
  config:
    route:
      routes:
        - receiver: "null"
          matchers: ['alertname =~ "Watchdog|InfoInhibitor"']
        - receiver: faultline
          continue: true
          group_wait: 5s
    receivers:
      - name: "null"
      - name: faultline
        webhook_configs:
          - url: http://faultline.faultline.svc:4318/api/alerts
            http_config:
              authorization: { credentials_file: /etc/alertmanager/secrets/faultline/send-token }
