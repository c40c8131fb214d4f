# The rule set: the action that is suggested after each thing that can happen in the flow. The flow takes it.
# `faultline sop rules` shows how often each one led to a right answer.
start:
  suggest: match_sop
  why: Begin with the procedure for the suspect's kind of failure.
sop-matched:
  suggest: generate_sop_code
  why: Compile the most specific SOP that has not run.
no-sop-matched:
  suggest: generate_sop
  why: Nothing in the library fits, so write one for this incident.
sop-generated:
  suggest: generate_sop_code
  why: Compile what was just written.
plan-compiled:
  suggest: run_sop
  why: The plan is valid, so run it.
sop-run:
  suggest: match_observation
  why: Compare all that it found with confirmed incidents.
observation-matched:
  suggest: match_sop
  why: Look for an SOP for the narrower kind of failure.
cause-found:
  suggest: speak
  why: The Judge is satisfied, so give the answer.
