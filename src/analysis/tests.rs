//! Verdicts and findings of whole runs.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::Analysis;
use super::checks::{Basis, Reason};
use super::findings::Kind;
use super::fixtures::{FOUR_QUESTIONS, assert_near, grid_rows, log_means, questions_around};
use super::metric::Metric;
use super::verdict::{Outcome, Phase, RestsOn};
use crate::report::summary;
use crate::run::Run;
use crate::testing::{run_of, seeded};

fn kinds(run: &Run) -> Vec<Kind> {
    Analysis::of(run).findings.iter().map(|finding| finding.kind()).collect()
}

fn checked(means: &[f64]) -> Vec<Value> {
    grid_rows(&questions_around(means))
}

/// Forty steps of ten prompts; `attempt` gives the reward and tokens from the share of the run done and the prompt.
fn trained(attempt: impl Fn(f64, u32) -> (f64, f64)) -> Vec<Value> {
    let row = |(step, prompt): (u32, u32)| {
        let (reward, tokens) = attempt(f64::from(step) / 40.0, prompt);
        json!({"step": step, "prompt_id": format!("t{prompt}"), "reward": reward, "tokens": tokens.round()})
    };
    (1..=40).flat_map(|step| (0..10).map(move |prompt| (step, prompt))).map(row).collect()
}

fn live(rows: Vec<Value>) -> Run {
    run_of([json!({"run": {"status": "active"}})].into_iter().chain(rows))
}

#[test]
fn each_course_has_its_finding() {
    let rising = || trained(|t, _| (0.3 + 0.5 * t, 50.0));
    let level = || trained(|_, _| (0.4, 50.0));
    let peaked = || checked(&[0.3, 0.5, 0.7, 0.65, 0.6, 0.55, 0.5, 0.45, 0.4]);
    let cases = [
        (vec![], [rising(), checked(&[0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7])].concat()),
        (vec![Kind::Plateau], checked(&[0.3, 0.5, 0.7, 0.7, 0.7])),
        (vec![Kind::Overfitting], [rising(), peaked()].concat()),
        (vec![Kind::ValidationDecline], [level(), peaked()].concat()),
        (vec![Kind::TrainOnlyGain], [rising(), checked(&[0.3; 9])].concat()),
        (vec![Kind::FlatFromStart], level()),
        (vec![Kind::EasyPromptsOnly], trained(|t, prompt| (f64::from(prompt % 2) * (0.4 + 0.5 * t), 50.0))),
        (vec![Kind::InstantMax], trained(|t, _| ((t * 15.0).min(1.0), 50.0))),
        (vec![Kind::AlwaysZero], trained(|_, _| (0.0, 50.0))),
        (vec![Kind::LengthGrowth], trained(|t, _| (0.3 + 0.5 * t, 50.0 + 50.0 * t))),
        (vec![Kind::ManyCeilings], grid_rows(&[[1.0; 3], [1.0; 3], [0.5; 3]])),
    ];
    for (expected, rows) in cases {
        assert_eq!(kinds(&run_of(rows)), expected);
    }
}

#[test]
fn the_warm_up_holds_back_all_but_the_two_urgent_warnings() {
    let warming = live(trained(|t, _| (0.4, 50.0 + 50.0 * t)));
    assert_eq!((kinds(&warming), Analysis::of(&warming).verdict.phase), (vec![], Some(Phase::WarmingUp)));
    assert_eq!(kinds(&live(trained(|_, _| (0.0, 50.0)))), [Kind::AlwaysZero]);
    assert_eq!(kinds(&live(trained(|_, _| (1.0, 50.0)))), [Kind::InstantMax]);
}

#[test]
fn training_alone_shows_no_gain() {
    let verdict = Analysis::of(&run_of(trained(|t, _| (t, 50.0)))).verdict;
    assert_eq!((verdict.basis, verdict.outcome, verdict.recommended_step), (Basis::None, Outcome::Undecided, None));
}

#[test]
fn a_check_of_only_the_easy_questions_fakes_nothing() {
    for easy in [4, 12] {
        let mut questions = vec![vec![0.9; 4]; easy];
        questions.resize(20, vec![0.1; 3]);
        let verdict = Analysis::of(&run_of(grid_rows(&questions))).verdict;
        assert_eq!((verdict.outcome, verdict.best.unwrap().step, verdict.decline), (Outcome::NoGain, 0, None));
    }
}

#[test]
fn a_live_check_waits_for_its_answers() {
    let mut rows = checked(&[0.3, 0.6, 0.1]);
    rows.truncate(55);
    let verdict = Analysis::of(&live(rows)).verdict;
    let left_out: Vec<_> = verdict.left_out.iter().map(|check| (check.step, check.reason)).collect();
    assert_eq!((verdict.outcome, left_out), (Outcome::Gain, vec![(10, Reason::Arriving)]));
}

