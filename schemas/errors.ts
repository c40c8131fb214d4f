import type { z } from 'zod'

/** A mistake in the arguments, configuration or input. The command prints its message alone and exits 2. */
export class InputError extends Error {
  override readonly name = 'InputError'
}

/** A failure outside Faultline that the message explains, such as an unreachable broker. Exit 1, with no stack trace. */
export class EnvironmentError extends Error {
  override readonly name = 'EnvironmentError'
}

export function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

export function firstIssue({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join('.'), issue?.message].filter(Boolean).join(': ')
}

export function unreadable(path: string, error: unknown): InputError {
  const causes: Record<string, string> = { ENOENT: 'no such file or folder', EACCES: 'permission denied' }
  return new InputError(
    `cannot read ${path}: ${causes[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)}`,
  )
}
