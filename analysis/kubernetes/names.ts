/** What is left of a name, a variable or a part of a path once its spelling and "service" are set aside. */
export function stemOf(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .replace(/(service|svc)$/, '')
    .replace(/s$/, '')
}

/** Whether one name is the other with a slip of the keyboard, or with something added at either end. */
export function isNearly(a: string, b: string): boolean {
  const [short, long] = a.length <= b.length ? [a, b] : [b, a]
  if (a === b || short.length < 4) return false
  if (long.startsWith(short) || long.endsWith(short)) return true
  let start = 0
  while (a[start] === b[start]) start++
  let end = 0
  while (end < short.length - start && a.at(-1 - end) === b.at(-1 - end)) end++
  return long.length - start - end <= 2
}