#[test]
fn a_logged_curve_outranks_a_sample_of_its_answers() {
    let mut run = run_of(checked(&[0.2, 0.5, 0.8]));
    log_means(&mut run, "eval", &[0.2, 0.5, 0.8]);
    assert_eq!(Analysis::of(&run).verdict.basis, Basis::Rollouts);
    log_means(&mut run, "eval", &[0.5, 0.51, 0.5]);
    let verdict = Analysis::of(&run).verdict;
    assert_eq!((verdict.basis, verdict.outcome), (Basis::LoggedBesideSample, Outcome::NoGain));
}

#[test]
fn logged_sets_get_a_verdict_each_and_a_plain_mean() {
    let mut run = Run::default();
    log_means(&mut run, "eval/code", &[0.4, 0.4, 0.4, 0.4]);
    log_means(&mut run, "eval/maths", &[0.2, 0.4, 0.6, 0.8, 0.9]);
    let Analysis { verdict, sets, .. } = Analysis::of(&run);
    assert_eq!(sets.iter().map(|set| set.verdict.outcome).collect::<Vec<_>>(), [Outcome::NoGain, Outcome::Gain]);
    assert_eq!((verdict.basis, verdict.gain.unwrap().steps), (Basis::MeanOfSets, [0, 15]));
    assert_near(verdict.gain.unwrap().estimate.value, 0.3);
}

#[test]
fn tagged_questions_form_sets() {
    let mut run = run_of(grid_rows(&[questions_around(&[0.2, 0.8]), questions_around(&[0.8, 0.2])].concat()));
    (0..40).for_each(|at| run.prompts[at].add_tags(&json!({"data_source": if at < 20 { "a" } else { "b" }})));
    let Analysis { verdict, sets, .. } = Analysis::of(&run);
    let outcomes = [&verdict, &sets[0].verdict, &sets[1].verdict].map(|verdict| verdict.outcome);
    assert_eq!(outcomes, [Outcome::NoGain, Outcome::Gain, Outcome::Worse]);
}

#[test]
fn the_checkpoint_is_a_saved_one_and_savings_follow_its_clock() {
    let mut run = run_of(checked(&[0.3, 0.5, 0.7, 0.7, 0.7]));
    run.details.set("cost_per_hour", 100);
    for (step, seconds) in [(5, 1800.0), (15, 5400.0)] {
        run.add_checkpoint(crate::run::Checkpoint { step, elapsed_seconds: Some(seconds), ..Default::default() });
    }
    let verdict = Analysis::of(&run).verdict;
    assert_eq!((verdict.flat_after, verdict.recommended_step), (Some(10), Some(15)));
    let savings = verdict.savings.unwrap();
    assert_eq!((savings.steps, savings.share, savings.hours, savings.cost), (5, 0.25, Some(0.5), Some(50.0)));
}

#[test]
fn a_saturated_solve_rate_points_to_the_component_that_tells_more() {
    let mut rows = trained(|t, prompt| (if f64::from(prompt) < 2.0 + 6.0 * t { 1.0 } else { 0.25 }, 50.0));
    for row in &mut rows {
        row["components"] = json!({"correct": row["reward"].as_f64().unwrap() - 0.25, "format": 0.25});
    }
    let run = run_of(rows);
    let notes = summary(&run, &Analysis::of(&run)).notes;
    assert_eq!(notes[0].offer.as_ref().unwrap().label, "Use “correct” instead");
    assert!(notes[1].text.contains("Improving: “correct”") && notes[1].text.contains("throughout: “format”"));
}

#[test]
fn a_summary_survives_the_worker_boundary() {
    let run = run_of(grid_rows(&FOUR_QUESTIONS));
    let sent = summary(&run, &Analysis::of(&run));
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&sent).unwrap()), Ok(sent));
}

/// Rows of scores in hundredths, around a common course.
fn grids() -> impl Strategy<Value = Vec<Vec<f64>>> {
    (prop::collection::vec(0..70_u32, 2..9), 1..30_u32).prop_flat_map(|(course, noise)| {
        let score = |&mean: &u32| (0..noise).prop_map(move |offset| f64::from(mean + offset) / 100.0);
        prop::collection::vec(course.iter().map(score).collect::<Vec<_>>(), 2..20)
    })
}

