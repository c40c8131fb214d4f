type Scale = [dimension: string, size: number]

const prefixed = (dimension: string, base: number, names: string[]): [string, Scale][] =>
  names.flatMap((spellings, power) =>
    spellings.split(' ').map((name): [string, Scale] => [name, [dimension, base ** power]]),
  )

const SCALES = new Map<string, Scale>([
  ...prefixed('time', 1000, [
    'ns nanos nanoseconds',
    'us µs μs micros microseconds',
    'ms msec millis milliseconds',
    's sec secs second seconds',
  ]),
  ...prefixed('time', 60, ['', 'min mins minutes', 'h hour hours'])
    .slice(1)
    .map(([name, [, size]]): [string, Scale] => [name, ['time', size * 1e9]]),
  ...prefixed('bytes', 1000, ['B By bytes', 'kB KB', 'MB', 'GB', 'TB']),
  ...prefixed('bytes', 1024, ['B', 'KiB Ki', 'MiB Mi', 'GiB Gi', 'TiB Ti']),
  ...prefixed('bits', 1000, ['b', 'kb Kb', 'Mb', 'Gb']),
  ...prefixed('count', 1000, ['m', '', 'k K', 'M Mil', 'G Bil']),
])

function scaleOf(unit: string): Scale {
  // Grafana writes 1.2K req/s and 3 MiB/s.
  const [, prefix = '', counted] = /^([kKM]) (.+)$/.exec(unit) ?? []
  if (counted) return [scaleOf(counted)[0], scaleOf(counted)[1] * (prefix === 'M' ? 1e6 : 1e3)]
  const [top = '', ...per] = unit.split('/')
  const [dimension, size] = SCALES.get(top) ?? [top, 1]
  return [[dimension, ...per].join('/'), size]
}

/** The value in the other unit, or NaN if the two measure different things. */
export function convertUnit(value: number, from: string, to: string): number {
  if (from === to) return value
  const [[fromDimension, fromSize], [toDimension, toSize]] = [scaleOf(from), scaleOf(to)]
  // Rounded, so that 1.1 s is 1100 ms and not a hair more.
  return fromDimension === toDimension ? Number(((value * fromSize) / toSize).toPrecision(15)) : Number.NaN
}

export function isTimeUnit(unit: string): boolean {
  return scaleOf(unit)[0] === 'time'
}

/** Whether it is only a multiplier, as in 1.2K. */
export function isBareCount(unit: string): boolean {
  return scaleOf(unit)[0] === 'count' && unit !== 'm'
}
