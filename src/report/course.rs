//! The headline of a run that has too little validation to judge: what its training reward did.

use super::verdict::VerdictView;
use super::{Tile, Tone};
use crate::analysis::checks::Basis;
use crate::analysis::collapse::Recovery;
use crate::analysis::course::{Course, Direction};
use crate::base::figures::score;

/// The advice stays, since it says that this cannot show a gain.
pub fn lead_with(Course { direction, trend }: Course, is_resumed: bool, view: &mut VerdictView) {
    let since = if is_resumed { format!(" from step {}", trend.steps[0]) } else { String::new() };
    let (what, tone) = match direction {
        Direction::Rose => (format!("rose{since}"), Tone::Neutral),
        Direction::RoseThenStalled => (format!("rose{since}, then stalled"), Tone::Neutral),
        Direction::Stalled if is_resumed => (format!("held level{since}"), Tone::Neutral),
        Direction::Stalled => ("shows no clear rise".into(), Tone::Warning),
        Direction::Fell => (format!("fell{since}"), Tone::Warning),
        Direction::Collapsed(collapse) => match collapse.recovery {
            Recovery::None => (format!("collapsed from step {}", collapse.onset), Tone::Bad),
            Recovery::Partial => (format!("collapsed from step {}, and partly recovered", collapse.onset), Tone::Bad),
            Recovery::Full => (format!("collapsed from step {}, and recovered", collapse.onset), Tone::Warning),
        },
    };
    let levels = match direction {
        Direction::Collapsed(collapse) if collapse.recovery == Recovery::None => vec![collapse.held, collapse.end],
        Direction::Collapsed(collapse) => vec![collapse.held, collapse.lowest, collapse.end],
        _ => vec![trend.start, trend.end],
    };
    let label = match direction {
        Direction::Collapsed(_) => "training reward, from its best stretch to its last",
        _ => "training reward, first fifth to last",
    };
    let validation = if view.basis == Basis::None { "no validation" } else { "too little validation" };
    view.headline = format!("Training reward {what}; {validation}");
    view.tone = tone;
    view.is_about_training = true;
    view.tiles.insert(0, Tile::plain(levels.into_iter().map(score).collect::<Vec<_>>().join(" → "), label));
}
