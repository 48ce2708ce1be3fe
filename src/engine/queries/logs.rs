//! The run's own log.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
use crate::run::LogEntry;

/// More than this many are not levels, but a field that was misread.
const MAX_LEVELS: usize = 12;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogsPage {
    /// Empty for every level.
    pub level: String,
    /// How many of the newest entries to give.
    pub limit: usize,
    /// The entries from this one on are given even beyond the limit, so that a growing log keeps what is being read.
    pub kept_from: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Logs {
    /// Each level with its count, in the order first met.
    pub levels: Vec<(String, usize)>,
    /// How many entries of the level come before these.
    pub earlier: usize,
    /// Oldest first.
    pub entries: Vec<LogEntry>,
}

impl RunQuery for LogsPage {
    type Answer = Logs;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<Logs, Failure> {
        let logs = &open.run.logs;
        let mut levels: Vec<(String, usize)> = Vec::new();
        for entry in logs {
            match levels.iter().position(|(level, _)| *level == entry.level) {
                Some(known) => levels[known].1 += 1,
                None if levels.len() < MAX_LEVELS => levels.push((entry.level.clone(), 1)),
                None => {}
            }
        }
        let matching = logs.iter().filter(|entry| self.level.is_empty() || entry.level == self.level);
        let earlier = matching.clone().count().saturating_sub(self.limit).min(self.kept_from.unwrap_or(usize::MAX));
        Ok(Logs { levels, earlier, entries: matching.skip(earlier).cloned().collect() })
    }
}
