//! How long to wait after a poll of a live run fails, and what to say when the run has gone quiet.

use crate::base::figures::counted;

const MAX_BACKOFF_SECONDS: f64 = 300.0;
/// A live run with no news for this long has stopped reporting.
const SILENT_AFTER_MINUTES: f64 = 30.0;

/// The wait before the next poll. It doubles with each failure in a row.
#[derive(Debug, Clone, Copy)]
pub struct Backoff {
    interval_seconds: f64,
    wait_seconds: f64,
}

impl Backoff {
    pub fn new(interval_seconds: f64) -> Self {
        Self { interval_seconds, wait_seconds: interval_seconds }
    }

    pub fn wait_seconds(self) -> f64 {
        self.wait_seconds
    }

    pub fn reset(&mut self) {
        self.wait_seconds = self.interval_seconds;
    }

    /// `retry_after_seconds` is the wait that the server asked for.
    pub fn lengthen(&mut self, retry_after_seconds: Option<f64>) {
        let wanted_seconds = (self.wait_seconds * 2.0).max(retry_after_seconds.unwrap_or(0.0));
        self.wait_seconds = wanted_seconds.min(MAX_BACKOFF_SECONDS.max(self.interval_seconds));
    }

    pub fn retry_notice(self, failure: &str) -> String {
        let wait = counted(self.wait_seconds.ceil() as usize, "second");
        format!("{failure} This is the last good data. Trying again in {wait}.")
    }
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
    fn the_wait_doubles_up_to_five_minutes_and_a_success_resets_it() {
        let mut backoff = Backoff::new(50.0);
        for expected_seconds in [100.0, 200.0, 300.0, 300.0] {
            backoff.lengthen(None);
            assert_eq!(backoff.wait_seconds(), expected_seconds);
        }
        backoff.reset();
        assert_eq!(backoff.wait_seconds(), 50.0);
    }

    #[test]
    fn the_server_can_lengthen_the_wait_but_not_shorten_it() {
        let mut backoff = Backoff::new(5.0);
        backoff.lengthen(Some(1.0));
        assert_eq!(backoff.wait_seconds(), 10.0);
        backoff.lengthen(Some(44.5));
        assert_eq!(backoff.retry_notice("Busy."), "Busy. This is the last good data. Trying again in 45 seconds.");
    }

    #[test]
    fn a_failure_never_makes_polling_faster() {
        let mut backoff = Backoff::new(600.0);
        backoff.lengthen(None);
        assert_eq!(backoff.wait_seconds(), 600.0);
    }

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
