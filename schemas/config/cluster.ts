export const clusterConfig = {}
