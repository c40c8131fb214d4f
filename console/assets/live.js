// Keeps a page up to date: it fetches the page again, and swaps each part marked data-live that has changed. A part
// in which somebody is filling in a form or selecting text waits. Everything else works without this script.
const POLL_MS = 2000
const TIMEOUT_MS = 15000
const UNITS = [
  ['day', 86400],
  ['hour', 3600],
  ['minute', 60],
  ['second', 1],
]
const relative = new Intl.RelativeTimeFormat('en')
const liveParts = (page) => [...page.querySelectorAll('[data-live]')]
const shown = new Map(liveParts(document).map((part) => [part.id, part.innerHTML]))
const connection = document.getElementById('connection')
let etag = ''

// After a refused form, the address is the form's, which can be neither fetched nor reloaded.
const { path } = connection.dataset
if (path && path !== location.pathname) history.replaceState(null, '', new URL(path + location.hash, location.href))

// Autofocus may scroll while the page is still too short to show the problem.
document.querySelector('.field .problem')?.scrollIntoView({ block: 'center' })

function showTimes() {
  for (const time of document.querySelectorAll('time.ago')) {
    const seconds = (Date.parse(time.dateTime) - Date.now()) / 1000
    const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= 2 * length) ?? UNITS[3]
    time.textContent = relative.format(Math.trunc(seconds / length), unit)
    time.title = new Date(time.dateTime).toString()
  }
}

function isInUse(part) {
  const selection = getSelection()
  const isEdited = [...part.querySelectorAll('input')].some(
    (input) => input.value !== input.defaultValue || input.ariaInvalid,
  )
  return part.matches('.menu[open]') || isEdited || (!selection.isCollapsed && selection.containsNode(part, true))
}

function swap(part, fresh) {
  const focusable = () => [...part.querySelectorAll('a, button, summary, [tabindex]')]
  const identity = (element) => element.getAttribute('href') ?? (element.id || element.textContent)
  const focused = focusable().find((element) => element === document.activeElement)
  const opened = [...part.querySelectorAll('details[open]')].map((details) => details.id)
  const scrolled = [...part.querySelectorAll('.graph')].map((graph) => graph.scrollLeft)
  shown.set(part.id, fresh.innerHTML)
  part.replaceChildren(...fresh.childNodes)
  for (const details of part.querySelectorAll('details')) details.open = opened.includes(details.id)
  for (const [index, graph] of part.querySelectorAll('.graph').entries()) graph.scrollTo(scrolled[index] ?? 0, 0)
  if (focused)
    focusable()
      .find((element) => identity(element) === identity(focused))
      ?.focus({ preventScroll: true })
}

async function refresh() {
  const options = { headers: { 'if-none-match': etag }, signal: AbortSignal.timeout(TIMEOUT_MS) }
  const response = await fetch(location.origin + location.pathname + location.search, options)
  if (response.status === 304) return
  if (!response.ok) throw new Error(response.statusText)
  const page = new DOMParser().parseFromString(await response.text(), 'text/html')
  etag = response.headers.get('etag') ?? ''
  document.title = page.title
  for (const fresh of liveParts(page).filter((part) => shown.get(part.id) !== part.innerHTML)) {
    const part = document.getElementById(fresh.id)
    if (!part) continue
    if (isInUse(part)) etag = ''
    else swap(part, fresh)
  }
}

function showConnection(tone, text) {
  if (connection.textContent !== text) Object.assign(connection, { className: `badge ${tone}`, textContent: text })
}

document.addEventListener('keydown', ({ key }) => {
  const menu = key === 'Escape' && document.querySelector('.menu[open]')
  if (!menu) return
  menu.open = false
  menu.querySelector('summary').focus()
})

// Folded evidence belongs in print too.
addEventListener('beforeprint', () => {
  for (const details of document.querySelectorAll('details:not(.menu)')) details.open = true
})

if (shown.size > 0) showConnection('good', 'Live')
while (shown.size > 0) {
  showTimes()
  await new Promise((resolve) => setTimeout(resolve, POLL_MS))
  await refresh().then(
    () => showConnection('good', 'Live'),
    () => showConnection('bad', 'Offline'),
  )
}
