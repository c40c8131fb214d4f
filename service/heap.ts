import { setFlagsFromString } from 'node:v8'

/** How far V8 lets a heap grow past what was live before it collects again, in percent. */
export const HEAP_GROWTH = { small: 200, large: 60, recording: 30 }
const LARGE_BYTES = 600 * 2 ** 20
const CHECK_MS = 2000

const setHeapGrowth = (percent: number): void => setFlagsFromString(`--heap-growing-percent=${percent}`)

/** For a command that reads a recording. Its peak then follows what is live, and not how long it has run. */
export const limitHeapGrowth = (): void => setHeapGrowth(HEAP_GROWTH.recording)

/**
 * By itself V8 collects a small heap in full after every few megabytes fetched, which takes a sixth of the CPU, and lets
 * a large one grow to four times what is live. The setting holds for every thread. Gives what stops the checks.
 */
export function steerHeapGrowth(): () => void {
  // Four helper threads that share each small collection wait for each other, and that takes more CPU than it does.
  setFlagsFromString('--no-parallel-scavenge')
  // Rows that outlive one small collection are garbage soon after, and V8 would make all later ones in the old generation.
  setFlagsFromString('--no-allocation-site-pretenuring')
  let percent = 0
  function check(): void {
    const wanted = process.memoryUsage.rss() < LARGE_BYTES ? HEAP_GROWTH.small : HEAP_GROWTH.large
    if (wanted !== percent) setHeapGrowth(wanted)
    percent = wanted
  }
  check()
  const timer = setInterval(check, CHECK_MS).unref()
  return () => clearInterval(timer)
}
