//! Sweeps whose right answers are worked out by hand.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::progress::Reach;
use super::ranking::{Outcome, Standing};
use super::scores::{Source, Unscored};
use super::*;
use crate::analysis::fixtures::assert_near;
use crate::run::{Point, Step, logged};
use crate::testing::run_of;

/// A run with a check every ten steps, from step 0.
pub fn checked(name: &str, checks: &[f64]) -> Run {
    let mut run = Run::default();
    run.details.set("name", name);
    log(&mut run, "eval", logged::MEAN_REWARD, (0..).step_by(10).zip(checks.iter().copied()));
    run
}

pub fn log(run: &mut Run, mode: &str, name: &str, points: impl IntoIterator<Item = (Step, f64)>) {
    for (step, value) in points {
        run.scalars.set(mode, name, Point { step, value }).unwrap();
    }
}

/// For each setting, a run for each of its scores, which it has at step 10.
pub fn seeds(settings: &[(&str, &[f64])]) -> Vec<Run> {
    let runs = settings.iter().flat_map(|&(name, scores)| {
        scores.iter().enumerate().map(move |(seed, &score)| checked(&format!("{name}_seed{seed}"), &[0.1, score]))
    });
    runs.collect()
}

/// Training reward holds 0.8, and is 0.1 from step 30 to the last.
pub fn collapsing(mut run: Run, last_step: Step) -> Run {
    let rewards = (1..=last_step).map(|step| (step, if step < 30 { 0.8 } else { 0.1 }));
    log(&mut run, "train", logged::MEAN_REWARD, rewards);
    run
}

fn configured(name: &str, config: Value) -> Run {
    let mut run = checked(name, &[0.1, 0.5]);
    run.details.set("config", config);
    run
}

pub fn with_sweep<T>(runs: &[Run], choices: Choices, look: impl FnOnce(&[Member], Sweep) -> T) -> T {
    let names: Vec<String> = runs.iter().map(Run::name).collect();
    let analyses: Vec<Analysis> = runs.iter().map(Analysis::of).collect();
    let member = |at: usize| Member {
        name: &names[at],
        path: "",
        run: &runs[at],
        analysis: &analyses[at],
        judged: Some(&analyses[at]),
        failure: None,
    };
    let members: Vec<Member> = (0..runs.len()).map(member).collect();
    look(&members, Sweep::of(&members, &Choices { metric: default_metric(analyses.iter()), ..choices }))
}

fn sweep(runs: &[Run]) -> Sweep {
    with_sweep(runs, Choices::default(), |_, sweep| sweep)
}

fn groups(sweep: &Sweep) -> Vec<(&str, &[usize])> {
    sweep.grouping.settings.iter().map(|setting| (setting.name.as_str(), &setting.runs[..])).collect()
}

fn standings(sweep: &Sweep) -> Vec<Standing> {
    sweep.ranking.settings.iter().map(|setting| setting.standing).collect()
}

#[test]
fn a_lead_must_pass_students_test_on_the_seeds() {
    // Each setting's seeds deviate by 0.01, so a gap has an error of 0.01 × √(2/3), and t(4) = 2.776 makes that 0.02267.
    let led_by = |gap: f64| sweep(&seeds(&[("a", &[0.49, 0.5, 0.51]), ("b", &[0.49 + gap, 0.5 + gap, 0.51 + gap])]));
    assert_eq!(standings(&led_by(0.0228)), [Standing::Behind, Standing::Winner]);
    let tie = led_by(0.0226);
    assert_eq!((tie.ranking.outcome, standings(&tie)), (Outcome::Tie, vec![Standing::Tied; 2]));
    // 0.5 ± 2.776 × 0.01 / √3.
    assert_near(tie.ranking.settings[0].interval.unwrap().low, 0.48397);
    // Four seeds need (2.447 + 0.842) × 0.01 × √(2/4) = 0.0233, and five (2.306 + 0.842) × 0.01 × √(2/5) = 0.0199.
    assert_eq!(tie.ranking.seeds_needed.unwrap().seeds, 5);
}

#[test]
fn a_rival_is_behind_a_tied_leader_only_by_a_test_shared_among_them_all() {
    // With four rivals and t(5), the gap must pass 3.163 × 0.01414 = 0.0447, and not just 2.571 × 0.01414 = 0.0364.
    let runs = seeds(&[
        ("a", &[0.59, 0.61]),
        ("b", &[0.58, 0.6]),
        ("c", &[0.546, 0.566]),
        ("d", &[0.545, 0.565]),
        ("e", &[0.3, 0.32]),
    ]);
    assert_eq!(
        standings(&sweep(&runs)),
        [Standing::Tied, Standing::Tied, Standing::Tied, Standing::Behind, Standing::Behind]
    );
}

