// Generated from `src/report/json` by `UPDATE_SCHEMA=1 cargo test --lib schema`.

/**
 * A trait of the answers that do better than the others in their groups.
 */
export type Advantaged = { kind: AdvantagedKind,
/**
 * Of the phrase, the tool or the component.
 */
name: string | null, message: string, began_step: number | null, mean_advantage: number, filter: string, examples: Array<ExampleRollout>, };

export type AdvantagedKind = "phrase" | "tool" | "longer" | "shorter" | "higher_component" | "lower_component";

export type AgentDifferences = { questions: number, unanswered_losses: [UnansweredLosses | null, UnansweredLosses | null], turns: ComparedMeasure | null, tool_calls: ComparedMeasure | null, tool_errors: ComparedMeasure | null, unanswered: ComparedMeasure | null, };

/**
 * Where a verdict's numbers come from.
 */
export type Basis = "none" | "rollouts" | "logged" | "logged_beside_sample" | "mean_of_sets";

export type BySplit<T> = { train: T, eval: T, };

export type Check = { step: number, mean: number, };

export type Checkpoint = { step: number, id: string | null, };

export type ComparedMeasure = { means: [number, number], difference: Estimate, };

export type ComparedQuestion = { ids: [string, string], means: [number, number], difference: number, };

export type ComparedRun = { name: string, step: number | null, mean: number | null, unmatched: number, };

/**
 * Every pair holds this run's value, then the other's.
 */
export type Comparison = { run: ComparedRun, against: ComparedRun, basis: ComparisonBasis, metric: string, outcome: Outcome, difference: Estimate, matched: number, wins: number, ties: number, losses: number,
/**
 * This run's best check, where that wins and the final one does not.
 */
only_best_wins_at: number | null, questions: Array<ComparedQuestion>,
/**
 * Those that differ.
 */
settings: Array<Setting>, headline: string, caveats: Array<string>,
/**
 * Only from the command line, and where the transcripts are an agent's.
 */
agents: AgentDifferences | null, };

export type ComparisonBasis = "questions" | "logged";

export type Counts = { prompts: number, rollouts: number, unscored: number, errors: number, skipped: number, damaged_files: number, };

/**
 * A value with its 95% interval.
 */
export type Estimate = { value: number | null, low: number | null, high: number | null, };

/**
 * Which interval an outcome rests on.
 */
export type Evidence = "ends" | "trend";

export type ExampleRollout = { split: Split, step: number, prompt_id: string, reward: number | null, };

export type Finding = { kind: FindingKind,
/**
 * The first and the last.
 */
steps: [number, number], message: string, cause: string, action: string, };

export type FindingKind = "always_zero" | "instant_max" | "overfitting" | "validation_decline" | "train_only_gain" | "flat_from_start" | "easy_prompts_only" | "length_growth" | "many_ceilings" | "plateau" | "training_collapse" | "entropy_runaway" | "no_learning_signal" | "unstable_updates" | "sampler_mismatch" | "no_updates" | "length_collapse" | "truncation" | "set_regression" | "unreliable_check";

/**
 * A hint of a gamed or lenient grader, to check by reading.
 */
export type Lead = { kind: LeadKind, title: string, message: string, split: Split, began_step: number | null,
/**
 * Lists the rollouts that are like the examples.
 */
filter: string, examples: Array<ExampleRollout>, };

export type LeadKind = "length" | "phrase" | "repeat" | "components" | "credit" | "rewarded";

export type Notice = { file: string, line: number | null, message: string, };

export type Outcome = "gain" | "no_gain" | "worse" | "undecided";

/**
 * Where a live run stands.
 */
export type Phase = "warming_up" | "learning" | "plateau" | "declining" | "waiting";

export type Point = { step: number, value: number, };

/**
 * A row of the validation grid.
 */
