import type { Tool } from '../activities/tools/tool.js'
import { createToolbox, TOOLS } from '../activities/tools/toolbox.js'
import type { Scope } from '../schemas/case-file.js'
import { InputError } from '../schemas/errors.js'
import { chooseScope, type ScopeArguments, type Served } from './scope.js'

/** About 3,500 tokens. */
const RESULT_CHARACTERS = 12_000

export type CallTool = (
  name: string,
  args: ScopeArguments & { id?: string },
) => Promise<{ text: string; isError: boolean }>

export const hasRange = ({ parameters }: Tool): boolean => 'to' in parameters.shape

/** Answers calls that choose their own scope. Its arguments and results can be copied between threads. */
export function toolCaller(served: Served): CallTool {
  const toolbox = createToolbox(served)
  return async (name, args) => {
    const { incident: _, environment: __, to: ___, ...own } = args
    const always: Scope = { environment: '', fromMs: 0, toMs: Number.MAX_SAFE_INTEGER, incidentId: args.id }
    try {
      const scope = TOOLS.some((tool) => tool.name === name && hasRange(tool))
        ? await chooseScope(served, args)
        : always
      const { text, error } = await toolbox.call(scope, name, own, RESULT_CHARACTERS)
      return { text, isError: error !== undefined }
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      return { text: `Error: ${error.message}`, isError: true }
    }
  }
}
