import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { parse, parseAllDocuments } from 'yaml'
import { RESOURCES } from '../../connectors/kubernetes/resources.js'
import { Config } from '../../schemas/config/config.js'
import { CHART, hasPrograms } from './programs.js'

function render(...settings: string[]) {
  const args = ['template', 'faultline', CHART, '-n', 'faultline', ...settings.flatMap((each) => ['--set', each])]
  const yaml = execFileSync('helm', args, { encoding: 'utf8', stdio: 'pipe' })
  const objects = parseAllDocuments(yaml).map((document) => document.toJS())
  return (kind: string) => objects.filter((object) => object?.kind === kind)
}

type Rule = { apiGroups: string[]; resources: string[]; verbs: string[] }
const grantsOf = ({ rules }: { rules: Rule[] }) =>
  rules.flatMap(({ apiGroups, resources, verbs }) => resources.map((name) => `${verbs} ${name}.${apiGroups}`)).sort()
const needed = (resources: typeof RESOURCES) =>
  resources.map(({ plural, group }) => `list,watch ${plural}.${group}`).sort()

describe.skipIf(!hasPrograms('helm'))('the Helm chart', () => {
  test('grants exactly what the watch reads, and only to its role', () => {
    const all = render()
    expect(all('ClusterRole').map(grantsOf)).toEqual([needed(RESOURCES)])
    const withToken = all('Deployment').filter(({ spec }) => spec.template.spec.automountServiceAccountToken)
    expect(withToken.map(({ metadata }) => metadata.name)).toEqual(['faultline-kubernetes'])
    expect(all('Deployment')).toHaveLength(6)
    expect(all('Secret')).toEqual([])
    expect(Config.parse(parse(all('ConfigMap')[0].data['config.yaml'])).kafka.brokers).toEqual(['kafka:9092'])
  })

  test('grants less for chosen namespaces, and nothing without the role', () => {
    const some = render('config.kubernetes.namespaces={shop,pay}')
    expect(some('ClusterRole').map(grantsOf)).toEqual([needed(RESOURCES.filter(({ isNamespaced }) => !isNamespaced))])
    expect(some('Role').map(({ metadata }) => metadata.namespace)).toEqual(['shop', 'pay'])
    expect(grantsOf(some('Role')[0])).toEqual(needed(RESOURCES.filter(({ isNamespaced }) => isNamespaced)))
    expect(render('roles.kubernetes.replicas=0')('ClusterRole')).toEqual([])
  })

  test("its ServiceMonitor selects a Service over every role's pods", () => {
    const all = render('serviceMonitor.enabled=true')
    const { matchLabels } = all('ServiceMonitor')[0].spec.selector
    const service = all('Service').find(({ metadata }) => metadata.name === 'faultline-metrics')
    expect(service.metadata.labels).toMatchObject(matchLabels)
    for (const { spec } of all('Deployment')) expect(spec.template.metadata.labels).toMatchObject(service.spec.selector)
  })

  test.each([
    'rolez.worker.replicas=2',
    'roles.kubernetes.replicas=2',
    'config.store.location=postgres://me:hunter2@db/faultline',
    'config.kafka.sasl.password=hunter2',
    'secrets.token.name=',
  ])('refuses %s', (setting) => {
    expect(() => render(setting)).toThrow(/don't meet the specifications of the schema/)
  })

  test.each(['collector', 'kube-prometheus'])('the %s values send to its Service', (name) => {
    const { metadata, spec } = render()('Service')[0]
    const text = readFileSync(`deploy/kubernetes/${name}-values.yaml`, 'utf8')
    const hosts = new Set(JSON.stringify(parse(text)).match(/(?<=http:\/\/)[^/"]+/g))
    expect([...hosts]).toEqual([`${metadata.name}.${metadata.namespace}.svc:${spec.ports[0].port}`])
  })
})
