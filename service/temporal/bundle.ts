import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker'

// Tests import this file as source, one folder nearer to the package's root than its compiled copy.
const DIST = new URL(import.meta.url.endsWith('.ts') ? '../../dist/' : '../../', import.meta.url)

export const WORKFLOW_BUNDLE_PATH = fileURLToPath(new URL('workflow-bundle.js', DIST))

/** Done once, by the build: a worker that bundles for itself takes seconds longer to start. */
export async function buildWorkflowBundle(): Promise<void> {
  const workflowsPath = fileURLToPath(new URL('workflows/temporal.js', DIST))
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') })
  writeFileSync(WORKFLOW_BUNDLE_PATH, code)
}