#[test]
fn without_seeds_that_differ_settings_are_only_ranked() {
    for runs in [seeds(&[("a", &[0.2]), ("b", &[0.9])]), seeds(&[("a", &[0.2, 0.2]), ("b", &[0.9, 0.9])])] {
        let ranking = sweep(&runs).ranking;
        assert_eq!(
            (ranking.outcome, ranking.order, ranking.settings[1].interval),
            (Outcome::Undecided, vec![1, 0], None)
        );
    }
}

#[test]
fn a_leader_with_one_lucky_seed_does_not_borrow_the_others_steadiness() {
    let steady: &[f64] = &[0.499, 0.5, 0.501];
    let runs =
        seeds(&[("a", &[0.5, 0.5, 0.9]), ("b", steady), ("c", steady), ("d", steady), ("e", steady), ("f", steady)]);
    assert_eq!(sweep(&runs).ranking.outcome, Outcome::Tie);
}

#[test]
fn a_seed_that_was_launched_twice_is_one_replicate() {
    let runs = [checked("a_seed0", &[0.1, 0.5]), checked("a_seed0 (2)", &[0.1, 0.52]), checked("b_seed0", &[0.1, 0.2])];
    let ranking = sweep(&runs).ranking;
    assert_eq!((ranking.outcome, ranking.settings[0].sample.replicates.len()), (Outcome::Undecided, 1));
    assert_near(ranking.settings[0].mean.unwrap(), 0.51);
}

#[test]
fn runs_are_compared_at_the_latest_shared_step_which_a_dead_launch_does_not_set() {
    let sweep = sweep(&[checked("a", &[0.5; 11]), checked("b", &[0.5; 7]), checked("c", &[0.5; 2])]);
    assert_eq!(sweep.scores.at, Some(60.0));
    assert_eq!(
        (sweep.progress[2].reach, sweep.scores.runs[2].score),
        (Reach::FailedLaunch, Err(Unscored::StoppedBefore))
    );
}

#[test]
fn a_seed_that_stopped_early_sets_the_step_only_if_its_setting_has_no_other() {
    let long = |name| checked(name, &[0.5; 21]);
    assert_eq!(sweep(&[long("a_s0"), long("b_s0"), checked("b_s1", &[0.5; 7])]).scores.at, Some(200.0));
    assert_eq!(sweep(&[long("a_s0"), long("b_s0"), checked("c_s1", &[0.5; 9])]).scores.at, Some(80.0));
}

#[test]
fn a_few_short_settings_do_not_hold_the_rest_to_the_start_of_training() {
    let long = |name| checked(name, &[0.5; 31]);
    let short = || checked("short", &[0.5; 7]);
    let scores = sweep(&[long("a"), long("b"), short()]).scores;
    assert_eq!((scores.at, scores.runs[2].score), (Some(300.0), Err(Unscored::StoppedBefore)));
    assert_eq!(sweep(&[long("a"), short()]).scores.at, Some(60.0));
}

#[test]
fn a_setting_that_collapses_after_the_shared_step_wins_only_at_a_step_that_was_chosen() {
    let doomed = |name, score| collapsing(checked(name, &[score; 7]), 60);
    let brief = |name, score| checked(name, &[score; 3]);
    let runs = [doomed("a_s0", 0.9), doomed("a_s1", 0.91), brief("b_s0", 0.5), brief("b_s1", 0.51)];
    let ranking = sweep(&runs).ranking;
    assert_eq!((ranking.outcome, ranking.order), (Outcome::Tie, vec![1, 0]));
    let chosen = with_sweep(&runs, Choices { at: Some(20.0), ..Choices::default() }, |_, sweep| sweep);
    assert_eq!(standings(&chosen), [Standing::Winner, Standing::Behind]);
}

/// Asked these questions at steps 0 and 10. It gets those under `first_wrong` right, and those from 100 on.
pub fn asked(name: &str, questions: impl IntoIterator<Item = u32>, first_wrong: u32) -> Run {
    let answers = questions.into_iter().flat_map(|question| {
        let reward = u8::from(question < first_wrong || question >= 100);
        [0, 10].map(|step| json!({"split": "eval", "step": step, "prompt": format!("Q{question}"), "reward": reward}))
    });
    run_of(answers.chain([json!({"run": {"name": name}})]))
}

#[test]
fn easy_questions_that_one_setting_was_asked_besides_do_not_count() {
    let with_easy = |name, first_wrong| asked(name, (0..10).chain(100..130), first_wrong);
    let sweep = sweep(&[asked("a_s0", 0..10, 5), asked("a_s1", 0..10, 6), with_easy("b_s0", 4), with_easy("b_s1", 5)]);
    assert_eq!((sweep.ranking.outcome, sweep.scores.only_questions), (Outcome::Tie, Some(10)));
    assert_near(sweep.ranking.settings[1].mean.unwrap(), 0.45);
}

