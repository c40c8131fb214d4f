import { defineConfig } from 'vitest/config'

/** `npm run test:quick` leaves out the tests that start a server or run the built command. */
const SLOW = ['**/postgres.test.ts', '**/command{,s}.test.ts', 'test/{cli,examples}/**', 'test/release/stores.test.ts']

export default defineConfig(({ mode }) => ({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/cluster/**', ...(mode === 'quick' ? SLOW : [])],
          testTimeout: 60_000,
          maxWorkers: '100%',
          isolate: false,
          setupFiles: 'test/restore-globals.ts',
        },
      },
      {
        test: {
          name: 'cluster',
          include: [mode === 'record' ? 'test/cluster/record-histories.ts' : 'test/cluster/**/*.test.ts'],
          exclude: ['test/cluster/faults/**'],
          globalSetup: 'test/cluster/start-services.ts',
          // After the unit tests. They share one broker, and each starts processes of its own and mostly waits for them.
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
      {
        test: {
          name: 'faults',
          // Last and alone, with servers of its own to kill.
          include: ['test/cluster/faults/*.test.ts'],
          sequence: { groupOrder: 2 },
          testTimeout: 900_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
}))
