# The HTTP, RPC, database and messaging conventions, old and new, and Micrometer's and go-grpc's equivalents.
rows:
  - metric:
      [http.server.request.duration, http.server.duration, http_server_requests, http_requests, http_request_duration]
    except:
      &probes {
        http.route: &paths ["*health*", /ready*, /live*, /metrics, /ping],
        http.target: *paths,
        uri: *paths,
        route: *paths,
        path: *paths,
        handler: *paths,
      }
    role: requests
  - {
      metric: [rpc.server.duration, rpc.server.call.duration, grpc_server_handled, grpc_server_handling],
      except: { rpc.service: grpc.health*, grpc_service: grpc.health* },
      role: requests,
    }
  - metric:
      [
        http.client.request.duration,
        http.client.duration,
        http_client_requests,
        rpc.client.duration,
        rpc.client.call.duration,
        db.client.operation.duration,
      ]
    role: requests
    callee: [peer.service, server.address, net.peer.name, client_name, db.system.name, db.system]
  - { metric: messaging.process.duration, role: requests }
  - {
      metric:
        [kafka.consumer.records_lag, kafka.consumer.records_lag_max, kafka_consumer_fetch_manager_records_lag_max],
      role: backlog,
      label: consumer lag,
      combine: max,
      floor: 50,
    }
  - { metric: http.server.active_requests, role: saturation, label: requests in progress, floor: 5 }

  - {
      metric: [db.client.connection.count, db.client.connections.usage],
      where: { state: [used, ""], db.client.connection.state: [used, ""] },
      role: pool,
      label: database connections in use,
      capacity: pool,
      floor: 3,
    }
  - { metric: hikaricp_connections_active, role: pool, label: database connections in use, capacity: pool, floor: 3 }
  - {
      metric: [db.client.connection.max, db.client.connections.max, hikaricp_connections_max],
      role: capacity,
      capacity: pool,
    }
  - {
      metric:
        [db.client.connection.pending_requests, db.client.connections.pending_requests, hikaricp_connections_pending],
      role: pool,
      label: requests waiting for a database connection,
      floor: 1,
    }
  - {
      metric: [db.client.connection.timeouts, db.client.connections.timeouts, hikaricp_connections_timeout],
      role: pool,
      label: timeouts waiting for a database connection,
      floor: 0.05,
      counter: true,
    }
  - role: ignore
    metric:
      [
        db.client.connection*,
        hikaricp_*,
        http.*.size,
        http.client.*,
        http_server_requests_*,
        rpc.*.size,
        rpc.*_per_rpc,
        grpc_server_started,
        grpc_server_msg_*,
        messaging.client.*,
      ]
