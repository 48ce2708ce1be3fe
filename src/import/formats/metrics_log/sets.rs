//! Validation sets that are named within their curves' names, as in `eval/gsm8k/score` or `val/text/test_score`.

use crate::base::limits::Limit;
use crate::import::{names, series};
use crate::run::{Scalars, Split, logged};

/// In a set's place, these stand for validation as a whole.
const WHOLE: [&str; 6] = ["all", "overall", "avg", "average", "mean", "total"];

/// Moves the curves of each such set into that set's mode.
pub fn lift(curves: &mut Scalars) -> Result<(), Limit> {
    let eval = Split::Eval.key();
    let reward_of_whole = series::reward_name(curves, eval);
    let mut sets: Vec<String> = Vec::new();
    for name in curves.names(eval) {
        // What training logs too is a part of the reward, such as `format/score`.
        let is_in_training = curves.series(Split::Train.key(), name).next().is_some();
        if let Some((set, score)) = set_and_score(name)
            && !is_in_training
            && reward_of_whole.as_deref().is_none_or(|reward| reward == score)
        {
            sets.push(set.into());
        }
    }
    // The longest goes first, since one set's name may begin with another's.
    sets.sort();
    for set in sets.iter().rev() {
        let is_whole = WHOLE.contains(&set.as_str());
        if is_whole && reward_of_whole.is_some() {
            continue;
        }
        let mode = if is_whole { eval.into() } else { format!("{}{set}", logged::SET_MODE_PREFIX) };
        let prefix = format!("{set}/");
        let own: Vec<String> = curves.names(eval).filter(|name| name.starts_with(&prefix)).map(String::from).collect();
        for name in own {
            curves.rename([eval, &name], [&mode, &name[prefix.len()..]])?;
        }
    }
    Ok(())
}

fn set_and_score(name: &str) -> Option<(&str, &str)> {
    if series::is_reward(name) || series::component(name).is_some() {
        return None;
    }
    let mut cuts = name.match_indices('/').map(|(at, _)| (&name[..at], &name[at + 1..]));
    let (set, score) = cuts.find(|(_, score)| series::is_reward(score) || names::is_accuracy(score))?;
    let is_section = names::mentions_reward(set) || ["time", "timing", "timing_s", "perf", "best"].contains(&set);
    (!is_section && !names::is_spread(set)).then_some((set, score))
}
