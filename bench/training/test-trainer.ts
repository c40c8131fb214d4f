// Runs the trainer's own tests, which need PyTorch and so are no part of `npm test`.
import { spawnSync } from 'node:child_process'
import { trainerFile, trainerPython } from '../../training/python-environment.js'

const { status } = spawnSync(await trainerPython(), ['-B', '-m', 'unittest'], {
  cwd: trainerFile(''),
  stdio: 'inherit',
})
process.exitCode = status ?? 1
