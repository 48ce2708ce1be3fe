//! The flags that choose rollouts, in the page's own filter language.

use std::rc::Rc;

use super::terminal::strip_controls;
use crate::run::{Run, Split};
use crate::select::{Selected, Selection, Selector, Sort};

#[derive(clap::Args)]
pub struct FilterFlags {
    /// An expression such as `reward < 0.2 and split = eval`, or text to search for.
    #[arg(long, value_name = "EXPR", default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    filter: String,
    /// Only the validation answers of the last check.
    #[arg(long)]
    last_check: bool,
}

impl FilterFlags {
    pub fn select(&self, selector: &Selector, run: &Run, sort: Sort) -> Result<Rc<Selected>, String> {
        let mut selection = Selection { text: self.filter.clone(), sort, ..Selection::default() };
        if self.last_check {
            let checks = run.counted().filter(|rollout| rollout.split == Split::Eval).map(|rollout| rollout.step);
            let last = checks.max().ok_or("This run has no validation answers, so it has no last check.")?;
            selection.split = Some(Split::Eval);
            selection.steps = Some((last, last));
        }
        let selected = pollster::block_on(selector.select(selection)).map_err(|error| error.to_string())?;
        let Some(error) = &selected.error else { return Ok(selected) };
        let column = self.filter[..error.range_bytes.start].chars().count() + 1;
        Err(strip_controls(&format!("The filter cannot be read at character {column}. {}", error.message)))
    }
}
