import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { faultlineHome } from '../io/config.js'
import { InputError } from '../schemas/errors.js'
import type { Expert } from '../schemas/team.js'
import { type Adapter, RegistryFile } from '../schemas/training.js'
import { readVersioned, writeAtomically } from './files.js'

/** Every adapter that was trained, and which are in use. It is read afresh each time, as other processes change it. */
export class Registry {
  private readonly file: string

  constructor(readonly folder = join(faultlineHome(), 'adapters')) {
    this.file = join(folder, 'registry.json')
  }

  /** Oldest first. */
  all(): Adapter[] {
    return existsSync(this.file) ? readVersioned(this.file, RegistryFile).adapters : []
  }

  current(expert: Expert): Adapter | undefined {
    return this.all().findLast((adapter) => adapter.expert === expert && adapter.status === 'promoted')
  }

  folderOf({ name }: Pick<Adapter, 'name'>): string {
    return join(this.folder, name)
  }

  /** Names the adapter, and takes a copy of its files. */
  add(unnamed: Omit<Adapter, 'name'>, files: string): Adapter {
    const earlier = this.all()
    const number = earlier.filter(({ expert }) => expert === unnamed.expert).length + 1
    const adapter = { name: `${unnamed.expert}-${number}`, ...unnamed }
    cpSync(files, this.folderOf(adapter), { recursive: true })
    this.write([...earlier, adapter])
    return adapter
  }

  /** Withdraws the adapter in use, and gives it. The one promoted before it is in use again. */
  rollBack(expert: Expert): Adapter {
    const current = this.current(expert)
    if (!current) throw new InputError(`the ${expert} expert has no adapter in use, so there is nothing to roll back`)
    this.write(this.all().map((one) => (one.name === current.name ? { ...one, status: 'rolled back' } : one)))
    return current
  }

  private write(adapters: Adapter[]): void {
    writeAtomically(this.file, { format: 'faultline-adapters', schemaVersion: 1, adapters } satisfies RegistryFile)
  }
}