export type Question = { id: string, text: string | null, scores: Array<QuestionScore>, reading: Reading, label: string, dips: Array<number>, levels_off_after: number | null, lost_after: number | null, };

export type QuestionScore = { step: number, mean: number | null, answers: number, };

export type Reading = "learning" | "dip" | "flat" | "regressing" | "high_start" | "ceiling" | "undecided";

/**
 * What `rollscope report --json` prints. Later versions may add keys.
 */
export type Report = { run: ReportedRun,
/**
 * The names of the other runs in the same files.
 */
other_runs: Array<string>, counts: Counts, scale: Scale, curves: BySplit<Array<StepStats>>, components: Record<string, BySplit<Array<StepStats>>>, diagnostics: BySplit<Array<StepDiagnostics>>, signals: Signals, questions: Array<Question>, verdict: Verdict, sets: Array<SetVerdict>, findings: Array<Finding>,
/**
 * Null when the run's text was not read.
 */
leads: Array<Lead> | null,
/**
 * What training rewards. Null when the run's text was not read.
 */
advantaged: Array<Advantaged> | null, stories: Array<Story>, notes: Array<string>, comparisons: Array<Comparison>, restarts: Array<number>, notices: Array<Notice>, };

export type ReportedRun = { name: string, status: string | null, };

export type Savings = { steps: number,
/**
 * Of the steps run so far.
 */
share: number, hours: number | null,
/**
 * In the currency of the run's `cost_per_hour`.
 */
cost: number | null, };

export type Scale = { top: number,
/**
 * The top is only the highest reward seen.
 */
inferred: boolean, };

export type SetVerdict = { name: string, verdict: Verdict, };

export type Setting = {
/**
 * Nested settings are joined by dots: `weights.correct`.
 */
name: string,
/**
 * `None` for a run that does not have it.
 */
values: [string | null, string | null], };

/**
 * Each under one name, whatever the trainer called it.
 */
export type Signals = { entropy: Array<Point> | null, kl: Array<Point> | null, grad_norm: Array<Point> | null, clip_fraction: Array<Point> | null, learning_rate: Array<Point> | null, sampler_mismatch: Array<Point> | null, step_seconds: Array<Point> | null, };

export type Split = "train" | "eval";

export type StepDiagnostics = { step: number,
/**
 * Of the groups with two scored attempts or more, the share whose attempts all score alike.
 */
uniform_groups: number | null,
/**
 * Of the rollouts that say whether they were cut off.
 */
truncation_rate: number | null, error_rate: number | null, };

export type StepStats = { step: number,
/**
 * The trainer's own mean where it logged one.
 */
mean_reward: number | null,
/**
 * The mean of the rollouts, where it differs from the logged one.
 */
recomputed_mean: number | null, max_reward: number | null, solve_rate: number | null, response_length: number | null, };

/**
 * Findings that have one cause. The first to begin gives the cause and the action.
 */
export type Story = { sentence: string,
/**
 * In the order of their onsets.
 */
kinds: Array<FindingKind>, };

export type UnansweredLosses = { losses: number, ids: Array<string>, turn_limit: number | null, };

export type Verdict = { outcome: Outcome,
/**
 * The name of what was judged.
 */
metric: string,
/**
 * The last check minus the baseline.
 */
gain: Estimate,
/**
 * The change that all the checks together show.
 */
trend: Estimate,
/**
 * Which of those two the outcome rests on.
 */
evidence: Evidence | null, best_step: number | null, recommended_step: number | null, flat_after: number | null, max_given_up: number | null,
/**
 * The first and the last step that are about as good as the recommended one.
 */
as_good: [number, number] | null, basis: Basis, baseline: Check | null, final: Check | null, paired_questions: number | null,
/**
 * The saved checkpoint to keep.
 */
checkpoint: Checkpoint | null, savings: Savings | null,
/**
 * Only for a live run.
 */
phase: Phase | null, headline: string, advice: string, caveats: Array<string>, };
