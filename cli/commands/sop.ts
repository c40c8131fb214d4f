import { type Command, Option } from 'commander'
import { Family } from '../../schemas/diagnosis.js'
import type { FileFlags } from '../sops/files.js'
import type { StoreFlags } from '../sops/store.js'

const browse = () => import('../sops/browse.js')
const edit = () => import('../sops/edit.js')

export function register(program: Command): void {
  const sop = program.command('sop').description('the procedures that investigations follow, and your own runbooks')
  const command = (usage: string, description: string): Command =>
    sop
      .command(usage)
      .description(description)
      .option('--store <file>', 'the store that holds your SOPs (default: that of "run")')
      .option('--config <file>', 'the configuration file')
  const report = (usage: string, description: string): Command =>
    command(usage, description).option('--json', 'print JSON')
  const takingFiles = (taker: Command): Command =>
    taker
      .addOption(new Option('--family <family>', 'the kind of failure that they are for').choices(Family.options))
      .option(
        '--component <name>',
        'a service or node that they are for; * stands for any text; may be repeated',
        (name, names: string[] = []) => [...names, name],
      )

  report('list', 'list the SOPs from general to specific, and the drafts').action(async (flags: StoreFlags) =>
    (await browse()).list(flags),
  )
  report('show <name>', 'print an SOP as YAML that "add" takes; NAME@2 is an earlier version').action(
    async (name: string, flags: StoreFlags) => (await browse()).show(name, flags),
  )
  takingFiles(command('add <file...>', 'validate and add SOPs in YAML, or runbooks in Markdown')).action(
    async (paths: string[], flags: FileFlags & StoreFlags) => (await edit()).add(paths, flags),
  )
  command('remove <name>', 'stop using an added SOP').action(async (name: string, flags: StoreFlags) =>
    (await edit()).remove(name, flags),
  )
  takingFiles(report('check [file...]', 'report what no SOP or tool covers, as if these files were added')).action(
    async (paths: string[], flags: FileFlags & StoreFlags) => (await browse()).check(paths, flags),
  )
  report('draft [telemetry...]', 'draft SOPs from the call graph and from confirmed incidents').action(
    async (paths: string[], flags: StoreFlags) => (await edit()).draft(paths, flags),
  )
  command('approve <name>', 'put a draft to use').action(async (name: string, flags: StoreFlags) =>
    (await edit()).decide(name, 'active', flags),
  )
  command('reject <name>', 'turn a draft down for good').action(async (name: string, flags: StoreFlags) =>
    (await edit()).decide(name, 'rejected', flags),
  )
  report('rules', 'show the rule set, and how often each rule led to a right answer').action(
    async (flags: StoreFlags) => (await browse()).rules(flags),
  )
}
