//! A comparison in words.

use serde::{Deserialize, Serialize};

use super::findings::quoted;
use super::sweep::figure;
use super::verdict::tone_of;
use super::{Tile, Tone, caveats, interval, listed, signed};
use crate::analysis::compare::{BestOnly, Comparison, InJudgedMetric, LoggedCurves, Mismatch, Side};
use crate::analysis::metric::REWARD;
use crate::analysis::sweep::names::shortened;
use crate::analysis::verdict::Outcome;
use crate::base::figures::{count, counted, score};
use crate::run::{Run, excerpt};

/// Longer names are cut in legends and headings, so they lose the words that both begin with.
const MAX_WHOLE_NAME_CHARS: usize = 20;
const MAX_SETS_LISTED: usize = 4;
const ONE_SEED_EACH: &str = "With one seed each, this compares two runs and leaves out the luck of a seed: it does not \
    show that one setting is the better.";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ComparisonView {
    pub names: [String; 2],
    /// What is compared: "validation reward".
    pub metric: String,
    pub headline: String,
    pub sentence: String,
    pub tone: Tone,
    pub tiles: Vec<Tile>,
    /// Set when the best check wins and the final one does not.
    pub best_only: Option<String>,
    /// Set when a verdict judges another metric than the reward, and that does not give the same difference.
    pub judged_metric: Option<String>,
    pub caveats: Vec<String>,
}

pub(super) fn whole_names(runs: [&Run; 2]) -> [String; 2] {
    match runs.map(Run::name) {
        [a, b] if a == b => [a, format!("{b} (other)")],
        names => names,
    }
}

/// What two runs are called side by side.
pub fn names(runs: [&Run; 2]) -> [String; 2] {
    let names = whole_names(runs);
    if names.iter().all(|name| name.chars().count() <= MAX_WHOLE_NAME_CHARS) {
        return names;
    }
    shortened(&[&names[0], &names[1]]).try_into().unwrap_or(names)
}

pub fn view(comparison: &Comparison, ours: Side, theirs: Side) -> ComparisonView {
    let names = names([ours.run, theirs.run]);
    let their_name = &names[1];
    let headline = match comparison.outcome {
        Outcome::Gain => format!("Better than {their_name}"),
        Outcome::Worse => format!("Worse than {their_name}"),
        Outcome::NoGain => format!("No clear difference from {their_name}"),
        Outcome::Undecided if logged(comparison).is_some() => format!("Too few checks to tell it from {their_name}"),
        Outcome::Undecided => format!("Cannot be compared with {their_name}"),
    };
    let sides = [ours, theirs].into_iter().zip(&names);
    let mut caveats: Vec<String> = sides.filter_map(|(side, name)| caveats::losses(&side.run.notices, name)).collect();
    caveats.extend(cautions(comparison, &names, [ours, theirs]));
    ComparisonView {
        metric: metric(comparison),
        headline,
        sentence: sentence(comparison, &names, [ours, theirs]),
        tone: tone_of(comparison.outcome),
        tiles: tiles(comparison),
        best_only: comparison.best_only.map(best_only),
        judged_metric: judged_metric(comparison),
        caveats,
        names,
    }
}

pub(super) fn logged(comparison: &Comparison) -> Option<&LoggedCurves> {
    comparison.logged.as_ref()?.as_ref().ok()
}

fn metric(comparison: &Comparison) -> String {
    match logged(comparison) {
        Some(logged) if logged.metric != REWARD => format!("validation {}", quoted(&logged.metric)),
        _ => "validation reward".into(),
    }
}

/// Logged means are often of thousands of answers, and differ by under 0.01.
fn means_text(comparison: &Comparison) -> Option<[String; 2]> {
    Some(comparison.means?.map(if logged(comparison).is_some() { figure } else { score }))
}