#[test]
fn a_setting_that_was_asked_other_questions_has_no_score_unless_every_seed_draws_its_own() {
    let runs = [asked("a_s0", 0..10, 5), asked("a_s1", 0..10, 6), asked("b_s0", 100..110, 0)];
    let scores = sweep(&runs).scores;
    assert_eq!((scores.runs[2].score, scores.only_questions), (Err(Unscored::OtherQuestions), None));
    let drawn = [asked("a_s0", 0..10, 5), asked("a_s1", 10..20, 16), asked("b_s0", 20..30, 22)];
    assert!(sweep(&drawn).scores.runs.iter().all(|run| run.score.is_ok()));
}

#[test]
fn an_interval_ends_where_the_scale_does() {
    let ranking = sweep(&seeds(&[("a", &[0.2, 0.9]), ("b", &[0.5])])).ranking;
    assert_eq!(ranking.settings[0].interval.map(|interval| [interval.low, interval.high]), Some([0.0, 1.0]));
}

#[test]
fn a_commit_a_count_of_work_and_a_number_in_quotes_make_no_setting() {
    let run = |name, lr: Value, commit: &str| {
        configured(name, json!({"lr": lr, "git_commit": commit, "total_flos": commit.len()}))
    };
    let runs = [run("fox", json!(1e-5), "a"), run("owl", json!("1e-05"), "bb"), run("elk", json!(3e-6), "a")];
    assert_eq!(groups(&sweep(&runs)), [("lr 3e-6", &[2][..]), ("lr 1e-5", &[0, 1])]);
}

#[test]
fn a_collapsed_seed_that_was_stopped_counts_with_its_last_check() {
    let level = |name, score| checked(name, &[score; 11]);
    let stopped = collapsing(checked("a_s2", &[0.7, 0.7, 0.7, 0.1, 0.1, 0.1]), 55);
    let sweep = sweep(&[level("a_s0", 0.7), level("a_s1", 0.71), stopped, level("b_s0", 0.9), level("b_s1", 0.91)]);
    assert_eq!((sweep.scores.at, sweep.score(2).unwrap().source), (Some(100.0), Source::LastAfterCollapse));
    assert_near(sweep.ranking.settings[0].mean.unwrap(), 1.51 / 3.0);
    // The collapse is no part of a seed's luck, and does not save its setting from losing.
    assert_near(sweep.ranking.luck.unwrap().variance.sqrt(), 0.00707);
    assert_eq!(standings(&sweep), [Standing::Behind, Standing::Winner]);
}

#[test]
fn a_setting_whose_collapse_no_score_shows_cannot_lead() {
    let level = |name, score| checked(name, &[score; 11]);
    let unchecked = collapsing(checked("a_s2", &[0.7]), 55);
    let sweep = sweep(&[level("a_s0", 0.9), level("a_s1", 0.91), unchecked, level("b_s0", 0.5), level("b_s1", 0.51)]);
    assert_eq!((sweep.ranking.outcome, sweep.ranking.order), (Outcome::Tie, vec![1, 0]));
}

#[test]
fn only_the_sets_that_runs_share_are_averaged() {
    let on_sets = |name: &str, sets: &[(&str, f64)]| {
        let mut run = checked(name, &[]);
        for &(set, score) in sets {
            log(&mut run, &format!("eval/{set}"), logged::MEAN_REWARD, [(0, 0.0), (10, score)]);
        }
        run
    };
    let sweep = sweep(&[
        on_sets("a", &[("x", 0.2), ("y", 0.4), ("easy", 1.0)]),
        on_sets("b", &[("x", 0.3), ("y", 0.5)]),
        on_sets("c", &[("x", 0.1), ("y", 0.1)]),
        checked("d", &[0.0, 0.9]),
    ]);
    assert_eq!(sweep.scores.sets, ["x", "y"]);
    assert_near(sweep.score(0).unwrap().value, 0.3);
    assert_eq!((sweep.ranking.order[0], sweep.scores.runs[3].score), (1, Err(Unscored::OtherSets)));
    let with_lone_set = self::sweep(&[on_sets("a", &[("x", 0.2), ("y", 0.4)]), on_sets("b", &[("x", 0.3)])]);
    assert_eq!((with_lone_set.scores.sets, with_lone_set.ranking.order), (vec!["x".into()], vec![1, 0]));
}

