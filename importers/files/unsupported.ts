import { InputError } from '../../schemas/errors.js'

/** How a file begins, read as Latin-1, and what to say about it. */
const UNSUPPORTED: [start: string | RegExp, what: string][] = [
  ['PK\x03\x04', 'a zip archive or a workbook; unpack it, or save it as CSV'],
  ['\xd0\xcf\x11\xe0', 'a workbook; save it as CSV'],
  [/^.{257}ustar/s, 'a tar archive; unpack it first'],
  ['7z\xbc\xaf', 'a 7-Zip archive; unpack it first'],
  ['BZh', 'compressed with bzip2; decompress it first'],
  ['\xfd7zXZ', 'compressed with xz; decompress it first'],
  ['\x04"M\x18', 'compressed with LZ4; decompress it first'],
  ['LPKSHHRH', "systemd's binary journal; export it with journalctl -o json"],
  ['ElfFile\0', 'a Windows event log; export it as CSV'],
  ['SQLite format 3', 'a SQLite database; export its tables as CSV'],
  ['Obj\x01', 'Avro, which is not supported; convert it to Parquet or JSON lines'],
  ['ARROW1', 'an Arrow file, which is not supported; convert it to Parquet'],
  ['\x85\xbd@\xdd', "a chunk of Prometheus's database; export a query_range"],
  [/^(\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4)/, 'a packet capture, which is not supported'],
  [/^\s*<(!doctype html|html)/i, 'a web page, perhaps a login page that was saved in place of the export'],
  [/^\s*<\?xml /, 'XML, which is not supported'],
  [/^\s*\{\s*"log":\s*\{\s*"version"/, "a browser's HAR file, which is not supported"],
  [/^[^\n]*"binaryAnnotations"/, "in Zipkin's v1 format, which is not supported; export from /api/v2"],
  [/^[\w.]+(,\w+=\S+)? \w+=\S+ \d{19}\r?\n/, "InfluxDB's line protocol, which is not supported; export it as CSV"],
  [/^(NAMESPACE +)?LAST SEEN +TYPE/, "kubectl's table of events, which has no dates; export with -o json"],
]

/** Throws an error that names the format, if the file is in a well-known one that is not read. */
export function refuseUnsupported(path: string, head: Buffer): void {
  const text = head.toString('latin1', 0, 1000)
  const found = UNSUPPORTED.find(([start]) => (typeof start === 'string' ? text.startsWith(start) : start.test(text)))
  if (found) throw new InputError(`${path} is ${found[1]}`)
}
