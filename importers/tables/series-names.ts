import { parseLabels } from '../../schemas/labels.js'
import { deploymentOf, resourceOf, serviceOfPod } from '../../schemas/resource.js'
import type { Resource } from '../../schemas/telemetry.js'
import { labelsBeside, ownerByLabels } from '../../streams/ingest/meaning/prometheus.js'
import { hostOfFile, isGrafanaExport, ownerOfFile, stemOf } from '../files/file-name.js'
import type { Intake } from '../intake.js'
import { most } from './columns.js'

const METRIC_WORD =
  /^(cpu|mem|memory|rss|heap|gc|disk|io|fs|net|network|rx|tx|sockets?|lat|latency|duration|response|p\d\d|errors?|err|success|availability|requests?|rps|qps|throughput|load|workload|restarts?|container|process|jvm|http|grpc|rpc)(?![a-z])/i
const QUALIFIER =
  /^(p?\d+|usage|used|util|total|rate|avg|mean|min|max|sum|count|limit|requests?|percent|pct|bytes|seconds|ms|in|out|read|write|user|system)(?![a-z])/i

/** The legends of a panel that divides one machine's CPU, memory or traffic. */
const PART_WORD =
  /^(busy|idle|iowait|steal|nice|softirq|irq|used|free|available|cached?|buffers?|swap|ram|total|reads?|writes?|recv|receive[d]?|trans|transmit(ted)?)(?![a-z_-])/i

export interface SeriesName {
  resource: Resource
  name: string
  labels: string
}

type Split = [left: string, right: string]

function splitsOf(text: string): Split[] {
  return [...text.matchAll(/(?<=.)(?: [-–] |[_.:/ ]+)(?=.)/g)].map(({ index, 0: mark }) => [
    text.slice(0, index),
    text.slice(index + mark.length),
  ])
}

/**
 * Either half of `<service>_<metric>` may hold underscores, so the split is the one that makes the names most like
 * a grid of services by metrics, preferring a metric that begins with a familiar word.
 */
function splitterFor(names: string[]): (name: string) => { split: Split; fit: number } | undefined {
  const counts = [new Map<string, number>(), new Map<string, number>()]
  for (const split of names.flatMap(splitsOf)) {
    for (const [side, count] of counts.entries()) count.set(split[side] ?? '', (count.get(split[side] ?? '') ?? 0) + 1)
  }
  return (name) => {
    const options = splitsOf(name).map((split) => ({
      split,
      fit: (counts[0]?.get(split[0]) ?? 1) * (counts[1]?.get(split[1]) ?? 1),
    }))
    const familiar = options.filter(({ split }) => METRIC_WORD.test(split[1]))
    return (familiar.length ? familiar : options).sort((a, b) => b.fit - a.fit)[0]
  }
}

/** Among Deployments' pods, a name such as ledger-0 is a pod's too. */
function seriesOf(owner: string, name: string, amongPods = false): SeriesName {
  const service = amongPods ? serviceOfPod(owner) : (deploymentOf(owner) ?? owner)
  return { resource: resourceOf({ service, instance: service === owner ? '' : owner }), name, labels: '' }
}

/** Reads `name{pod="cart-0"}`, as Prometheus and Grafana name a series. */
export function selectorIn(text: string, intake: Intake, owner?: Resource): SeriesName | undefined {
  const [, written, pairs] = (text.endsWith('}') && /^([^{]*)\{(.*)\}$/.exec(text)) || []
  const labels = pairs === undefined ? undefined : parseLabels(pairs)
  if (!labels) return undefined
  const name = written?.trim() || labels.get('__name__') || stemOf(intake.path)
  const resource = owner ?? ownerByLabels(labels, name) ?? ownerOfFile(intake)
  return { resource, name, labels: labelsBeside(resource, labels) }
}

/** For a table with no column that says whose row it is: works out from all the series' names what each describes. */
export function seriesNamer(names: string[], intake: Intake): (name: string) => SeriesName {
  if (
    isGrafanaExport(intake.path) &&
    !intake.settings.service &&
    most(names, (name) => PART_WORD.test(name)) &&
    !most(names, (name) => name.endsWith('}'))
  ) {
    const resource = hostOfFile(intake)
    return (name) => ({ resource, name: `${stemOf(intake.path)} ${name}`.trim(), labels: '' })
  }
  const splitOf = splitterFor(names)
  const inGrid = (name: string): boolean => (splitOf(name)?.fit ?? 0) >= 4
  const startsAsMetric = (name: string): boolean => METRIC_WORD.test(name) && !/^[a-z]+-[a-z]/i.test(name)
  const endsAsMetric = (name: string): boolean => METRIC_WORD.test(splitOf(name)?.split[1] ?? '')
  const metricFirst = names.every(
    (name) =>
      startsAsMetric(name) && inGrid(name) && !endsAsMetric(name) && !QUALIFIER.test(splitOf(name)?.split[1] ?? ''),
  )
  const ofOneOwner = intake.settings.service || (!metricFirst && most(names, startsAsMetric))
  const paired = metricFirst || most(names, (name) => endsAsMetric(name) || inGrid(name))
  const ofOwner = (name: string): SeriesName => ({ resource: ownerOfFile(intake), name, labels: '' })
  return (name) => {
    const selector = selectorIn(name, intake)
    if (selector || ofOneOwner) return selector ?? ofOwner(name)
    if (paired) {
      const [left, right] = splitOf(name)?.split ?? []
      return left && right ? (metricFirst ? seriesOf(right, left) : seriesOf(left, right)) : ofOwner(name)
    }
    // Grafana names each column after a series' legend, and the file after the panel.
    const metric = stemOf(intake.path) || 'value'
    intake.warnings.add(
      `each series was taken for a service, and the metric "${metric}" from the file's name ("service" under input.files reads them as metrics)`,
    )
    return seriesOf(name, metric, names.some(deploymentOf))
  }
}
