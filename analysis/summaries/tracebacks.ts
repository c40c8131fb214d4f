const FRAMES = [
  // Java, .NET and Node
  /^\s*at (?:[\w$/<>`]+\.\S.*[()]|.*:\d+:\d+\)?(?: \{)?\s*$|.*\((?:<anonymous>|native|index \d+)\))/,
  /^\s*(?:\.\.\. \d+ (?:more|common frames|lines matching)|--- End of (?:inner|stack))/,
  // Python
  /^\s*(?:Traceback \(most recent call last\)|File ".*", (?:line \d|in \w)|[~^]+\s*$|\[Previous line repeated)/,
  /^(?:During handling of the above exception|The above exception was the direct cause)/,
  // Go
  /^\s*(?:goroutine \d+ \[.*\]:|created by \S+\.\S+|\S+\.go:\d+(?: \+0x[\da-f]+)?\s*$|\[signal SIG)/,
  /^(?:panic|[\w./-]+\.[\w.()*[\]-]+)\((?:\.\.\.|[{}\s,?.]|0x[\da-f]+)*\)\s*$/,
]
const FRAME = new RegExp(FRAMES.map(({ source }) => source).join('|'))
/** Python indents a frame's source by four spaces. .NET's console logger indents its messages by six. */
const SOURCE_LINE = /^(?: {4}|\t)\S/
const CAUSE = /^\s*(?:Caused by|Suppressed): |^\s*---> /
const THROWN =
  /^\s*(?:panic: |fatal error: |(?:[\w$]+\.)*(?:[\w$]*(?:Error|Exception)\b|(?<=\.)[A-Z]\w*)(?: ?[[(][\w ]*[\])])?(?::|$))/
const MAX_SCANNED_CHARS = 300

/** Whether the line is a frame of a stack trace, or the text that a runtime puts between frames. */
export function isFrame(line: string): boolean {
  const head = line.slice(0, MAX_SCANNED_CHARS)
  return FRAME.test(head) || (SOURCE_LINE.test(head) && !THROWN.test(head) && !CAUSE.test(head))
}

/** Whether the line names the exception behind the one before it. */
export const isCause = (line: string): boolean => CAUSE.test(line)

/** The lines of a record, without blank ones and the frames of its stack traces. */
export function linesBesideFrames(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() && !isFrame(line))
}

/** The line that says what was thrown: Python's last, or Java's last cause. */
export function exceptionLine(lines: readonly string[]): string | undefined {
  return lines.findLast((line) => isCause(line) || THROWN.test(line.slice(0, MAX_SCANNED_CHARS)))
}
