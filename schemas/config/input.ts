export const inputConfig = {}
