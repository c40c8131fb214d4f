import type { Config } from '../../schemas/config/config.js'
import { type EnvironmentStatus, type Status, usualLagMs } from '../status.js'
import { count, moment, span } from './format.js'
import { framed } from './frame.js'
import { type Html, html } from './html.js'
import { badge, bar, fact, type Tone } from './parts.js'

const TONES: Record<EnvironmentStatus['state'], Tone> = { watching: 'good', 'warming-up': 'warn', behind: 'bad' }

/** Whether a fault would be noticed now, and if not, why. */
export function outlook({ waitingFor, environments, windowMs }: Status): { tone: Tone; text: string } {
  const named = (wanted: EnvironmentStatus['state']): string =>
    environments.flatMap(({ environment, state }) => (state === wanted ? [environment] : [])).join(', ')
  if (waitingFor.length)
    return { tone: 'bad', text: `Faultline is not ready: it is waiting for ${waitingFor.join(', ')}.` }
  if (!environments.length) {
    return {
      tone: 'warn',
      text: `No telemetry has been analysed yet. It shows here once its first window of ${span(windowMs)} has closed.`,
    }
  }
  if (named('behind')) {
    return {
      tone: 'bad',
      text: `Nothing recent from ${named('behind')}: its telemetry has stopped or is old, or Faultline is behind.`,
    }
  }
  if (named('warming-up')) {
    return {
      tone: 'warn',
      text: `Baselines are warming up in ${named('warming-up')}, so only plain harm to users opens an incident there yet.`,
    }
  }
  return { tone: 'good', text: `Watching ${named('watching')}.` }
}

export function deliveryNotices({ undelivered }: Status): Html[] {
  return undelivered.map(
    ({ sink, retrying, failed }) =>
      html`<p class="notice bad">Notifications that have not reached <code>${sink}</code> in the last two days: ${count(failed)} given up, ${count(retrying)} still being tried. The enricher's log says why.</p>`,
  )
}

function environmentCard(status: EnvironmentStatus): Html {
  const { environment, state, services, perMinute, baseline, lagMs, lateRecords, droppedRecords } = status
  const when = state === 'behind' ? 'when last seen' : 'lately'
  const signal = (label: string, rate: number, what: string): Html =>
    fact(
      label,
      rate ? count(rate) : 'None',
      html`<small>${rate ? `${what} a minute ${when}` : `arrived ${when}`}</small>`,
    )
  const baselineState =
    baseline.windows < baseline.needed ? 'Warming up' : baseline.windows < baseline.full ? 'Growing' : 'Full'
  return html`<article class="card stack">
    <h2 class="row">${environment} ${badge(TONES[state], state.replace('-', ' '))}</h2>
    ${state === 'behind' && html`<p class="notice warn">These figures are old: they are from ${moment(status.latestWindowEnd)}.</p>`}
    <dl class="facts wide ${state === 'behind' && 'old'}">
      ${signal('Traces', perMinute.spans, 'spans')}
      ${signal('Metrics', perMinute.metricPoints, 'points')}
      ${signal('Logs', perMinute.logLines, 'lines')}
      ${fact('Services', count(services), html`<small>reporting ${when}</small>`)}
      ${fact('Lag', span(lagMs), html`<small>since the last closed window</small>`)}
      ${fact('Baseline', baselineState, html`<small>${baseline.windows} of ${baseline.full} windows; detection needs ${baseline.needed}</small>${bar(baseline.windows / baseline.full)}`)}
    </dl>
    ${lateRecords > 0 && html`<p class="notice warn">Records left out for coming late: ${count(lateRecords)}. Check the senders' clocks, or raise <code>kafka.lateness</code>.</p>`}
    ${droppedRecords > 0 && html`<p class="notice warn">Records left out at a limit: ${count(droppedRecords)}. See <code>limits</code> in the configuration.</p>`}
  </article>`
}

export function statusPage(status: Status, config: Config, warnings: string[]): string {
  const { kafka } = config
  const { tone, text } = outlook(status)
  const codes = (names: string[]): Html[] => names.map((name, index) => html`${index > 0 && ', '}<code>${name}</code>`)
  return framed(
    { tab: 'Status', title: 'Status' },
    html`<div class="stack" id="status" data-live>
      <h1>Status</h1>
      <p class="notice ${tone}">${text}</p>
      ${deliveryNotices(status)}
      ${warnings.map((warning) => html`<p class="notice warn">${warning}</p>`)}
      ${status.environments.map(environmentCard)}
    </div>
    <section>
      <h2>Sending telemetry</h2>
      <div class="card stack">
        <p>Post OTLP to ${codes(['/v1/traces', '/v1/metrics', '/v1/logs'])} at this address, send it over gRPC (port 4317 by default), or write it to the Kafka topics ${codes(Object.values(kafka.topics))}.</p>
        <p class="muted">A window lasts ${span(status.windowMs)} and waits ${span(kafka.lateness)} for stragglers. A lag of up to ${span(usualLagMs(status.windowMs, config))} is normal.</p>
      </div>
    </section>`,
  )
}
