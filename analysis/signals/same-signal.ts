import type { Signal } from '../../schemas/series.js'

/** The fields are written out, since a loop over them takes several times as long. */
export const isSameSignal = (a: Signal, b: Signal): boolean =>
  a === b ||
  (a.key === b.key &&
    a.entity === b.entity &&
    a.caller === b.caller &&
    a.modality === b.modality &&
    a.role === b.role &&
    a.scale === b.scale &&
    a.harmful === b.harmful &&
    a.name === b.name &&
    a.unit === b.unit &&
    a.exhaustedAt === b.exhaustedAt &&
    a.sparse === b.sparse &&
    a.whole === b.whole &&
    a.label === b.label &&
    a.guessed === b.guessed &&
    a.reason === b.reason &&
    a.floor === b.floor &&
    a.tail === b.tail &&
    a.root === b.root &&
    a.fromLog === b.fromLog &&
    a.system === b.system &&
    a.operation === b.operation &&
    a.step?.after === b.step?.after &&
    a.step?.next === b.step?.next &&
    a.node === b.node &&
    a.revision === b.revision)
