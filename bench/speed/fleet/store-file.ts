import Database from 'libsql'
import { sumOf } from '../../../analysis/collections.js'
import { withoutSections } from '../../../store/window-packing.js'
import { WHOLE_WINDOWS_MS } from '../../../streams/sentinel/sentinel.js'
import { MINUTE_MS } from './telemetry.js'

/** The service's store, seen from outside. */
export class StoreFile {
  private readonly database: Database.Database

  constructor(location: string) {
    this.database = new Database(location, { timeout: 60_000 })
  }

  get latestEndMs(): number {
    return this.ask('select max(end_ms) from windows')
  }

  /** The pages in use, less the tables of the latest windows, which are removed as new ones come. */
  get lastingBytes(): number {
    const latest = this.database.prepare('select bytes from windows where end_ms > ?').raw()
    const passing = sumOf(latest.all(this.latestEndMs - WHOLE_WINDOWS_MS) as [ArrayBuffer][], ([stored]) => {
      const bytes = Buffer.from(stored)
      return bytes.length - withoutSections(bytes).length
    })
    return (this.ask('pragma page_count') - this.ask('pragma freelist_count')) * this.ask('pragma page_size') - passing
  }

  /** Gives the readings `windows` more of history, by repeating before them all their windows but the first. */
  repeatReadings(windows: number): void {
    const firstMs = this.ask('select min(end_ms) from series_windows')
    const lap = (this.latestEndMs - firstMs) / MINUTE_MS
    for (let back = 1; back <= windows; back++) {
      const [endMs, likeMs] = [firstMs - back * MINUTE_MS, firstMs + (1 + (back % lap)) * MINUTE_MS]
      this.database.exec(`
        insert into series_windows (environment, start_ms, end_ms)
          select environment, ${endMs - MINUTE_MS}, ${endMs} from series_windows where end_ms = ${likeMs};
        insert into series_chunks (environment, kind, block, end_ms, format, bytes)
          select environment, kind, block, ${endMs}, format, bytes from series_chunks
          where environment = 'production' and kind = 'readings' and end_ms = ${likeMs}`)
    }
    this.database.exec(`update series_signals set from_ms = ${firstMs - windows * MINUTE_MS}`)
  }

  close(): void {
    this.database.close()
  }

  private ask(query: string): number {
    return (this.database.prepare(query).raw().get() as number[])[0] ?? 0
  }
}
