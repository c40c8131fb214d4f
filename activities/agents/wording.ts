import { blamed, type Hypothesis } from '../../schemas/diagnosis.js'

/** A hypothesis and how it stands, in Faultline's words. */
export function describeHypothesis(hypothesis: Hypothesis): string {
  const { model, type, standing, rules } = hypothesis
  const what = `${blamed(hypothesis)} (${type})`
  if (standing === 'agrees') return `${model} agrees: ${what}`
  if (standing === 'differs') return `Second opinion of ${model}: ${what}`
  return `Hypothesis of ${model}, which leads${rules.sure ? '' : ' since the rules are not sure'}: ${what}`
}

/** Goes before whatever a model wrote. */
export const IN_ITS_WORDS = "In the model's words, which are not checked"
