//! The state machine that follows one address, one set of files or an index. It has no clock and makes no requests:
//! it is given events and the time, and its state says what to do.
//!
//! ```text
//! Stopped ──Planned(Every)──▶ Waiting ──Tick──▶ Polling ──Answered(Ok)──▶ Waiting or Stopped, as planned
//!                             Retrying ─Tick──▶    └─────Answered(Err)──▶ Retrying
//!                             Paused ───Tick──▶
//! ```
//!
//! A tick in a hidden or busy page leads to `Paused`. No failure leads to `Stopped`, and the engine answers every poll,
//! if only with a time-out.

use crate::engine::{Failure, Remedy};

const MAX_BACKOFF_SECONDS: f64 = 300.0;
/// A server that asks for a longer wait most likely has a wrong clock.
const MAX_RETRY_AFTER_SECONDS: f64 = 86_400.0;
const MAX_PAUSE_CHECK_SECONDS: f64 = 1.0;
/// A host with no ranges and no validators sends the whole file at every poll. So after a poll that found nothing,
/// the wait is at least this many times as long as the poll took.
const REST_PER_POLL_TIME: f64 = 4.0;
/// A file that is being replaced is missing for a moment. After this many polls, that is not the cause.
const BRIEF_FAILURES: u32 = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Plan {
    Every { seconds: f64 },
    Never(Reason),
}

/// Why something is not followed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reason {
    Ended,
    RefreshIsOff,
    /// The browser gives these files only once.
    FilesWerePicked,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Stopped(Reason),
    Waiting { due_ms: f64 },
    Polling { since_ms: f64 },
    Retrying { due_ms: f64 },
    Paused { due_ms: f64 },
}

pub enum Event {
    Planned(Plan),
    /// Time has passed. The page `is_paused` while it is hidden, or is opening something.
    Tick {
        is_paused: bool,
    },
    /// Something shows that a poll is needed now, whatever the plan.
    Prompted,
    /// With whether anything had changed.
    Answered(Result<bool, Failure>),
    /// A change was found by other means than a poll.
    Changed,
}

/// The failure of the last poll.
#[derive(Debug, Clone, PartialEq)]
pub struct Trouble {
    pub failure: Failure,
    pub wait_seconds: f64,
    failures_in_a_row: u32,
}

