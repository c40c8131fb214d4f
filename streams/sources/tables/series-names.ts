const METRIC_WORD =
  /^(cpu|mem|memory|rss|heap|gc|disk|io|fs|net|network|rx|tx|sockets?|lat|latency|duration|response|p\d\d|errors?|err|success|availability|requests?|rps|qps|throughput|load|workload|restarts?|container|process|jvm|http|grpc|rpc)(?![a-z])/i

type Split = { service: string; metric: string }

function splitsOf(header: string): Split[] {
  return [...header.matchAll(/(?<=.)[_.:/ ]+(?=.)/g)].map(({ index, 0: separator }) => ({
    service: header.slice(0, index),
    metric: header.slice(index + separator.length),
  }))
}

/**
 * Splits headers of the form `<service>_<metric>`. Either half may hold underscores, so the split is the one that
 * makes the headers most like a grid of services by metrics, preferring a metric that begins with a familiar word.
 */
export function splitSeriesNames(headers: string[]): (Split | undefined)[] {
  const options = headers.map(splitsOf)
  const services = new Map<string, number>()
  const metrics = new Map<string, number>()
  for (const { service, metric } of options.flat()) {
    services.set(service, (services.get(service) ?? 0) + 1)
    metrics.set(metric, (metrics.get(metric) ?? 0) + 1)
  }
  const fit = ({ service, metric }: Split): number => (services.get(service) ?? 0) * (metrics.get(metric) ?? 0)
  return options.map((splits) => {
    const familiar = splits.filter(({ metric }) => METRIC_WORD.test(metric))
    return (familiar.length ? familiar : splits).sort((a, b) => fit(b) - fit(a))[0]
  })
}
