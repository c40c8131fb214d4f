import { entry } from '../../analysis/collections.js'
import { keyOf } from '../../analysis/summaries/merge.js'
import { NO_DETAIL, type SpanSite } from '../../schemas/telemetry.js'
import { operationTemplate } from './templates.js'
import { isFromLog } from './timed-spans.js'

/** What the rows of a site's spans are called. */
export interface Naming {
  name: string
  queue: string
  /** Each is the same for the sites whose spans share rows: as an operation, and as a call. */
  operationKey: string
  callKey: string
}

const namings = new WeakMap<SpanSite, Naming>()

function newNaming(site: SpanSite): Naming {
  const [name, queue] = [operationTemplate(site.operation), operationTemplate(site.detail?.queue ?? '')]
  const { address, system } = site.detail ?? NO_DETAIL
  const operationKey = keyOf(name, site.kind, queue, isFromLog(site))
  return { name, queue, operationKey, callKey: keyOf(site.peer, address, system, system && name, isFromLog(site)) }
}

export const namingOf = (site: SpanSite): Naming => entry(namings, site, () => newNaming(site))
