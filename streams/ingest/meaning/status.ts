/** Whether an HTTP status is a 4xx, which is the caller's doing and no failure of the callee. */
export const isRefusal = (status: number): boolean => status >= 400 && status < 500
