/** The wait that HTTP's Retry-After header asks for, as seconds or as a date. Undefined if it asks for none. */
export function retryAfterMs(headers: Headers | undefined, nowMs: number): number | undefined {
  const said = headers?.get('retry-after') ?? ''
  const ms = Number.isNaN(Number(said)) ? Date.parse(said) - nowMs : Number(said) * 1000
  return ms > 0 ? ms : undefined
}