impl Trouble {
    /// Whether waiting is unlikely to cure it.
    pub fn needs_user(&self) -> bool {
        match self.failure.remedy {
            Remedy::Retry { .. } => false,
            Remedy::SignIn => true,
            _ => self.failures_in_a_row > BRIEF_FAILURES,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Follower {
    plan: Plan,
    pub state: State,
    /// It stays through the next poll, until that succeeds.
    pub trouble: Option<Trouble>,
    pub opened_ms: f64,
    /// When the data was last known to be current.
    pub checked_ms: f64,
    /// When a change was last seen.
    pub changed_ms: Option<f64>,
}

impl Follower {
    pub fn new(plan: Plan, now_ms: f64) -> Self {
        let state = at_rest(plan, now_ms, 0.0);
        Self { plan, state, trouble: None, opened_ms: now_ms, checked_ms: now_ms, changed_ms: None }
    }

    /// When it next needs a [`Event::Tick`].
    pub fn due_ms(&self) -> Option<f64> {
        match self.state {
            State::Waiting { due_ms } | State::Retrying { due_ms } | State::Paused { due_ms } => Some(due_ms),
            State::Stopped(_) | State::Polling { .. } => None,
        }
    }

    /// Says whether a poll is to begin. Its outcome must come back as [`Event::Answered`].
    pub fn handle(&mut self, event: Event, now_ms: f64) -> bool {
        let was_polling = matches!(self.state, State::Polling { .. });
        match (event, self.state) {
            (Event::Planned(plan), _) if plan == self.plan => {}
            (Event::Planned(plan), State::Polling { .. }) => self.plan = plan,
            (Event::Planned(plan), _) => {
                self.plan = plan;
                self.trouble.take_if(|_| matches!(plan, Plan::Never(_)));
                self.state = at_rest(plan, now_ms, 0.0);
            }

            (Event::Tick { .. }, _) if self.due_ms().is_none_or(|due_ms| now_ms < due_ms) => {}
            (Event::Tick { is_paused: true }, _) => {
                let seconds = self.interval_seconds().min(MAX_PAUSE_CHECK_SECONDS);
                self.state = State::Paused { due_ms: now_ms + seconds * 1000.0 };
            }
            (Event::Prompted, State::Polling { .. }) => {}
            (Event::Tick { is_paused: false } | Event::Prompted, _) => self.state = State::Polling { since_ms: now_ms },

            (Event::Answered(Ok(has_changed)), State::Polling { since_ms }) => {
                self.trouble = None;
                self.checked_ms = now_ms;
                if has_changed {
                    self.changed_ms = Some(now_ms);
                }
                let rest_ms = if has_changed { 0.0 } else { (now_ms - since_ms) * REST_PER_POLL_TIME };
                self.state = at_rest(self.plan, now_ms, rest_ms.min(MAX_BACKOFF_SECONDS * 1000.0));
            }
            (Event::Answered(Err(failure)), State::Polling { .. }) => {
                let trouble = self.trouble_after(failure);
                self.state = State::Retrying { due_ms: now_ms + trouble.wait_seconds * 1000.0 };
                self.trouble = Some(trouble);
            }
            // It answers the poll of a follower that this one has replaced.
            (Event::Answered(_), _) => {}

            (Event::Changed, _) => self.changed_ms = Some(now_ms),
        }
        !was_polling && matches!(self.state, State::Polling { .. })
    }

    /// One that is polled only when it is prompted still retries.
    fn interval_seconds(&self) -> f64 {
        match self.plan {
            Plan::Every { seconds } => seconds,
            Plan::Never(_) => MAX_PAUSE_CHECK_SECONDS,
        }
    }

    /// The wait doubles with each failure in a row. The server can lengthen it, but not shorten it.
    fn trouble_after(&self, failure: Failure) -> Trouble {
        let failures_in_a_row = self.trouble.as_ref().map_or(0, |trouble| trouble.failures_in_a_row) + 1;
        let interval_seconds = self.interval_seconds();
        let doubled_seconds = interval_seconds * f64::from(2_u32.saturating_pow(failures_in_a_row));
        let mut wait_seconds = doubled_seconds.min(MAX_BACKOFF_SECONDS).max(interval_seconds);
        if let Remedy::Retry { after_seconds: Some(asked_seconds) } = failure.remedy {
            wait_seconds = wait_seconds.max(asked_seconds.min(MAX_RETRY_AFTER_SECONDS));
        }
        Trouble { failure, wait_seconds, failures_in_a_row }
    }
}

fn at_rest(plan: Plan, now_ms: f64, least_wait_ms: f64) -> State {
    match plan {
        Plan::Every { seconds } => State::Waiting { due_ms: now_ms + least_wait_ms.max(seconds * 1000.0) },
        Plan::Never(reason) => State::Stopped(reason),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Event = Event::Tick { is_paused: false };

    fn every(seconds: f64) -> Follower {
        Follower::new(Plan::Every { seconds }, 0.0)
    }

    /// Fails its next poll, and returns the wait that follows.
    fn fail(follower: &mut Follower, after_seconds: Option<f64>) -> f64 {
        let now_ms = follower.due_ms().unwrap();
        assert!(follower.handle(TICK, now_ms));
        let failure = Failure { message: "Busy.".into(), remedy: Remedy::Retry { after_seconds } };
        follower.handle(Event::Answered(Err(failure)), now_ms);
        (follower.due_ms().unwrap() - now_ms) / 1000.0
    }

    #[test]
    fn the_wait_doubles_up_to_five_minutes_and_a_success_resets_it() {
        let mut follower = every(50.0);
        assert_eq!([(); 4].map(|()| fail(&mut follower, None)), [100.0, 200.0, 300.0, 300.0]);
        follower.handle(TICK, 1e6);
        follower.handle(Event::Answered(Ok(false)), 1e6);
        assert_eq!((follower.state, &follower.trouble), (State::Waiting { due_ms: 1_050_000.0 }, &None));
        assert_eq!(fail(&mut follower, None), 100.0);
    }

    #[test]
    fn the_server_can_lengthen_the_wait_but_not_shorten_it() {
        let mut follower = every(5.0);
        assert_eq!([1.0, 3600.0, -9.0].map(|seconds| fail(&mut follower, Some(seconds))), [10.0, 3600.0, 40.0]);
    }

    #[test]
    fn a_failure_never_makes_polling_faster() {
        assert_eq!(fail(&mut every(600.0), None), 600.0);
    }

    #[test]
    fn one_poll_is_under_way_at_a_time() {
        let mut follower = every(5.0);
        assert!(!follower.handle(TICK, 4999.0));
        assert!(follower.handle(TICK, 5000.0));
        for event in [TICK, Event::Prompted, Event::Planned(Plan::Every { seconds: 1.0 }), TICK] {
            assert!(!follower.handle(event, 60_000.0));
        }
        follower.handle(Event::Answered(Ok(true)), 60_000.0);
        assert_eq!(follower.state, State::Waiting { due_ms: 61_000.0 });
    }

    #[test]
    fn a_paused_page_polls_within_a_second_of_coming_back() {
        let mut follower = every(60.0);
        assert!(!follower.handle(Event::Tick { is_paused: true }, 60_000.0));
        assert_eq!(follower.state, State::Paused { due_ms: 61_000.0 });
        assert!(follower.handle(TICK, 61_000.0));
    }

    #[test]
    fn a_slow_poll_that_finds_nothing_is_followed_by_a_longer_rest() {
        let mut follower = every(5.0);
        follower.handle(TICK, 5000.0);
        follower.handle(Event::Answered(Ok(false)), 15_000.0);
        assert_eq!(follower.due_ms(), Some(55_000.0));
    }

    #[test]
    fn one_that_is_stopped_polls_once_when_it_is_prompted() {
        let mut follower = Follower::new(Plan::Never(Reason::RefreshIsOff), 0.0);
        assert!(!follower.handle(TICK, 1e9) && follower.handle(Event::Prompted, 1e9));
        follower.handle(Event::Answered(Ok(true)), 1e9);
        assert_eq!((follower.state, follower.changed_ms), (State::Stopped(Reason::RefreshIsOff), Some(1e9)));
    }
}
