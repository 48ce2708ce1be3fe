//! A sweep as Markdown, and the cells of the two tables that the terminal shows too.

use super::SweepView;
use crate::report::markdown::{escape, item, section};

pub fn of(view: &SweepView) -> String {
    let mut blocks = vec![format!("## {}", escape(&view.headline)), escape(&view.advice), escape(&view.grouping)];
    blocks.push(table(settings_table(view)));
    let findings = view.findings.iter().map(|finding| item(&format!("{}.", finding.title), &finding.text));
    blocks.extend(section("Findings", findings.collect()));
    blocks.push(format!("### Runs\n\n{}", table(runs_table(view))));
    blocks.extend(section("Caveats", view.caveats.iter().map(|caveat| format!("- {}", escape(caveat))).collect()));
    blocks.join("\n\n") + "\n"
}

/// The first row holds the headings.
pub fn settings_table(view: &SweepView) -> Vec<[String; 5]> {
    let mut rows = vec![["Setting", "Standing", "Mean", "95% interval", "Runs"].map(String::from)];
    for setting in &view.settings {
        let (mean, interval) = (setting.mean_text(), setting.interval_text());
        rows.push([setting.name.clone(), setting.label.clone(), mean, interval, setting.seeds.clone()]);
    }
    rows
}

pub fn runs_table(view: &SweepView) -> Vec<[String; 7]> {
    let step = |step: Option<u32>| step.map_or("–".into(), |step| step.to_string());
    let mut rows = vec![["Run", "Status", "Steps", "Score", "95% interval", "Checkpoint", "Notes"].map(String::from)];
    for run in &view.runs {
        let mut notes = vec![run.note.clone(), run.finding_titles()];
        notes.retain(|note| !note.is_empty());
        rows.push([
            run.short_name.clone(),
            run.status.clone(),
            step(run.last_step),
            run.score_text(),
            run.interval_text(),
            step(run.checkpoint),
            notes.join("; "),
        ]);
    }
    rows
}

fn table<const N: usize>(rows: Vec<[String; N]>) -> String {
    let mut lines: Vec<String> =
        rows.into_iter().map(|row| format!("| {} |", row.map(|cell| escape(&cell)).join(" | "))).collect();
    lines.insert(1, format!("|{}", "---|".repeat(N)));
    lines.join("\n")
}
