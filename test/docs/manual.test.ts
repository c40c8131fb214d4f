import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { Config } from '../../schemas/config/config.js'

const PAGES = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))]

const read = (path: string) => readFileSync(path, 'utf8')
const found = (path: string, pattern: RegExp) => [...read(path).matchAll(pattern)].map(([, text = '']) => text)
const anchorsOf = (path: string) =>
  found(path, /^#+ (.*)$/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test.each(PAGES)('the links of %s lead somewhere', (page) => {
  const broken = found(page, /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
    const [file, anchor] = link.split('#')
    const target = file ? join(dirname(page), file) : page
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor))
  })
  expect(broken).toEqual([])
})

test("the manual's examples of configuration are valid", () => {
  const examples = PAGES.flatMap((page) => found(page, /^```yaml\n(.*?)^```/gms))
    .map((text) => parse(text))
    .filter((example) => Object.keys(example).some((key) => key in Config.shape))
  expect(examples.length).toBeGreaterThan(5)
  for (const example of examples) {
    // The manual gives this one in a variable.
    if (example.kafka?.sasl) example.kafka.sasl.password = 'secret'
    expect(Config.safeParse(example).error?.issues).toBeUndefined()
  }
})