fn sentence(comparison: &Comparison, [our_name, their_name]: &[String; 2], sides: [Side; 2]) -> String {
    match comparison.logged {
        Some(Err(Mismatch::Metric)) => {
            let [ours, theirs] = sides.map(|side| quoted(&side.analysis.metric.name));
            return format!("{our_name} logged {ours} and {their_name} logged {theirs}, and neither has the other’s.");
        }
        Some(Err(Mismatch::Sets)) => return "The two were validated on different sets.".into(),
        _ => {}
    }
    let [Some(our_step), Some(their_step)] = comparison.steps else {
        let name = if sides[0].analysis.verdict.curve.is_empty() { our_name } else { their_name };
        return format!("{name} has no scored validation, and training reward cannot stand in for it.");
    };
    let Some([our_mean, their_mean]) = means_text(comparison) else {
        return "No question is scored in both at these steps, by id or by text.".into();
    };
    let basis = match logged(comparison) {
        Some(_) => format!("in {} as logged", metric(comparison)),
        None => format!("over {}", counted(comparison.rows.len(), "matched question")),
    };
    let has_several_checks = comparison.step_choices[1].len() > 1;
    let at = if has_several_checks { format!(" at step {their_step}") } else { String::new() };
    format!("At step {our_step}, {our_name} scores {our_mean} against {their_mean} for {their_name}{at}, {basis}.")
}

fn tiles(comparison: &Comparison) -> Vec<Tile> {
    let Some([our_mean, their_mean]) = means_text(comparison) else { return Vec::new() };
    let mut tiles = vec![Tile::plain(format!("{our_mean} vs {their_mean}"), metric(comparison))];
    let tone = tone_of(comparison.outcome);
    if logged(comparison).is_some() {
        let with_sign = |value: f64| format!("{}{}", if value > 0.0 { "+" } else { "" }, figure(value));
        tiles.extend(comparison.difference.map(|difference| Tile {
            figure: with_sign(difference.value),
            label: format!("95%: {} to {}", with_sign(difference.low), with_sign(difference.high)),
            tone,
        }));
        return tiles;
    }
    if let Some(difference) = comparison.difference {
        tiles.push(Tile { figure: signed(difference.value), label: interval(difference), tone });
    }
    let record = [comparison.wins, comparison.ties, comparison.losses].map(count).join(" / ");
    tiles.push(Tile::plain(record, "wins / ties / losses"));
    tiles
}

fn best_only(BestOnly { best_step, best, final_step, at_final }: BestOnly) -> String {
    let [best, last] = [best, at_final].map(|estimate| format!("{}; {}", signed(estimate.value), interval(estimate)));
    format!(
        "The best check, step {best_step}, wins ({best}) and the final one, step {final_step}, does not ({last}). \
         The best was picked on these same questions, so its lead is partly luck."
    )
}

fn judged_metric(comparison: &Comparison) -> Option<String> {
    let InJudgedMetric { name, matched, difference } = comparison.in_judged_metric.as_ref()?;
    let name = quoted(name);
    match *difference {
        same if same == comparison.difference => None,
        Some(difference) => Some(format!(
            "This compares reward. In {name} the difference is {} ({}), over {}.",
            signed(difference.value),
            interval(difference),
            counted(*matched, "question")
        )),
        None => Some(format!("This compares reward, and not {name}: too few answers carry that in both runs.")),
    }
}