#[test]
fn by_hours_a_fast_run_is_read_further_along_its_curve() {
    let timed = |name, seconds: f64| {
        let mut run = checked(name, &Vec::from_iter((0..=10).map(|check| f64::from(check) / 10.0)));
        log(&mut run, "train", "step_seconds", (1..=100).map(|step| (step, seconds)));
        run
    };
    let choices = Choices { axis: Axis::Hours, ..Choices::default() };
    let sweep =
        with_sweep(&[timed("fast", 36.0), timed("slow", 80.0), checked("untimed", &[0.5; 11])], choices, |_, sweep| {
            sweep
        });
    assert_eq!((sweep.scores.at, sweep.scores.runs[2].score), (Some(1.0), Err(Unscored::NoRuler)));
    // An hour is 100 fast steps, and 45 slow ones.
    assert_near(sweep.score(0).unwrap().value, 1.0);
    assert_near(sweep.score(1).unwrap().value, 0.45);
}

#[test]
fn settings_come_from_config_less_seeds_and_bookkeeping() {
    let run = |name, lr: f64, seed: u32| {
        configured(name, json!({"optim": {"lr": lr}, "seed": seed, "output_dir": name, "run_name": name, "batch": 8}))
    };
    let sweep = sweep(&[run("red-fox", 1e-5, 0), run("old-owl", 3e-6, 0), run("shy-elk", 1e-5, 1)]);
    assert_eq!(groups(&sweep), [("lr 3e-6", &[1][..]), ("lr 1e-5", &[0, 2])]);
    assert_eq!(sweep.grouping.keys, ["optim.lr"]);
}

#[test]
fn runs_with_one_config_and_one_seed_are_told_apart_by_name() {
    let run = |name, lr: f64| configured(name, json!({"lr": lr, "seed": 42}));
    let sweep = sweep(&[run("healthy", 1e-5), run("hacked", 1e-5), run("high-lr", 3e-4)]);
    assert_eq!(groups(&sweep), [("hacked", &[1][..]), ("healthy", &[0]), ("high-lr", &[2])]);
}

#[test]
fn a_run_without_a_config_goes_with_its_namesakes_and_chosen_keys_outrank_the_guess() {
    let run = |name, lr: f64, kl: f64| configured(name, json!({"lr": lr, "kl": kl}));
    let runs = [run("a_s0", 0.1, 0.0), checked("a_s1", &[0.1, 0.5]), run("b_s0", 0.1, 1.0), run("c_s0", 0.2, 1.0)];
    assert_eq!(groups(&sweep(&runs)), [("a", &[0, 1][..]), ("b", &[2]), ("c", &[3])]);
    let by_kl = with_sweep(&runs, Choices { group_by: vec!["kl".into()], ..Choices::default() }, |_, sweep| sweep);
    assert_eq!(groups(&by_kl), [("kl 0", &[0, 1][..]), ("kl 1", &[2, 3])]);
    assert_eq!(by_kl.grouping.mixed_keys, ["lr"]);
}

#[test]
fn a_question_is_one_settings_own_only_beyond_the_noise_of_its_answers() {
    // For each question, how many of eight answers are right at steps 0 and 10.
    let answering = |name: &str, right: [[usize; 2]; 3]| {
        let mut rows = vec![json!({"run": {"name": name}})];
        for (question, by_check) in right.into_iter().enumerate() {
            for (step, right) in [0, 10].into_iter().zip(by_check) {
                let prompt = format!("Q{question}");
                let row = |answer| json!({"split": "eval", "step": step, "prompt": prompt, "reward": u8::from(answer < right)});
                rows.extend((0..8).map(row));
            }
        }
        run_of(rows)
    };
    // 8 against 1 is 3.5σ, and 6 against 2 is 2σ. The third was right from the start.
    let runs = [answering("a", [[0, 6], [0, 8], [8, 8]]), answering("b", [[0, 2], [0, 1], [8, 0]])];
    let questions = with_sweep(&runs, Choices::default(), |members, sweep| questions::of(members, &sweep));
    let rows: Vec<_> = questions.rows.iter().map(|row| (row.lead, row.only)).collect();
    assert_eq!(rows, [(0.875, Some(0)), (1.0, None), (0.5, None)]);
}

proptest! {
    #![proptest_config(crate::testing::seeded(40))]

    #[test]
    fn every_run_is_in_one_setting_and_their_order_changes_nothing(
        curves in prop::collection::vec(prop::collection::vec(0.0..1.0, 0..6), 1..9),
    ) {
        let mut runs: Vec<Run> = (0..).zip(&curves).map(|(at, curve)| checked(&format!("x{}_seed{at}", at % 3), curve)).collect();
        let forwards = sweep(&runs);
        runs.reverse();
        let backwards = sweep(&runs);
        prop_assert_eq!(forwards.grouping.settings.iter().map(|setting| setting.runs.len()).sum::<usize>(), runs.len());
        prop_assert_eq!((forwards.scores.at, standings(&forwards)), (backwards.scores.at, standings(&backwards)));
    }
}
