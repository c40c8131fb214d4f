// Loaded with --import. While the file "stall" is in FAULTLINE_HOME, the sentinel blocks whichever thread it runs on.
import { existsSync, writeFileSync } from 'node:fs'
import { Sentinel } from '../../dist/streams/sentinel/sentinel.js'

const home = process.env.FAULTLINE_HOME
const { observe } = Sentinel.prototype
Sentinel.prototype.observe = function (...window) {
  while (existsSync(`${home}/stall`)) {
    writeFileSync(`${home}/stalled`, '')
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100)
  }
  return observe.apply(this, window)
}
