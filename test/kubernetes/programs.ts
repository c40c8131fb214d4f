import { findOnPath, NotInstalledError } from '../../io/install.js'
import { skipOrFail } from '../skipping.js'

export const CHART = 'deploy/helm/faultline'

export function hasPrograms(...names: string[]): boolean {
  const missing = names.filter((name) => !findOnPath(name))
  const packages = 'kubernetes-server, kubernetes-client, etcd and kubernetes-helm'
  if (missing.length)
    skipOrFail(new NotInstalledError(`no ${missing.join(', ')} on the PATH; conda-forge has ${packages}`))
  return !missing.length
}
