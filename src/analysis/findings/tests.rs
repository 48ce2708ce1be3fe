//! The signs of a breakdown, on logged curves of a hundred steps.

use super::{Alike, Evidence, Kind};
use crate::analysis::Analysis;
use crate::report::summary;
use crate::run::{Point, Run, Step};

type Curve<'a> = (&'a str, &'a dyn Fn(f64) -> f64);

/// Healthy curves from step `first` on, with `changed` in the place of some.
fn run_from(first: Step, changed: &[Curve]) -> Run {
    let healthy: [Curve; 8] = [
        ("mean_reward", &|step| 0.3 + 0.004 * step),
        ("actor/entropy", &|step| 0.7 - 0.005 * step),
        ("actor/grad_norm", &|step| 0.05 + 0.0005 * step),
        ("actor/kl_loss", &|step| 0.01 * step),
        ("rollout_probs_diff_mean", &|_| 0.004),
        ("response_length", &|step| 6000.0 - 30.0 * step),
        ("truncation_rate", &|step| 0.5 - 0.004 * step),
        ("uniform_groups", &|step| 0.2 + 0.005 * step),
    ];
    let mut run = Run::default();
    for (name, value) in healthy.iter().chain(changed) {
        for at in 1..=100 {
            let wobble = 1.0 + 0.02 * [1.0, -1.0, 0.0][at as usize % 3];
            run.scalars.set("train", name, Point { step: first + at, value: value(at.into()) * wobble }).unwrap();
        }
    }
    run
}

fn kinds(changed: &[Curve]) -> Vec<Kind> {
    Analysis::of(&run_from(0, changed)).findings.iter().map(|finding| finding.kind()).collect()
}

fn from_step_60(before: f64, after: f64) -> impl Fn(f64) -> f64 {
    move |step| if step < 60.0 { before } else { after }
}

#[test]
fn each_sign_has_its_finding_and_a_healthy_run_has_none() {
    assert_eq!(kinds(&[]), []);
    for (name, before, after, kind) in [
        ("mean_reward", 0.7, 0.1, Kind::TrainingCollapse),
        ("actor/entropy", 0.5, 3.0, Kind::EntropyRunaway),
        ("uniform_groups", 0.3, 0.97, Kind::NoLearningSignal),
        ("actor/grad_norm", 0.1, 5.0, Kind::UnstableUpdates),
        ("rollout_probs_diff_mean", 0.004, 0.05, Kind::SamplerMismatch),
        ("actor/grad_norm", 0.1, 0.0, Kind::NoUpdates),
        ("response_length", 500.0, 6.0, Kind::LengthCollapse),
    ] {
        let findings = Analysis::of(&run_from(0, &[(name, &from_step_60(before, after))])).findings;
        let [finding] = &findings[..] else { panic!("{findings:?}") };
        assert_eq!(finding.kind(), kind);
        assert!(finding.steps[0].abs_diff(60) <= 2, "{finding:?}");
    }
}

#[test]
fn cut_off_answers_are_a_finding_only_where_the_reward_goes_with_them() {
    let cut_off = from_step_60(0.05, 0.9);
    assert_eq!(kinds(&[("truncation_rate", &cut_off)]), []);
    let falls = from_step_60(0.7, 0.1);
    assert_eq!(
        kinds(&[("truncation_rate", &cut_off), ("mean_reward", &falls)]),
        [Kind::Truncation, Kind::TrainingCollapse]
    );
}

#[test]
fn a_model_that_earns_more_by_being_brief_has_not_collapsed() {
    let (length, reward) = (from_step_60(350.0, 20.0), from_step_60(0.3, 0.7));
    assert_eq!(kinds(&[("response_length", &length), ("mean_reward", &reward)]), []);
    let (shrinking, rising) = (|step: f64| 350.0 - 3.3 * step, |step: f64| 0.3 + 0.004 * step);
    assert_eq!(kinds(&[("response_length", &shrinking), ("mean_reward", &rising)]), []);
    let risen_before = |step: f64| 0.3 + 0.01 * step.min(40.0);
    assert_eq!(kinds(&[("response_length", &length), ("mean_reward", &risen_before)]), [Kind::LengthCollapse]);
}

#[test]
fn a_slow_rise_in_cut_off_answers_comes_before_the_fall_that_it_causes() {
    let changed: [Curve; 2] = [("truncation_rate", &|step| 0.009 * step), ("mean_reward", &|step| 0.8 - 0.0072 * step)];
    assert_eq!(kinds(&changed), [Kind::Truncation, Kind::TrainingCollapse]);
}

#[test]
fn groups_that_are_all_right_are_told_from_those_that_are_all_wrong() {
    for (reward, expected) in [(0.97, Alike::AllRight), (0.01, Alike::AllWrong), (0.5, Alike::Mixed)] {
        let run =
            run_from(0, &[("uniform_groups", &from_step_60(0.3, 0.97)), ("mean_reward", &from_step_60(0.4, reward))]);
        let evidence = Analysis::of(&run).finding(Kind::NoLearningSignal).unwrap().evidence.clone();
        assert!(
            matches!(evidence, Evidence::NoLearningSignal { alike, fallen_entropy: Some(_), .. } if alike == expected)
        );
    }
}

#[test]
fn signs_that_follow_each_other_make_one_story_and_an_old_spike_stays_apart() {
    let climbing = |step: f64| 0.5 + 0.1 * (step - 50.0).max(0.0);
    let spike = |step: f64| if step == 15.0 { 9.0 } else { 0.1 };
    let run = run_from(
        0,
        &[("actor/entropy", &climbing), ("mean_reward", &from_step_60(0.7, 0.1)), ("actor/grad_norm", &spike)],
    );
    let summary = summary(&run, &Analysis::of(&run));
    assert_eq!(summary.stories[0].sentence, "Entropy began to climb at step 51; reward fell from step 60.");
    assert_eq!(Vec::from_iter(summary.lone_findings().map(|finding| finding.kind)), [Kind::UnstableUpdates]);
    assert_eq!(summary.verdict.headline, "Training reward collapsed from step 60; no validation");
}

#[test]
fn a_stated_cause_agrees_with_the_curves() {
    let cause = |changed: &[Curve]| {
        let run = run_from(0, changed);
        summary(&run, &Analysis::of(&run)).findings.remove(0).cause
    };
    assert!(
        cause(&[("mean_reward", &|_| 0.0), ("truncation_rate", &|_| 0.98)]).starts_with("The length limit cut off")
    );
    assert!(cause(&[("mean_reward", &|_| 0.05)]).contains("too hard"));
    assert!(!cause(&[("mean_reward", &|_| 0.74)]).contains("too hard"));
}

#[test]
fn a_log_that_starts_at_a_resume_says_nothing_of_the_start() {
    for level in [0.4, 0.97] {
        assert!(!kinds(&[("mean_reward", &|_| level)]).is_empty());
        assert_eq!(Analysis::of(&run_from(200, &[("mean_reward", &|_| level)])).findings, []);
    }
}

#[test]
fn a_reward_that_rose_before_the_length_fell_does_not_excuse_the_fall() {
    let early_rise = |step: f64| 0.3 + 0.01 * step.min(30.0);
    let changed: [Curve; 2] = [("response_length", &from_step_60(350.0, 20.0)), ("mean_reward", &early_rise)];
    assert_eq!(kinds(&changed), [Kind::LengthCollapse]);
}
