//! What the page follows: the run on screen, the runs that it is compared with, and their index. Each has a
//! [`Follower`] of its own, so that one which fails holds up no other.

use super::follower::{Event, Follower, Plan, Reason};
use crate::engine::OriginId;
use crate::engine::queries::summary::Summary;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Target {
    Index,
    Runs(OriginId),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Following {
    followers: Vec<(Target, Follower)>,
}

impl Following {
    /// Follows what `summary` has on show, and nothing else. `can_look_again` is asked about local files.
    pub fn plan(
        &mut self,
        summary: &Summary,
        refresh_seconds: Option<f64>,
        can_look_again: &dyn Fn(OriginId) -> bool,
        now_ms: f64,
    ) {
        let by_setting = refresh_seconds.map_or(Plan::Never(Reason::RefreshIsOff), |seconds| Plan::Every { seconds });
        let mut plans = Vec::from_iter(summary.runs.is_listed.then_some((Target::Index, by_setting)));
        for feed in &summary.feeds {
            let plan = if feed.has_ended {
                Plan::Never(Reason::Ended)
            } else if feed.is_local && !can_look_again(feed.origin) {
                Plan::Never(Reason::FilesWerePicked)
            } else {
                by_setting
            };
            plans.push((Target::Runs(feed.origin), plan));
        }

        self.followers.retain(|(target, _)| plans.iter().any(|(planned, _)| planned == target));
        for (target, plan) in plans {
            if self.get(target).is_none() {
                self.followers.push((target, Follower::new(plan, now_ms)));
            }
            self.handle(target, Event::Planned(plan), now_ms);
        }
    }

    /// For one that has just been opened again. The next plan gives it a new follower.
    pub fn forget(&mut self, target: Target) {
        self.followers.retain(|(followed, _)| *followed != target);
    }

    pub fn all(&self) -> &[(Target, Follower)] {
        &self.followers
    }

    pub fn get(&self, target: Target) -> Option<&Follower> {
        self.followers.iter().find(|(followed, _)| *followed == target).map(|(_, follower)| follower)
    }

    /// As [`Follower::handle`].
    pub fn handle(&mut self, target: Target, event: Event, now_ms: f64) -> bool {
        let found = self.followers.iter_mut().find(|(followed, _)| *followed == target);
        found.is_some_and(|(_, follower)| follower.handle(event, now_ms))
    }

    /// When [`Self::tick`] is next needed.
    pub fn due_ms(&self) -> Option<f64> {
        self.followers.iter().filter_map(|(_, follower)| follower.due_ms()).reduce(f64::min)
    }

    /// Returns those whose polls are to begin.
    pub fn tick(&mut self, is_paused: bool, now_ms: f64) -> Vec<Target> {
        let mut due = Vec::new();
        for (target, follower) in &mut self.followers {
            if follower.handle(Event::Tick { is_paused }, now_ms) {
                due.push(*target);
            }
        }
        due
    }
}
