//! Which file has the last word on how a run ended.

use crate::import::part::Part;
use crate::run::Step;

/// A log that stops earlier than another tells of an earlier attempt. Among the rest, a crash outranks a logger's
/// word that the run is complete, which it may give as the process dies.
pub fn settle(group: &mut [Part]) {
    let last_step = |part: &Part| -> Option<Step> { part.logged.last_step() };
    let is_complete = |part: &Part| part.run.details.status_is("complete");
    let has_crashed = |part: &Part| part.run.details.has_failed() || part.run.details.status_is("cancelled");
    if !group.iter().any(has_crashed) {
        return;
    }
    let Some(completed_at) = group.iter().filter(|part| is_complete(part)).map(last_step).max() else { return };
    let is_final_crash =
        |part: &Part| has_crashed(part) && last_step(part).is_none_or(|step| Some(step) >= completed_at);
    let ends_in_crash = group.iter().any(is_final_crash);
    for part in group {
        let is_outranked = if ends_in_crash { is_complete(part) } else { has_crashed(part) };
        if is_outranked {
            part.run.details.0.shift_remove("status");
        }
    }
}
