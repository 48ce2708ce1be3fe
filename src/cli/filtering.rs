//! The flags that choose and sort rollouts, in the page's own filter language.

use std::rc::Rc;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::terminal::{strip_controls, warn};
use crate::analysis::Analysis;
use crate::run::{Run, Split, Step};
use crate::select::{Selected, Selection, Selector, Sort};

#[derive(clap::Args)]
pub struct FilterFlags {
    /// An expression such as `reward < 0.2 and split = eval`, or text to search for.
    #[arg(long, value_name = "EXPR", default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    filter: String,
    /// Only the validation answers of the last complete check.
    #[arg(long)]
    last_check: bool,
}

impl FilterFlags {
    pub fn select(&self, selector: &Selector, run: &Run, sort: Sort) -> Result<Rc<Selected>, String> {
        let mut selection = Selection { text: self.filter.clone(), sort, ..Selection::default() };
        if self.last_check {
            let last = last_check(run).ok_or("This run has no validation answers, so it has no last check.")?;
            selection.split = Some(Split::Eval);
            selection.steps = Some((last, last));
        }
        let selected = pollster::block_on(selector.select(selection)).map_err(|error| error.to_string())?;
        let Some(error) = &selected.error else { return Ok(selected) };
        let column = self.filter[..error.range_bytes.start].chars().count() + 1;
        Err(strip_controls(&format!("The filter cannot be read at character {column}. {}", error.message)))
    }
}

/// Takes the name of one of `sorts`.
pub fn sort_parser<T>(sorts: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Default + Send + Sync,
{
    let named = |name: String| sorts.iter().find(|(known, _)| *known == name).map(|&(_, sort)| sort);
    PossibleValuesParser::new(sorts.iter().map(|&(name, _)| name)).map(move |name| named(name).unwrap_or_default())
}

/// The last that the verdict takes, or else the last of all.
fn last_check(run: &Run) -> Option<Step> {
    let analysis = Analysis::of(run);
    let last = *analysis.grid.steps.last()?;
    let complete = analysis.verdict.last_complete(analysis.grid.steps.iter().copied())?;
    if complete != last {
        warn(&format!("The check at step {last} is partial or largely unscored, so this is step {complete}'s."));
    }
    Some(complete)
}
