import type { Observation, Signal } from '../../schemas/series.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Catalogue } from '../catalogue/catalogue.js'
import { Directory } from '../entities/directory.js'
import { Increments, type MetricValue } from '../summaries/increments.js'
import { addContext } from './context.js'
import { addLogs } from './logs.js'
import { MetricReader } from './metrics.js'
import { Sheet } from './sheet.js'
import { addTraces } from './traces.js'

/** Signals that have gone are forgotten once they outnumber the present ones by this many. */
const SPARE_SIGNALS = 1000

/** Turns the windows of one environment into readings. Give it each window once, in order. */
export class Observer {
  private readonly increments: Increments
  private readonly metrics: MetricReader
  private readonly signals = new Map<string, Signal>()

  constructor(
    private readonly catalogue: Catalogue,
    readonly directory = new Directory(),
  ) {
    this.increments = new Increments((name) => catalogue.isCounter(name))
    this.metrics = new MetricReader(catalogue)
  }

  observe(window: WindowSummary): Observation[] {
    this.directory.learn(window)
    const sheet = new Sheet(window, this.directory, this.signals)
    // Calls go first, because they make known the services that a metric's labels may name.
    addTraces(sheet)
    this.metrics.read(sheet, this.metricsOf(window))
    addLogs(sheet)
    addContext(sheet)
    if (this.signals.size > 2 * sheet.observations.length + SPARE_SIGNALS) this.signals.clear()
    return sheet.observations
  }

  /** After a restart: takes the counters and limits from a window that was observed before it. */
  resume(window: WindowSummary): void {
    this.metrics.read(new Sheet(window, new Directory(this.directory.state)), this.metricsOf(window))
  }

  private metricsOf(window: WindowSummary): MetricValue[] {
    return this.increments.next({
      ...window,
      metrics: window.metrics.filter(({ name }) => !this.catalogue.ignores(name)),
    })
  }
}