/// All that a verdict decides, with steps divided by `stretch`.
fn decisions(run: &Run, stretch: u32) -> impl PartialEq + std::fmt::Debug + use<> {
    let Analysis { verdict, grid, .. } = Analysis::of(run);
    let steps = [verdict.best.map(|best| best.step), verdict.recommended_step, verdict.flat_after];
    let mut readings: Vec<_> = grid.questions.iter().map(|row| (row.reading, row.dips.len())).collect();
    readings.sort();
    (verdict.outcome, steps.map(|step| step.map(|step| step / stretch)), kinds(run), readings)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_order_of_questions_changes_nothing(
        (grid, shuffled) in grids().prop_flat_map(|grid| (Just(grid.clone()), Just(grid).prop_shuffle()))
    ) {
        prop_assert_eq!(decisions(&run_of(grid_rows(&grid)), 1), decisions(&run_of(grid_rows(&shuffled)), 1));
    }

    #[test]
    fn rescaling_rewards_or_steps_changes_nothing(
        grid in grids(), slope in 0.0..0.5, power in -3.0..3.0_f64, stretch in 1..1000_u32
    ) {
        let run = run_of([grid_rows(&grid), trained(|t, _| (0.3 + slope * t, 50.0))].concat());
        let mut scaled = run.clone();
        let factor = 10_f64.powf(power);
        scaled.details.set("max_reward", factor);
        for rollout in &mut scaled.rollouts {
            rollout.step *= stretch;
            rollout.reward = rollout.reward.map(|reward| reward * factor);
        }
        prop_assert_eq!(decisions(&run, 1), decisions(&scaled, stretch));
    }

    #[test]
    fn any_rows_give_an_outcome_that_agrees_with_its_interval(
        rows in prop::collection::vec(
            (any::<bool>(), 0..12_u32, 0..5_u8, prop_oneof![30 => 0.0..1.0, 1 => any::<f64>()]),
            1..90,
        )
    ) {
        let run = run_of(rows.iter().map(|&(is_eval, step, prompt, reward)| {
            let split = if is_eval { "eval" } else { "train" };
            json!({"split": split, "step": step * (u32::MAX / 11), "prompt_id": prompt, "reward": reward})
        }));
        let verdict = &crate::report::to_json(&run, &[])["verdict"];
        let interval = &verdict[if verdict["evidence"] == "trend" { "trend" } else { "gain" }];
        let expected = match (interval["low"].as_f64(), interval["high"].as_f64()) {
            (Some(low), _) if low > 0.0 => "gain",
            (_, Some(high)) if high < 0.0 => "worse",
            (Some(_), Some(_)) => "no_gain",
            _ => "undecided",
        };
        prop_assert_eq!(&verdict["outcome"], expected);
    }
}

/// A pseudo-random wobble between −1 and 1, the same on every run.
fn wobble(at: usize) -> f64 {
    (at * at * 7 % 11) as f64 / 5.0 - 1.0
}

fn logged(means: impl IntoIterator<Item = f64>) -> Run {
    let mut run = Run::default();
    log_means(&mut run, "eval", &means.into_iter().collect::<Vec<_>>());
    run
}

#[test]
fn four_questions_gain_by_their_trend_and_not_by_their_ends() {
    let verdict = Analysis::of(&run_of(grid_rows(&FOUR_QUESTIONS))).verdict;
    assert_eq!((verdict.outcome, verdict.rests_on, verdict.flat_after), (Outcome::Gain, RestsOn::Trend, Some(15)));
    assert!(verdict.gain.unwrap().estimate.low < 0.0);
    // One later check of four questions cannot rule out a tenth, though it can rule out the gain again.
    assert!((0.1..0.2).contains(&verdict.max_given_up.unwrap()));
}

#[test]
fn a_small_gain_shows_on_a_quiet_curve_and_a_slow_climb_is_not_flat() {
    let quiet = Analysis::of(&logged((0..15).map(|at| 0.4 + 0.002 * at as f64 + 0.004 * wobble(at)))).verdict;
    assert_eq!((quiet.outcome, quiet.flat_after), (Outcome::Gain, None));
    let creeping = |at: usize| 0.2 + 0.05 * at.min(2) as f64 + 0.0015 * at as f64 + 0.004 * wobble(at);
    let verdict = Analysis::of(&logged((0..31).map(creeping))).verdict;
    assert_eq!((verdict.flat_after, verdict.recommended_step), (None, Some(150)));
}

#[test]
fn a_few_logged_means_show_a_change_that_no_noise_could_make() {
    let verdict = |means: &[f64]| Analysis::of(&logged(means.to_vec())).verdict;
    for means in [&[0.21, 0.63][..], &[0.14, 0.639, 0.638], &[0.2, 0.5, 0.6, 0.63, 0.62]] {
        assert_eq!(verdict(means).outcome, Outcome::Gain, "{means:?}");
    }
    // The second could be one right answer in four, and then three.
    for means in [[0.51, 0.63], [0.25, 0.75]] {
        assert_eq!(verdict(&means).outcome, Outcome::NoGain, "{means:?}");
    }
    for means in [&[0.3, 0.5, 0.6, 0.62, 0.1, 0.05][..], &[0.6, 0.61, 0.6, 0.62, 0.0]] {
        assert!(verdict(means).decline.is_some(), "{means:?}");
    }
}