fn cautions(comparison: &Comparison, [our_name, their_name]: &[String; 2], sides: [Side; 2]) -> Vec<String> {
    let mut cautions = Vec::new();
    if comparison.means.is_some() && sides.iter().all(Side::was_trained) {
        cautions.push(ONE_SEED_EACH.into());
    }
    if let Some(logged) = logged(comparison) {
        cautions.push(if comparison.difference.is_some() {
            "The interval is from the scatter of the logged checks, which are taken to be of the same questions.".into()
        } else {
            "One logged check each shows nothing of their noise.".into()
        });
        if !logged.only_sets.is_empty() {
            let sets = listed(logged.only_sets.iter().map(|set| excerpt(set, 60)), MAX_SETS_LISTED);
            cautions.push(format!("Only the sets that both have count: {sets}."));
        }
        return cautions;
    }
    if comparison.unmatched != [0, 0] {
        let [a, b] = comparison.unmatched.map(|unmatched| counted(unmatched, "question"));
        cautions.push(format!("Left out as unmatched: {a} of {our_name} and {b} of {their_name}."));
    }
    if comparison.id_conflicts > 0 {
        let ids = counted(comparison.id_conflicts, "id");
        cautions.push(format!("The runs use {ids} for different texts, so there only the text was matched."));
    }
    if comparison.differing_prompts > 0 {
        let questions = counted(comparison.differing_prompts, "matched question");
        cautions.push(format!("The prompt differs in wording or in earlier messages for {questions}."));
    }
    let [a, b] = sides.map(|side| side.analysis.scale);
    if a.top != b.top && !a.is_inferred && !b.is_inferred {
        let [a, b] = [a.top, b.top].map(score);
        cautions.push(format!("The scales top out at {a} and {b}: check that both runs used the same grader."));
    }
    if comparison.difference.is_some() {
        cautions.extend(caveats::few_questions(comparison.rows.len()));
    }
    cautions
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::analysis::Analysis;
    use crate::analysis::compare::compare;
    use crate::analysis::metric::Metric;
    use crate::testing::run_of;

    /// One check of four questions, each with a reward and with `fields` of its own.
    fn checked(rewards: [f64; 4], fields: impl Fn(usize) -> Value) -> Run {
        run_of((0..4).map(|at| {
            let mut row = json!({"split": "eval", "step": 0, "prompt": at.to_string(), "reward": rewards[at]});
            row.as_object_mut().unwrap().extend(fields(at).as_object().unwrap().clone());
            row
        }))
    }

    fn with_accuracy(rewards: [f64; 4], accuracies: [f64; 4]) -> Run {
        checked(rewards, |at| json!({"components": {"acc": accuracies[at]}}))
    }

    fn said(runs: [&Run; 2], metrics: [&str; 2]) -> Option<String> {
        let analyses = [0, 1].map(|at| Analysis::by_metric(runs[at], Metric::chosen(runs[at], metrics[at]).unwrap()));
        let [ours, theirs] = [0, 1].map(|at| Side { run: runs[at], analysis: &analyses[at], step: None });
        view(&compare(ours, theirs), ours, theirs).judged_metric
    }

    #[test]
    fn a_win_in_reward_does_not_hide_a_loss_in_the_metric_that_either_run_is_judged_by() {
        let ours = with_accuracy([0.9, 0.8, 0.9, 0.8], [0.5, 0.4, 0.5, 0.4]);
        let theirs = with_accuracy([0.5; 4], [0.9; 4]);
        // Four differences of −0.4 and −0.5 have an error of at least 0.453 / 3, and Student's t for them is 3.18.
        let loss = "This compares reward. In “acc” the difference is −0.45 (95%: −0.93 to +0.03), over 4 questions.";
        assert_eq!(said([&ours, &theirs], ["acc", REWARD]).unwrap(), loss);
        assert_eq!(said([&ours, &theirs], [REWARD, "acc"]).unwrap(), loss);
        assert_eq!(said([&ours, &theirs], [REWARD; 2]), None);
        let as_plain_metric = checked([0.5; 4], |_| json!({"metrics": {"acc": 0.9}}));
        assert_eq!(said([&ours, &as_plain_metric], ["acc", REWARD]).unwrap(), loss);
    }

    #[test]
    fn a_metric_that_answers_lack_is_named_and_one_that_equals_the_reward_is_not() {
        let ours = with_accuracy([0.9, 0.8, 0.9, 0.8], [0.9, 0.8, 0.9, 0.8]);
        let against = |with_metric: usize| {
            let fields = |at| if at < with_metric { json!({"components": {"acc": 0.5}}) } else { json!({}) };
            said([&ours, &checked([0.5; 4], fields)], ["acc", REWARD])
        };
        let lack = "This compares reward, and not “acc”: too few answers carry that in both runs.";
        assert_eq!([against(0).unwrap(), against(1).unwrap()], [lack; 2]);
        assert!(against(3).unwrap().ends_with("over 3 questions."));
        assert_eq!(against(4), None);
    }
}
