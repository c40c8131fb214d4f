export const storeConfig = {}
