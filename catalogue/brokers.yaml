# kafka_exporter, the Collector's kafkametrics receiver, RabbitMQ's Prometheus plugin and exporter, and Celery's exporters.
exporter: true
defaults: { about: server }
rows:
  - {
      metric: [kafka_consumergroup_lag, kafka.consumer_group.lag],
      role: backlog,
      label: consumer lag,
      about: workload,
      namedBy: [consumergroup, group],
      by: topic,
      floor: 50,
    }
  - { metric: kafka_brokers, role: up, label: brokers, capacity: brokers }
  - {
      metric: kafka_topic_partition_under_replicated_partition,
      role: errors,
      label: under-replicated partitions,
      floor: 1,
      reason: replication-lag,
    }
  - {
      metric: kafka_controller_kafkacontroller_offlinepartitionscount,
      role: errors,
      label: offline partitions,
      floor: 0.5,
      reason: not-answering,
    }
  - {
      metric:
        [
          kafka_consumergroup_*,
          kafka_topic_*,
          kafka_broker_info,
          kafka_exporter_*,
          kafka.consumer_group.*,
          kafka.partition.*,
        ],
      role: ignore,
    }

  - { metric: rabbitmq_up, role: up, label: health checks answered }
  - {
      metric: [rabbitmq_queue_messages_ready, rabbitmq_detailed_queue_messages_ready],
      role: backlog,
      label: waiting messages,
      by: queue,
      floor: 50,
    }
  - { metric: rabbitmq.message.current, where: { state: ready }, role: backlog, label: waiting messages, floor: 50 }
  - {
      metric: [rabbitmq_alarms_memory_used_watermark, rabbitmq_node_mem_alarm],
      role: memory,
      label: the memory alarm,
      full: 1,
      reason: store-full,
    }
  - {
      metric: [rabbitmq_alarms_free_disk_space_watermark, rabbitmq_node_disk_free_alarm],
      role: disk,
      label: the disk alarm,
      full: 1,
      reason: disk-full,
    }
  - { metric: rabbitmq_disk_space_available, role: disk, label: disk space, unit: By, free: true, reason: disk-full }
  - { metric: [rabbitmq_*, erlang_*], role: ignore }

  - { metric: celery_queue_length, role: backlog, label: waiting messages, by: queue_name, floor: 10 }
