import type { Dialect, KyselyConfig, UnknownRow } from 'kysely'

/** A noncharacter, which Unicode sets aside for a program's own use. */
const ESCAPE = '\ufdd0'

const escaped = (value: unknown): unknown =>
  typeof value === 'string' ? value.replaceAll(ESCAPE, `${ESCAPE}1`).replaceAll('\0', `${ESCAPE}0`) : value

function restore(row: UnknownRow): void {
  for (const [column, value] of Object.entries(row)) {
    if (typeof value === 'string') row[column] = value.replaceAll(`${ESCAPE}0`, '\0').replaceAll(`${ESCAPE}1`, ESCAPE)
  }
}

/** PostgreSQL refuses a NUL in text, and SQLite cuts the text there. Telemetry can hold one anywhere. */
export function withNulEscapes(dialect: Dialect): KyselyConfig {
  // In the compiler, because a plugin would see a subquery's values twice.
  const compiler = dialect.createQueryCompiler()
  dialect.createQueryCompiler = () => ({
    compileQuery(node, queryId) {
      const query = compiler.compileQuery(node, queryId)
      return { ...query, parameters: query.parameters.map(escaped) }
    },
  })
  return {
    dialect,
    plugins: [
      {
        transformQuery: ({ node }) => node,
        async transformResult({ result }) {
          result.rows.forEach(restore)
          return result
        },
      },
    ],
  }
}
