//! What the page says of how current its data is: whether it is followed, when it last changed, and what went wrong.

use super::follower::{Follower, Reason, State, Trouble};
use super::following::Target;
use crate::base::figures::counted;
use crate::engine::queries::feeds::Feed;
use crate::engine::queries::summary::Summary;

const MINUTE_MS: f64 = 60_000.0;
/// A live run with no news for this long has stopped reporting.
const SILENT_AFTER_MINUTES: f64 = 30.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Freshness {
    pub label: &'static str,
    pub tone: &'static str,
    pub explanation: &'static str,
    pub last_change: String,
}

impl Freshness {
    pub fn of(follower: &Follower, changed_ms: Option<f64>, now_ms: f64) -> Self {
        let (label, tone, explanation) = match follower.state {
            State::Stopped(Reason::Ended) => ("Not followed", "neutral", "Its status is final."),
            State::Stopped(Reason::RefreshIsOff) => ("Not followed", "neutral", "This page does not look for updates."),
            State::Stopped(Reason::FilesWerePicked) => {
                ("Not followed", "neutral", "The browser gives these files only once. Drop them here to follow them.")
            }
            _ if follower.trouble.is_some() => ("Not updating", "warn", "The last look for updates failed."),
            State::Paused { .. } => ("Paused", "neutral", "Updates wait while the page is hidden or is opening a run."),
            State::Waiting { .. } | State::Polling { .. } | State::Retrying { .. } => {
                ("Following", "info", "New steps appear as they are written.")
            }
        };
        let last_change = match (changed_ms, follower.state) {
            (Some(changed_ms), _) => format!("changed {}", ago(now_ms - changed_ms)),
            (None, State::Stopped(_)) => format!("read {}", ago(now_ms - follower.opened_ms)),
            (None, _) => "no change seen yet".into(),
        };
        Self { label, tone, explanation, last_change }
    }
}

/// A change that was seen, or else the date that the run or its server gives. `own_files_ms` is when its files were
/// written, for one of several local runs: there a change that was seen may be another's.
pub fn last_change_ms(seen_ms: Option<f64>, dated_ms: Option<f64>, own_files_ms: Option<f64>) -> Option<f64> {
    if seen_ms.is_some() { own_files_ms.or(seen_ms) } else { dated_ms.or(own_files_ms) }
}

/// Whether a live run's status may be out of date, since it has gone quiet or cannot be reached.
pub fn is_stale(follower: &Follower, changed_ms: Option<f64>) -> bool {
    follower.trouble.is_some() || quiet_minutes(follower, changed_ms) >= SILENT_AFTER_MINUTES
}

/// Time in which nobody looked does not count.
fn quiet_minutes(follower: &Follower, changed_ms: Option<f64>) -> f64 {
    (follower.checked_ms - changed_ms.unwrap_or(follower.opened_ms)) / MINUTE_MS
}

/// `None` for an index.
pub fn feed_of(summary: &Summary, target: Target) -> Option<&Feed> {
    summary.feeds.iter().find(|feed| Target::Runs(feed.origin) == target)
}

pub fn retry_notice(trouble: &Trouble, feed: Option<&Feed>) -> String {
    let seconds = trouble.wait_seconds.ceil() as usize;
    let wait = if seconds < 120 { counted(seconds, "second") } else { duration_text(seconds.div_ceil(60)) };
    let data = match feed {
        Some(feed) if !feed.is_shown => format!("“{}” is compared by its last good data.", feed.name),
        _ => "This is the last good data.".into(),
    };
    format!("{} {data} Trying again in {wait}.", trouble.failure.message)
}

/// What is known of whether a run still reports.
#[derive(Debug, Clone, Copy)]
pub struct Activity {
    pub is_live: bool,
    /// The run's own status says so.
    pub is_stalled: bool,
    pub quiet_minutes: f64,
}

impl Activity {
    pub fn of(summary: &Summary, follower: &Follower, changed_ms: Option<f64>) -> Self {
        let quiet_minutes = quiet_minutes(follower, changed_ms);
        Self { is_live: summary.is_live, is_stalled: summary.is_stalled, quiet_minutes }
    }

    pub fn warning(self) -> Option<String> {
        if self.is_live && self.quiet_minutes >= SILENT_AFTER_MINUTES {
            let duration = duration_text(self.quiet_minutes as usize);
            Some(format!("This run has stopped reporting: nothing new for {duration}."))
        } else if self.is_stalled {
            Some("This run has stopped reporting: its status is “stalled”.".into())
        } else {
            None
        }
    }
}

fn ago(elapsed_ms: f64) -> String {
    match (elapsed_ms / MINUTE_MS) as usize {
        0 => "just now".into(),
        minutes => format!("{} ago", duration_text(minutes)),
    }
}

/// In the largest unit of which there are at least two.
fn duration_text(minutes: usize) -> String {
    let hours = minutes / 60;
    let days = hours / 24;
    if days >= 2 {
        counted(days, "day")
    } else if hours >= 2 {
        counted(hours, "hour")
    } else {
        counted(minutes, "minute")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_run_has_stopped_reporting_after_half_an_hour() {
        let quiet = Activity { is_live: true, is_stalled: false, quiet_minutes: 30.0 };
        assert_eq!(quiet.warning().unwrap(), "This run has stopped reporting: nothing new for 30 minutes.");
        assert_eq!(Activity { quiet_minutes: 29.9, ..quiet }.warning(), None);
        assert_eq!(Activity { is_live: false, ..quiet }.warning(), None);
    }

    #[test]
    fn a_stalled_status_is_reported_at_once() {
        let stalled = Activity { is_live: true, is_stalled: true, quiet_minutes: 0.0 };
        assert_eq!(stalled.warning().unwrap(), "This run has stopped reporting: its status is “stalled”.");
    }

    #[test]
    fn a_duration_changes_unit_at_two_of_the_next() {
        assert_eq!([119, 120, 2879, 2880].map(duration_text), ["119 minutes", "2 hours", "47 hours", "2 days"]);
    }
}
