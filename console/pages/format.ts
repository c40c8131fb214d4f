import { DateTime, Duration } from 'luxon'
import { type Html, html } from './html.js'

const utc = (time: string | number): DateTime => DateTime.fromJSDate(new Date(time), { zone: 'utc' }).setLocale('en')

export const percentage = new Intl.NumberFormat('en', { style: 'percent' }).format
export const count = new Intl.NumberFormat('en').format

export const timeOfDay = (time: string | number): string => utc(time).toFormat('HH:mm:ss')

export const dateAndTime = (time: string | number): string => `${utc(time).toFormat('d MMM yyyy, HH:mm:ss')} UTC`

export function moment(time: string | number): Html {
  return html`<time datetime="${utc(time).toISO()}">${dateAndTime(time)}</time>`
}

/** The page's script fills this in, so that it keeps counting between updates. */
export function ago(time: string | number): Html {
  return html`<time class="ago" datetime="${utc(time).toISO()}"></time>`
}

/** Its two largest units: "2 min 5 s". */
export function span(ms: number): string {
  const { days, hours, minutes, seconds } = Duration.fromMillis(ms).shiftTo('days', 'hours', 'minutes', 'seconds')
  const parts = [`${days} d`, `${hours} h`, `${minutes} min`, `${Math.floor(seconds)} s`]
  const first = parts.findIndex((part) => Number.parseInt(part, 10) > 0)
  const shown = first < 0 ? ['0 s'] : parts.slice(first, first + 2)
  return shown.filter((part, index) => index === 0 || !part.startsWith('0')).join(' ')
}

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)
