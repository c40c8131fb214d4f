import type { Activities } from '../schemas/activities.js'

/** Turns an incident's latest feedback into experience, or withdraws what earlier feedback taught. */
export async function reflect(activities: Activities, incidentId: string): Promise<void> {
  const reflection = await activities.distilExperience(incidentId)
  if (reflection) await activities.saveReflection(reflection)
}
