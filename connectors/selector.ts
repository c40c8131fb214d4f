// Selectors as PromQL and LogQL write them. Both read JSON's strings.

export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

export const equals = (label: string, value: string): string => `${label}=${JSON.stringify(value)}`
export const matches = (label: string, regex: string): string => `${label}=~${JSON.stringify(regex)}`

export function selector(matchers: readonly string[], labels: Readonly<Record<string, string | string[]>>): string {
  const configured = Object.entries(labels).map(([label, value]) =>
    Array.isArray(value) ? matches(label, value.map(escapeRegex).join('|')) : equals(label, value),
  )
  return `{${[...matchers, ...configured].join(',')}}`
}
