//! What went wrong in a sweep: runs that collapsed, died or cannot be read.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::runs::{COLLAPSED, FAILED, RunView, UNREADABLE, trouble};
use super::{MAX_LISTED, MAX_NAME_CHARS, in_words, point, setting_name};
use crate::analysis::findings::Kind;
use crate::analysis::sweep::names::telling_excerpt;
use crate::analysis::sweep::{Member, Sweep};
use crate::base::figures::counted;
use crate::report::{Tone, listed};
use crate::run::excerpt;

/// Of each kind. The table of runs has the rest.
const MAX_TOLD: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepFinding {
    pub title: String,
    pub tone: Tone,
    pub text: String,
    /// The name of the run whose own page says why, and the finding there that does.
    pub evidence: Option<(String, Kind)>,
}

pub(super) fn of(members: &[Member], sweep: &Sweep, runs: &[RunView]) -> Vec<SweepFinding> {
    let with = |wanted: &str| -> Vec<&RunView> {
        runs.iter().filter(|run| trouble(&members[run.index], sweep, run.index) == Some(wanted)).collect()
    };
    let name =
        |run: &RunView| telling_excerpt(&run.short_name, runs.iter().map(|run| &*run.short_name), MAX_NAME_CHARS);
    let names = |some: &[&RunView]| listed(some.iter().map(|run| name(run)), MAX_LISTED);
    let mut findings = Vec::new();
    let collapsed = with(COLLAPSED);
    findings.extend(collapsed.iter().take(MAX_TOLD).filter_map(|run| collapse(sweep, run, &name(run))));
    if let Some(rest) = collapsed.get(MAX_TOLD..).filter(|rest| !rest.is_empty()) {
        findings.push(plain("Collapsed", Tone::Bad, format!("So did {}.", names(rest))));
    }

    let failed = with(FAILED);
    if !failed.is_empty() {
        let last = failed.iter().filter_map(|run| run.last_step).max().unwrap_or(0);
        let text = match failed[..] {
            [run] => format!("{} ended at step {last}, too early to compare.", name(run)),
            _ => format!(
                "These {} ended by step {last}, too early to compare: {}.",
                in_words(failed.len()),
                names(&failed)
            ),
        };
        findings.push(plain("Failed", Tone::Bad, text));
    }

    let mut unread: BTreeSet<String> =
        with(UNREADABLE).iter().map(|run| format!("{}: {}", name(run), run.note)).collect();
    for (file, cause) in members.iter().flat_map(|member| member.run.notices.passed_over()) {
        unread.insert(format!("{file}: {cause}"));
    }
    findings.extend(unread.iter().take(MAX_TOLD).map(|text| plain("Not read", Tone::Warning, excerpt(text, 300))));
    if unread.len() > MAX_TOLD {
        let text = format!("{} could not be read either.", counted(unread.len() - MAX_TOLD, "more file"));
        findings.push(plain("Not read", Tone::Warning, text));
    }
    findings
}

fn collapse(sweep: &Sweep, run: &RunView, name: &str) -> Option<SweepFinding> {
    let collapse = sweep.progress[run.index].collapse?;
    let what = if collapse.kind == Kind::TrainingCollapse { "training reward" } else { "validation" };
    let setting = sweep.grouping.setting_of[run.index];
    let consequence = match sweep.score(run.index) {
        Some(score) if collapse.onset <= score.step => "Its score counts against its setting.".into(),
        Some(_) if sweep.ranking.settings[setting].sample.has_unscored_collapse => {
            format!("That was after {}, but its setting cannot be named best.", point(sweep))
        }
        Some(_) => format!("That was after {}, so its score does not show it.", point(sweep)),
        None => "It has no score, so its setting cannot be named best.".into(),
    };
    let names_setting = run.name.contains(&sweep.grouping.settings[setting].name);
    let of_setting = if names_setting { String::new() } else { format!(" ({})", setting_name(sweep, setting)) };
    let text = format!("{name}{of_setting}: {what} fell from step {}. {consequence}", collapse.onset);
    Some(SweepFinding { evidence: Some((run.name.clone(), collapse.kind)), ..plain("Collapsed", Tone::Bad, text) })
}

fn plain(title: &str, tone: Tone, text: String) -> SweepFinding {
    SweepFinding { title: title.into(), tone, text, evidence: None }
}
