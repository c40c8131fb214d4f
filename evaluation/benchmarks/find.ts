import { findFolders } from '../folders.js'
import { aiops2025 } from './aiops2025/aiops2025.js'
import type { Benchmark } from './benchmark.js'
import { openRca } from './openrca/openrca.js'
import { rca100 } from './rca100/rca100.js'

export interface FoundBenchmark {
  benchmark: Benchmark
  folders: string[]
}

/** The public benchmarks under a folder, known by their layouts. */
export function findBenchmarks(root: string): FoundBenchmark[] {
  return [openRca, aiops2025, rca100]
    .map((benchmark) => ({ benchmark, folders: findFolders(root, benchmark.recognises) }))
    .filter(({ folders }) => folders.length > 0)
}
