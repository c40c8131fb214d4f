/** What a column can mean, and the names that say so, best first. Names are compared without case or punctuation. */
const NAMES = {
  time: 'time timestamp datetime ts eventtime date timeunixnano epoch unixtime',
  start: 'starttimeunixnano starttime start starttimestamp begin',
  end: 'endtimeunixnano endtime end endtimestamp',
  duration: 'duration elapsedtime elapsed latency',
  service: 'service servicename component app application',
  pod: 'pod podname k8spodname',
  node: 'node nodename host hostname',
  environment: 'environment env',
  metric: 'metric metricname kpiname kpi name',
  value: 'value metricvalue',
  traceId: 'traceid',
  spanId: 'spanid',
  parentSpanId: 'parentspanid parentid parentspan parent',
  operation: 'operationname operation spanname name',
  text: 'message msg log body content line text',
  caller: 'caller source src client from',
  callee: 'callee target dst destination server to',
}
export type Role = keyof typeof NAMES

/** `CpuUsage(m)` is the name CpuUsage and the unit m. */
export function splitUnit(header: string): { name: string; unit: string } {
  const [, name = header, unit = ''] = /^(.+?) ?[([]([^()[\]]{1,20})[)\]]$/.exec(header) ?? []
  return { name, unit }
}

const keyOf = (header: string): string =>
  splitUnit(header)
    .name.toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '')

/** A table's header and first rows. Each column can be claimed for one meaning. */
export class Columns {
  readonly meanings: (string | undefined)[]
  private readonly keys: string[]

  constructor(
    readonly header: string[],
    readonly sample: string[][],
  ) {
    this.keys = header.map(keyOf)
    this.meanings = header.map(() => undefined)
  }

  /** The unclaimed columns that could have this role, best first. */
  candidates(role: Role): number[] {
    return NAMES[role].split(' ').flatMap((name) => this.unclaimed().filter((index) => this.keys[index] === name))
  }

  has(role: Role): boolean {
    return this.candidates(role).length > 0
  }

  /** The index of the best column for the role, or -1. */
  claim(role: Role): number {
    const [index = -1] = this.candidates(role)
    if (index >= 0) this.meanings[index] = role
    return index
  }

  unclaimed(): number[] {
    return [...this.header.keys()].filter((index) => !this.meanings[index])
  }

  /** The sample's cells in one column, without the empty ones. */
  cells(index: number): string[] {
    return this.sample.map((row) => cellAt(row, index)).filter(Boolean)
  }
}

/** '' for a column that the table lacks. */
export function cellAt(row: string[], index: number): string {
  return index < 0 ? '' : (row[index] ?? '')
}

export type RowReader = (row: string[]) => void
