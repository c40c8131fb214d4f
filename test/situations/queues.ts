import { ONSET, ramp, step } from './curves.js'
import { sdk } from './labels.js'
import type { Recorder } from './recorder.js'
import type { Situations } from './situation.js'

const kafkaExporter = { job: 'kafka-exporter', instance: '10.9.1.4:9308', consumergroup: 'receipts', topic: 'rides' }
const backlog = (r: Recorder, perMinute: number) => (at: number) =>
  Math.round(6 * r.random() + ramp(0, 60 * perMinute, 60)(at))

/** `trips` publishes, and `receipts` handles each message in a trace of its own that links to the sender's. */
function messages(r: Recorder, trouble: 'consumer stalls' | 'consumer fails' | 'broker is down') {
  const attributes = { 'messaging.system': 'kafka', 'messaging.destination.name': 'rides', 'server.address': 'broker' }
  const [trips, receipts] = [sdk('trips'), sdk('receipts')]
  for (const at of r.moments(30)) {
    const has = (what: typeof trouble) => at >= ONSET && trouble === what
    const [traceId, root, spanId] = [r.id(), r.id(), r.id()]
    const sending = { at, traceId, error: has('broker is down') && 'Error: connect ECONNREFUSED broker:9092' }
    r.span(trips, { ...sending, name: 'POST /trips', kind: 'server', ms: r.jitter(12), spanId: root })
    r.span(trips, { ...sending, name: 'send rides', kind: 'producer', ms: 2, spanId, parentSpanId: root, attributes })
    if (has('consumer stalls') || has('broker is down')) continue
    const error = has('consumer fails') && 'TypeError: tip is undefined'
    const links = [{ traceId, spanId }]
    r.span(receipts, { name: 'process rides', kind: 'consumer', at, ms: r.jitter(20), attributes, links, error })
  }
}

const STALLED = { cause: 'receipts', reason: 'consumer-stalled', resolved: false, advises: 'Nobody is taking' }

export const QUEUES: Situations = {
  'a consumer hangs: its spans stop and its lag climbs': {
    record(r) {
      messages(r, 'consumer stalls')
      r.gauge('kafka_consumergroup_lag', kafkaExporter, backlog(r, 30))
    },
    incidents: [STALLED],
  },
  'a consumer hangs, and only its missing spans show it': {
    record: (r) => messages(r, 'consumer stalls'),
    incidents: [STALLED],
  },
  'a consumer fails on every message': {
    record: (r) => messages(r, 'consumer fails'),
    incidents: [{ cause: 'receipts', family: 'code', resolved: false, quotes: 'tip is undefined' }],
  },
  "lag climbs, by Kafka's exporter alone": {
    record(r) {
      for (const partition of ['0', '1', '2', '3'])
        r.gauge('kafka_consumergroup_lag', { ...kafkaExporter, partition }, backlog(r, 400))
    },
    incidents: [{ cause: 'receipts', reason: 'consumer-lagging', resolved: false }],
  },
  'a RabbitMQ queue loses its consumers': {
    record(r) {
      const queue = { job: 'rabbitmq', instance: '10.9.1.5:15692', vhost: '/', queue: 'texts' }
      r.gauge('rabbitmq_queue_messages_ready', queue, backlog(r, 240))
      r.gauge('rabbitmq_queue_consumers', queue, step(4, 0))
    },
    incidents: [{ cause: 'rabbitmq', resolved: false, quotes: 'texts' }],
  },
  'the broker is down, so the consumer has nothing to take': {
    record: (r) => messages(r, 'broker is down'),
    incidents: [{ cause: 'broker', family: 'availability', severity: 'critical' }],
  },
}
