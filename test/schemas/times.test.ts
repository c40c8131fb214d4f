import { expect, test } from 'vitest'
import { Config } from '../../schemas/config/config.js'

const mute = (until: string) => Config.safeParse({ sentinel: { mutes: [{ component: 'cart', until }] } })

test.each([
  '2025-03-13T14:00:00Z',
  '2025-03-13 14:00:00Z',
  '2025-03-13T14:00:00+0000',
  '2025-03-13 15:00 +01:00',
  '2025-03-13 14:00:00 UTC',
])('a mute may end at %s', (until) =>
  expect(mute(until).data?.sentinel.mutes[0]?.until).toBe(Date.UTC(2025, 2, 13, 14)),
)

test.each(['2025-03-13 14:00:00', '2025-02-30T14:00:00Z', '14:00:00Z'])('a mute may not end at %s', (until) => {
  expect(mute(until).error?.issues[0]?.message).toContain('a time with its zone')
})
