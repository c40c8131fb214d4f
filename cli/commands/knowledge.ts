import { type Command, Option } from 'commander'
import type { KnowledgeFlags } from '../knowledge/browse.js'

const browse = () => import('../knowledge/browse.js')
const transfer = () => import('../knowledge/transfer.js')

export function register(program: Command): void {
  const knowledge = program.command('knowledge').description('what has been learned from confirmed incidents')
  const command = (usage: string, description: string): Command =>
    knowledge
      .command(usage)
      .description(description)
      .option('--store <file>', 'the store that holds the experience (default: that of "run")')
      .option('--config <file>', 'the configuration file')

  command('list', "list each expert's entries, newest first")
    .addOption(new Option('--about <subject>', 'only those of one expert').choices(['component', 'type', 'onset']))
    .option('--json', 'print each entry as one line of JSON')
    .action(async (flags: KnowledgeFlags) => (await browse()).list(flags))
  command('show <id>', 'show all that one incident taught; the start of its id is enough')
    .option('--json', 'print it as one line of JSON')
    .action(async (id: string, flags: KnowledgeFlags) => (await browse()).show(id, flags))
  command('forget <id...>', 'undo all that these incidents taught').action(
    async (ids: string[], flags: KnowledgeFlags) => (await browse()).forget(ids, flags),
  )
  command('export [file]', 'write all the experience as JSON, to a file or to stdout').action(
    async (path: string | undefined, flags: KnowledgeFlags) => (await transfer()).exportKnowledge(path, flags),
  )
  command('import <file>', 'validate an export, and add its experience').action(
    async (path: string, flags: KnowledgeFlags) => (await transfer()).importKnowledge(path, flags),
  )
}
