// Unzips and parses the files of a folder, and prints how many spans they hold.
import { createReadStream, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createGunzip, gunzipSync } from 'node:zlib'
import { decodeFully, requestsIn } from './otlp-proto.js'

function parseOtlp(path: string): number {
  let spans = 0
  for (const request of requestsIn(gunzipSync(readFileSync(path)))) spans += decodeFully('traces', request)
  return spans
}

/** These files have no quotes, so nothing parses them faster than this. */
async function parseCsv(path: string): Promise<number> {
  let [rest, spans] = ['', 0]
  for await (const text of createReadStream(path).pipe(createGunzip()).setEncoding('utf8')) {
    const lines = (rest + text).split('\n')
    rest = lines.pop() ?? ''
    for (const line of lines) {
      const [, , , , , , , start, duration] = line.split(',')
      if (Number(start) + Number(duration) > 0) spans++
    }
  }
  return spans
}

const folder = process.argv[2] ?? ''
let spans = 0
for (const name of readdirSync(folder))
  spans += await (name.includes('.csv') ? parseCsv : parseOtlp)(join(folder, name))
console.log(spans)
