//! Turns what each file gave into runs.

use super::OpenError;
use super::part::Part;
use super::restarts;
use crate::run::{FileSummary, Run};

pub fn runs(parts: Vec<Part>, refusals: &[OpenError]) -> Vec<Run> {
    let mut runs: Vec<Run> = parts.into_iter().map(|part| finish(part, refusals)).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.rollouts.len()));
    runs
}

fn finish(mut part: Part, refusals: &[OpenError]) -> Run {
    restarts::mark(&mut part);
    let mut run = part.run;
    if run.details.text("name").or_else(|| run.details.text("id")).is_none() {
        run.details.set("name", part.path.rsplit('/').next().unwrap_or_default());
    }
    for OpenError { file, fault } in refusals {
        run.notices.add(file, None, format!("Passed over: {fault}"));
        run.files.push(FileSummary { path: file.clone(), format: None, outcome: fault.to_string() });
    }
    run
}
