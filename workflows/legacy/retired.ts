/** The type of the failure with which a worker answers an activity that only release 0e13abe had. */
export const RETIRED = 'Retired'

/** One of these may have been scheduled just before the upgrade. Unanswered, it would be retried for up to an hour. */
export const RETIRED_ACTIVITIES = [
  ...['loadInvestigation', 'gatherEvidence', 'findOnset', 'findTypes', 'findRoots', 'review', 'recallPrecedents'],
  ...['saveDiagnosis', 'takeTurn', 'saveOpinion', 'weighOpinion', 'runSopsByRule', 'openSopFlow', 'proposeSopActions'],
  ...['chooseSopAction', 'takeSopAction', 'nameFailureType', 'judgeSopFlow'],
]
