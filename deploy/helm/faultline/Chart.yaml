apiVersion: v2
name: faultline
description: Always-on root cause analysis for microservices. It needs Kafka, Temporal and PostgreSQL.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
