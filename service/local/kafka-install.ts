import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { findOnPath, installOnce, NotInstalledError, runProgram } from '../../io/install.js'
import { messageOf } from '../../schemas/errors.js'

const KAFKA_VERSION = '4.1.1'
const OLDEST_JAVA = 17
const COPY_JARS = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies'
const HOW_TO_INSTALL =
  `Install Java ${OLDEST_JAVA} or later and Maven (apt install default-jre-headless maven, or brew install maven), ` +
  'or put the bin folder of Apache Kafka 4 on PATH, or set kafka.brokers to a cluster of your own'

// A small heap, one collector thread and the quick compiler alone start sooner, and suit one user's load.
export const JVM_HEAP = ['-Xms64m', '-Xmx512m']
export const JVM_TUNING = ['-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData']

const coordinates = (group: string, artifact: string, version: string): string =>
  `<groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>`

const POM = `<project>
  <modelVersion>4.0.0</modelVersion>${coordinates('faultline', 'local-kafka', '1')}
  <dependencies>
    <dependency>${coordinates('org.apache.kafka', 'kafka_2.13', KAFKA_VERSION)}</dependency>
    <dependency>${coordinates('org.slf4j', 'slf4j-simple', '1.7.36')}</dependency>
  </dependencies>
</project>`

export interface KafkaCommands {
  storage: string[]
  server: string[]
}

async function findJava(): Promise<string> {
  const java = findOnPath('java') ?? (process.env.JAVA_HOME && join(process.env.JAVA_HOME, 'bin', 'java'))
  if (!java) throw new Error('there is no java on PATH')
  const major = Number(/version "(\d+)/.exec(await runProgram([java, '-version']))?.[1])
  if (major < OLDEST_JAVA) throw new Error(`${java} is too old`)
  return java
}

async function fetchJars(scratch: string): Promise<string> {
  const maven = findOnPath('mvn')
  if (!maven) throw new Error('there is no mvn on PATH')
  await writeFile(join(scratch, 'pom.xml'), POM)
  await runProgram([maven, '--batch-mode', '--quiet', COPY_JARS, '-DoutputDirectory=jars'], scratch)
  return join(scratch, 'jars')
}

/** Kafka's own scripts if they are on PATH, else its jars, which Maven fetches once. */
export async function installKafka(): Promise<KafkaCommands> {
  const storage = findOnPath('kafka-storage.sh', 'kafka-storage')
  const server = findOnPath('kafka-server-start.sh', 'kafka-server-start')
  if (storage && server) return { storage: [storage], server: [server] }
  try {
    const java = await findJava()
    const jars = await installOnce(`kafka-${KAFKA_VERSION}`, fetchJars)
    const jvm = [java, ...JVM_HEAP, ...JVM_TUNING, '-cp', join(jars, '*')]
    return { storage: [...jvm, 'kafka.tools.StorageTool'], server: [...jvm, 'kafka.Kafka'] }
  } catch (error) {
    throw new NotInstalledError(`cannot install a local Kafka: ${messageOf(error)}\n${HOW_TO_INSTALL}.`)
  }
}
