// Prints each diagnosis and enriched alert: node examples/consumer/main.mjs BROKER [PREFIX]
import { subscribe } from 'faultline'

const [broker = 'localhost:9092', prefix = 'faultline'] = process.argv.slice(2)

const subscription = await subscribe({
  kafka: { brokers: [broker], prefix },
  group: `${prefix}.example`,
  onDiagnosis({ incidentId, sequence, summary }) {
    console.log(`incident ${incidentId}, diagnosis ${sequence}: ${summary}`)
  },
  onAlert({ alert, role, cause, status, link }) {
    const verdict = cause ? `${role} (${cause.type} in ${cause.service ?? cause.component})` : status
    console.log(`alert ${alert.labels.alertname}: ${verdict} ${link ?? ''}`)
  },
})

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => subscription.close())
