import { expect, it } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { partitionsOf } from '../../streams/pipeline/stage.js'
import { Watermark } from '../../streams/summarizer/watermark.js'

/** Two sources, with all times in seconds. */
function watermark() {
  const sources = partitionsOf('raw', 2)
  const subject = new Watermark({ sources, windowMs: 60_000, latenessMs: 15_000, idleTimeoutMs: 10_000 })
  return (partition: number, { clock = 0, reachedAt = 0, promised = 0, idleAt = 0, readThrough = 0 }) =>
    subject.observe({
      source: { topic: 'raw', partition, epochMs: 1, offset: 0 },
      clockMs: clock * 1000,
      reachedAtMs: reachedAt * 1000,
      readThroughMs: readThrough * 1000,
      promisedMs: promised * 1000,
      idleAtMs: idleAt ? idleAt * 1000 : null,
    }) / 1000
}

it('trails the slowest active source by the lateness, and never falls', () => {
  const mark = watermark()
  mark(0, { clock: 485, reachedAt: 485 })
  expect(mark(0, { clock: 500, reachedAt: 500 })).toBe(0)
  expect(mark(1, { clock: 400, reachedAt: 500 })).toBe(385)
  expect(mark(1, { clock: 100, reachedAt: 501 })).toBe(385)
})

it('waits only so long for a source whose clock is slow, but for all of a backlog', () => {
  const mark = watermark()
  for (const at of [1202, 1250, 1262]) mark(0, { clock: at, reachedAt: at, readThrough: at })
  expect(mark(1, { clock: 640, reachedAt: 640, readThrough: 640 })).toBe(0)
  expect(mark(1, { clock: 646, reachedAt: 1246, readThrough: 1246 })).toBe(631)
  expect(mark(1, { clock: 647, reachedAt: 1247, readThrough: 1247 })).toBe(1200)
})

it('waits for all of a long burst of old data in which one source is ahead', () => {
  const mark = watermark()
  for (const at of [9000, 9100]) mark(0, { clock: at - 5000, reachedAt: at, readThrough: at })
  expect(mark(1, { clock: 500, reachedAt: 9100, readThrough: 9100 })).toBe(485)
})

it("has spans on time by default that tail sampling held, and an exporter's batch", () => {
  expect(Config.parse({}).kafka.lateness).toBeGreaterThan(30_000 + 5000)
})

it('waits for the rest of a burst of old data, even when every source has raced to its end', () => {
  const mark = watermark()
  mark(0, { clock: 500, reachedAt: 9000 })
  expect(mark(1, { clock: 500, reachedAt: 9001 })).toBe(0)
})

it("takes a sender's word without waiting", () => {
  const mark = watermark()
  mark(0, { clock: 500, reachedAt: 9000, promised: 500 })
  expect(mark(1, { clock: 500, reachedAt: 9000, promised: 500 })).toBe(485)
})

it('is not held up by a source that never has data', () => {
  const mark = watermark()
  mark(0, { clock: 605, reachedAt: 605 })
  mark(0, { clock: 620, reachedAt: 620 })
  expect(mark(1, { idleAt: 621 })).toBe(605)
})

it('closes nothing while there has been no data', () => {
  const mark = watermark()
  mark(0, { idleAt: 9000 })
  expect(mark(1, { idleAt: 9000 })).toBe(0)
})

it('does not let the first source to wake make the other late', () => {
  const mark = watermark()
  mark(1, { idleAt: 9000 })
  mark(0, { clock: 500, reachedAt: 9001, promised: 500 })
  expect(mark(1, { idleAt: 9010 })).toBe(0)
  expect(mark(1, { idleAt: 9011 })).toBe(485)
})

it('closes the last window of old data, and none after it', () => {
  const mark = watermark()
  mark(0, { clock: 500, reachedAt: 9000, idleAt: 9010 })
  expect(mark(1, { idleAt: 9010 })).toBe(540)
  mark(0, { clock: 500, reachedAt: 9000, idleAt: 99_000 })
  expect(mark(1, { idleAt: 99_000 })).toBe(540)
})

it('keeps the present window open when everything falls silent', () => {
  const mark = watermark()
  mark(0, { clock: 605, reachedAt: 605, idleAt: 630 })
  expect(mark(1, { idleAt: 630 })).toBe(615)
})
