//! A comparison in words, and as JSON.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::verdict::tone_of;
use super::{Tile, Tone, caveats, interval, signed};
use crate::analysis::compare::{BestOnly, Comparison, Row, Side};
use crate::analysis::verdict::Outcome;
use crate::base::figures::{count, counted, score};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ComparisonView {
    pub names: [String; 2],
    pub headline: String,
    pub sentence: String,
    pub tone: Tone,
    pub tiles: Vec<Tile>,
    /// Set when the best check wins and the final one does not.
    pub best_only: Option<String>,
    pub caveats: Vec<String>,
}

pub fn view(comparison: &Comparison, ours: Side, theirs: Side) -> ComparisonView {
    let names = match [ours, theirs].map(|side| side.run.name()) {
        [a, b] if a == b => [a, format!("{b} (other)")],
        names => names,
    };
    let [our_name, their_name] = &names;
    let headline = match comparison.outcome {
        Outcome::Gain => format!("Better than {their_name}"),
        Outcome::Worse => format!("Worse than {their_name}"),
        Outcome::NoGain => format!("No clear difference from {their_name}"),
        Outcome::Undecided => format!("Cannot be compared with {their_name}"),
    };
    ComparisonView {
        headline,
        sentence: sentence(comparison, our_name, their_name, theirs),
        tone: tone_of(comparison.outcome),
        tiles: tiles(comparison),
        best_only: comparison.best_only.map(best_only),
        caveats: cautions(comparison, &names, [ours, theirs]),
        names,
    }
}

fn sentence(comparison: &Comparison, our_name: &str, their_name: &str, theirs: Side) -> String {
    let [Some(our_step), Some(their_step)] = comparison.steps else {
        let name = if comparison.steps[0].is_none() { our_name } else { their_name };
        return format!("{name} has no scored validation rollouts, and training reward cannot stand in for them.");
    };
    let Some(means) = comparison.means else {
        return "No question is scored in both at these steps, by id or by text.".into();
    };
    let [our_mean, their_mean] = means.map(score);
    let matched = counted(comparison.rows.len(), "matched question");
    let has_several_checks = theirs.steps().nth(1).is_some();
    let at = if has_several_checks { format!(" at step {their_step}") } else { String::new() };
    format!(
        "At step {our_step}, {our_name} scores {our_mean} against {their_mean} for {their_name}{at}, over {matched}."
    )
}

fn tiles(comparison: &Comparison) -> Vec<Tile> {
    let Some([our_mean, their_mean]) = comparison.means else { return Vec::new() };
    let mut tiles = vec![Tile::plain(format!("{} vs {}", score(our_mean), score(their_mean)), "validation reward")];
    if let Some(difference) = comparison.difference {
        let tone = tone_of(comparison.outcome);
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
         The best was picked on these same questions, which flatters it."
    )
}

fn cautions(comparison: &Comparison, [our_name, their_name]: &[String; 2], sides: [Side; 2]) -> Vec<String> {
    let mut cautions = Vec::new();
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

pub fn to_json(comparison: &Comparison, ours: Side, theirs: Side) -> Value {
    let view = view(comparison, ours, theirs);
    let side = |at: usize| {
        json!({
            "name": view.names[at],
            "step": comparison.steps[at],
            "mean": comparison.means.map(|means| means[at]),
            "unmatched": comparison.unmatched[at],
        })
    };
    let question = |row: &Row| {
        let ids = [&ours.run.prompts[row.prompts[0]].id, &theirs.run.prompts[row.prompts[1]].id];
        json!({"ids": ids, "means": row.means, "difference": row.difference})
    };
    json!({
        "run": side(0),
        "against": side(1),
        "outcome": comparison.outcome,
        "difference": super::json::estimate(comparison.difference),
        "matched": comparison.rows.len(),
        "wins": comparison.wins,
        "ties": comparison.ties,
        "losses": comparison.losses,
        "only_best_wins_at": comparison.best_only.map(|found| found.best_step),
        "questions": Value::from_iter(comparison.rows.iter().map(question)),
        "settings": comparison.settings,
        "headline": view.headline,
        "caveats": view.caveats,
    })
}