#[test]
fn a_saved_checkpoint_that_is_worse_than_the_baseline_is_not_recommended() {
    let mut run = run_of(checked(&[0.4, 0.55, 0.7, 0.55, 0.4, 0.3]));
    run.add_checkpoint(crate::run::Checkpoint { step: 25, ..Default::default() });
    let view = summary(&run, &Analysis::of(&run)).verdict;
    assert_eq!(view.step_to_keep, None);
    assert!(view.advice.starts_with("Step 10 was not saved") && view.advice.ends_with("the model you started with."));
}

#[test]
fn one_answer_that_flips_at_the_end_is_no_gain() {
    let mut flips = vec![0.0; 12];
    flips[11] = 1.0;
    let rows = grid_rows(&[vec![1.0; 12], vec![1.0; 12], vec![0.0; 12], flips]);
    assert_eq!(Analysis::of(&run_of(rows)).verdict.outcome, Outcome::NoGain);
}

#[test]
fn answers_and_a_log_of_their_means_give_the_same_advice() {
    let means: Vec<f64> = (0..16).map(|at| 0.3 + 0.07 * at.min(6) as f64 + 0.01 * wobble(at)).collect();
    let advice = |run: &Run| {
        let verdict = Analysis::of(run).verdict;
        (verdict.flat_after, verdict.recommended_step)
    };
    assert_eq!(advice(&run_of(checked(&means))), advice(&logged(means.clone())));
    assert_eq!(advice(&logged(means)).0, Some(30));
}

#[test]
fn a_set_that_stops_early_is_left_out_of_the_mean_and_named() {
    let mut run = Run::default();
    log_means(&mut run, "eval/a", &[0.2, 0.3, 0.4, 0.5, 0.6, 0.7]);
    log_means(&mut run, "eval/b", &[0.4, 0.5, 0.6, 0.7, 0.8, 0.9]);
    log_means(&mut run, "eval/short", &[0.0; 4]);
    let verdict = Analysis::of(&run).verdict;
    assert_eq!((verdict.gain.unwrap().steps, verdict.short_sets), ([0, 25], vec!["short".to_string()]));
}

#[test]
fn a_chosen_component_is_what_the_grid_and_the_verdict_hold() {
    let mut rows = checked(&[0.3, 0.5, 0.7, 0.9]);
    for row in &mut rows {
        row["components"] = json!({"correct": 0.25, "format": row["reward"].as_f64().unwrap() - 0.25});
    }
    let run = run_of(rows);
    assert_eq!(Metric::names(&run), ["reward", "correct", "format"]);
    let by_correct = Analysis::by_metric(&run, Metric::chosen(&run, "correct").unwrap());
    assert_eq!((by_correct.verdict.outcome, by_correct.grid.means[3]), (Outcome::NoGain, Some(0.25)));
    assert_near(by_correct.reward_grid().means[3].unwrap(), 0.9);
    let note = &summary(&run, &Analysis::of(&run)).notes[0];
    assert!(note.text.ends_with("that is 0% correctness and 100% format."), "{}", note.text);
}

#[test]
fn a_gain_that_loses_the_rarely_solved_questions_is_said_to_cost_variety() {
    // Thirty questions go from two right in four to all, and ten from one to none.
    let mut rows = Vec::new();
    for (step, common, rare) in [(0, 2, 1), (5, 4, 0)] {
        for (question, attempt) in (0..40).flat_map(|question| (0..4).map(move |attempt| (question, attempt))) {
            let is_right = attempt < if question < 30 { common } else { rare };
            rows.push(json!({"split": "eval", "step": step, "prompt_id": question, "reward": u8::from(is_right)}));
        }
    }
    let lost = Analysis::of(&run_of(rows)).lost_variety.unwrap();
    assert_eq!((lost.attempts, lost.ends.map(|end| end.value)), (4, [1.0, 0.75]));
}

#[test]
fn a_sharp_peak_among_a_few_checks_is_a_decline_and_no_plateau() {
    let verdict = Analysis::of(&run_of(checked(&[0.26, 0.5, 0.89, 0.55, 0.5, 0.46]))).verdict;
    assert_eq!(
        (verdict.decline.unwrap().steps, verdict.flat_after, verdict.step_to_keep()),
        ([10, 25], None, Some(10))
    );
}
