//! Folds the signs of one breakdown into one story, in the order of their onsets.

use super::{Finding, Kind};
use crate::run::Step;

/// A sign that begins within this share of the run after the others have ended still belongs with them.
const MAX_GAP: f64 = 0.1;

/// The kinds in each story. A sign that stands alone is in none.
pub fn of(findings: &[Finding], last_step: Step) -> Vec<Vec<Kind>> {
    let is_part = |finding: &&Finding| finding.kind().is_breakdown() || finding.kind() == Kind::ValidationDecline;
    let mut signs: Vec<&Finding> = findings.iter().filter(is_part).collect();
    signs.sort_by_key(|finding| finding.steps[0]);
    // Validation is known to fall only from its last good check, which would put it before its causes.
    signs.sort_by_key(|finding| finding.kind() == Kind::ValidationDecline);

    let mut stories: Vec<Vec<Kind>> = Vec::new();
    let mut end: Step = 0;
    for sign in signs {
        let gap = f64::from(sign.steps[0].saturating_sub(end));
        match stories.last_mut() {
            Some(story) if gap <= MAX_GAP * f64::from(last_step) => story.push(sign.kind()),
            _ => stories.push(vec![sign.kind()]),
        }
        end = end.max(sign.steps[1]);
    }
    stories.retain(|story| story.len() > 1);
    stories
}
