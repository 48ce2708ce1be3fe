//! Which of a sweep's runs the table lists, and in what order.

use std::cmp::Ordering;

use crate::analysis::sweep::names::natural_order;
use crate::report::sweep::{RunView, SweepView};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Run,
    Setting,
    Status,
    Steps,
    Score,
    Keep,
    Findings,
    /// An index into [`SweepView::config_keys`].
    Config(usize),
}

impl Column {
    pub fn all(sweep: &SweepView) -> impl Iterator<Item = Self> + use<> {
        let fixed = [Self::Run, Self::Setting, Self::Score, Self::Status, Self::Steps, Self::Keep, Self::Findings];
        fixed.into_iter().chain((0..sweep.config_keys.len()).map(Self::Config))
    }

    pub fn title(self, sweep: &SweepView) -> &str {
        match self {
            Self::Run => "Run",
            Self::Setting => "Setting",
            Self::Status => "Status",
            Self::Steps => "Steps",
            Self::Score => "Score",
            Self::Keep => "Checkpoint",
            Self::Findings => "Findings",
            Self::Config(key) => &sweep.config_keys[key],
        }
    }

    /// What a link calls it.
    fn key(self, sweep: &SweepView) -> String {
        match self {
            Self::Config(_) => format!("config.{}", self.title(sweep)),
            _ => self.title(sweep).to_ascii_lowercase(),
        }
    }

    /// The order after a click on its heading: figures start from the highest, and a third click ends the sorting.
    pub fn next_order(self, order: &str, sweep: &SweepView) -> String {
        let starts_descending = matches!(self, Self::Steps | Self::Score | Self::Findings);
        let is_descending = match Sorting::of(order, sweep).filter(|sorting| sorting.column == self) {
            None => starts_descending,
            Some(sorting) if sorting.is_descending == starts_descending => !starts_descending,
            Some(_) => return String::new(),
        };
        format!("{}{}", if is_descending { "-" } else { "" }, self.key(sweep))
    }

    fn is_empty_in(self, run: &RunView) -> bool {
        match self {
            Self::Run | Self::Setting | Self::Findings => false,
            Self::Status => run.status.is_empty(),
            Self::Steps => run.last_step.is_none(),
            Self::Score => run.score.is_none(),
            Self::Keep => run.checkpoint.is_none(),
            Self::Config(key) => run.config[key].is_none(),
        }
    }

    fn compare(self, a: &RunView, b: &RunView, sweep: &SweepView) -> Ordering {
        match self {
            Self::Run => natural_order(&a.short_name, &b.short_name),
            Self::Setting => sweep.settings[a.setting].index.cmp(&sweep.settings[b.setting].index),
            Self::Status => a.status.cmp(&b.status),
            Self::Steps => a.last_step.cmp(&b.last_step),
            Self::Score => a.score.unwrap_or(0.0).total_cmp(&b.score.unwrap_or(0.0)),
            Self::Keep => a.checkpoint.cmp(&b.checkpoint),
            Self::Findings => a.findings.len().cmp(&b.findings.len()),
            Self::Config(key) => {
                let [a, b] = [a, b].map(|run| run.config[key].as_deref().unwrap_or_default());
                let number = |text: &str| text.parse::<f64>().unwrap_or(f64::INFINITY);
                number(a).total_cmp(&number(b)).then_with(|| natural_order(a, b))
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sorting {
    pub column: Column,
    pub is_descending: bool,
}

impl Sorting {
    /// `order` is a column's key, after a minus sign to descend. `None` leaves the runs in order of rank.
    pub fn of(order: &str, sweep: &SweepView) -> Option<Self> {
        let key = order.strip_prefix('-').unwrap_or(order);
        let column = Column::all(sweep).find(|column| column.key(sweep) == key)?;
        Some(Self { column, is_descending: key != order })
    }
}

/// The positions in [`SweepView::runs`] of the runs that have every word of `search`. Empty cells sort last.
pub fn rows(sweep: &SweepView, search: &str, order: &str) -> Vec<usize> {
    let search = search.to_lowercase();
    let matches = |&row: &usize| {
        let text = searched_text(&sweep.runs[row], sweep);
        search.split_whitespace().all(|word| text.contains(word))
    };
    let mut rows: Vec<usize> = (0..sweep.runs.len()).filter(|row| search.is_empty() || matches(row)).collect();
    if let Some(Sorting { column, is_descending }) = Sorting::of(order, sweep) {
        rows.sort_by(|&a, &b| {
            let (a, b) = (&sweep.runs[a], &sweep.runs[b]);
            let by_value = if is_descending { column.compare(b, a, sweep) } else { column.compare(a, b, sweep) };
            column.is_empty_in(a).cmp(&column.is_empty_in(b)).then(by_value)
        });
    }
    rows
}

/// Config is written as `key=value`, so that a search can name both.
fn searched_text(run: &RunView, sweep: &SweepView) -> String {
    let setting = &sweep.settings[run.setting];
    let mut text = [&run.name, &setting.name, &setting.label, &run.status, &run.note, &run.finding_titles()]
        .map(String::as_str)
        .join(" ");
    for (key, value) in sweep.config_keys.iter().zip(&run.config) {
        text += &format!(" {key}={}", value.as_deref().unwrap_or_default());
    }
    if let Some(seed) = &run.seed {
        text += &format!(" seed={seed}");
    }
    if run.score.is_none() {
        text += " unscored";
    }
    text.to_lowercase()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::analysis::sweep::Choices;
    use crate::analysis::sweep::tests::{checked, with_sweep};

    fn sweep() -> SweepView {
        let runs =
            [("a", &[0.1, 0.3][..], 0.5), ("b", &[0.1, 0.7], -2.0), ("c", &[], 1e-5)].map(|(name, checks, lr)| {
                let mut run = checked(name, checks);
                run.details.set("config", json!({"lr": lr, "seed": 7}));
                run
            });
        with_sweep(&runs, Choices::default(), |members, sweep| crate::report::sweep::view(members, &sweep))
    }

    fn names(search: &str, order: &str) -> String {
        let sweep = sweep();
        rows(&sweep, search, order).into_iter().map(|row| sweep.runs[row].name.as_str()).collect()
    }

    #[test]
    fn a_run_without_a_score_is_last_either_way_and_config_sorts_by_value() {
        assert_eq!(
            ["", "score", "-score", "config.lr", "gone"].map(|order| names("", order)),
            ["bac", "abc", "bac", "bca", "bac"]
        );
    }

    #[test]
    fn a_search_needs_every_word_and_reaches_status_and_config() {
        assert_eq!(["FAILED", "lr=0.5", "failed lr=0.5"].map(|search| names(search, "")), ["c", "a", ""]);
        assert_eq!(["unscored", "seed=7"].map(|search| names(search, "")), ["c", "bac"]);
    }

    #[test]
    fn a_third_click_returns_to_the_order_of_rank() {
        let orders = ["run", "-score", "score"].map(|order| Column::Score.next_order(order, &sweep()));
        assert_eq!(orders, ["-score", "score", ""]);
    }
}
