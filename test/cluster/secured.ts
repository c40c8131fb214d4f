import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { connect, createSecureServer } from 'node:http2'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { runProgram } from '../../io/install.js'
import { startLocalKafka } from '../../service/local/kafka.js'
import { freePort, LOOPBACK } from '../../service/local/service.js'

export const SECRET = 'hunter2'

/** One self-signed certificate for loopback, which serves as authority, server and client. */
export async function makeCertificate(folder: string) {
  const [certFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')]
  await runProgram([
    ...'openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost'.split(' '),
    ...[
      '-addext',
      'basicConstraints=CA:FALSE',
      '-addext',
      `subjectAltName=DNS:localhost,IP:${LOOPBACK}`,
      '-keyout',
      keyFile,
      '-out',
      certFile,
    ],
  ])
  return { caFile: certFile, certFile, keyFile }
}
type Certificate = Awaited<ReturnType<typeof makeCertificate>>

/** A broker with a second listener, which wants TLS with a client certificate, and a password. */
export async function startSecuredKafka(folder: string, { certFile, keyFile }: Certificate) {
  const secured = `${LOOPBACK}:${await freePort()}`
  const keystore = join(folder, 'keystore.pem')
  writeFileSync(keystore, readFileSync(keyFile, 'utf8') + readFileSync(certFile, 'utf8'))
  const broker = await startLocalKafka(join(folder, 'kafka'), {
    moreProperties: (plain, controller) => `
listeners=PLAINTEXT://${plain},CONTROLLER://${controller},SASL_SSL://${secured}
advertised.listeners=PLAINTEXT://${plain},SASL_SSL://${secured}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location=${keystore}
ssl.truststore.type=PEM
ssl.truststore.location=${certFile}
listener.name.sasl_ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_faultline="${SECRET}";
`,
  })
  return { plain: broker.address, secured, stop: broker.kill }
}

/** Temporal's development server has no TLS. This gateway before it wants a client certificate and an API key. */
export async function startTemporalGateway(temporalAddress: string, { certFile, keyFile }: Certificate) {
  const upstream = connect(`http://${temporalAddress}`)
  const cert = readFileSync(certFile)
  const server = createSecureServer({ cert, ca: cert, key: readFileSync(keyFile), requestCert: true })
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {})
    if (headers.authorization !== `Bearer ${SECRET}`) {
      return stream.respond(
        { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'no' },
        { endStream: true },
      )
    }
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy())
    let trailers = {}
    stream.on('close', () => call.destroy()).on('wantTrailers', () => stream.sendTrailers(trailers))
    call.on('trailers', (given) => {
      trailers = given
    })
    call.on('response', (response) => {
      if (stream.destroyed) return
      const isWhole = 'grpc-status' in response
      stream.respond(response, { endStream: isWhole, waitForTrailers: !isWhole })
      if (!isWhole) call.pipe(stream)
    })
    stream.pipe(call)
  })
  await once(server.listen(0, LOOPBACK), 'listening')
  return {
    address: `localhost:${(server.address() as AddressInfo).port}`,
    stop() {
      upstream.destroy()
      server.close()
    },
  }
}
