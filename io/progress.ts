const REDRAW_MS = 100

export interface Progress {
  /** A function is called only if its text will be drawn. */
  show(text: string | (() => string)): void
  /** Call it before printing anything else. */
  clear(): void
}

/** One line on stderr that rewrites itself. It prints nothing unless stderr is a terminal. */
export function terminalProgress(stream: NodeJS.WriteStream = process.stderr): Progress {
  let drawnAt = Number.NEGATIVE_INFINITY
  const draw = (text: string): void => {
    if (stream.isTTY) stream.write(`\r\x1b[K${text.slice(0, (stream.columns || 80) - 1)}`)
  }
  return {
    show(text) {
      if (performance.now() - drawnAt < REDRAW_MS) return
      drawnAt = performance.now()
      draw(typeof text === 'string' ? text : text())
    },
    clear() {
      drawnAt = Number.NEGATIVE_INFINITY
      draw('')
    },
  }
}
