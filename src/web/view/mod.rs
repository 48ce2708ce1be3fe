//! What the user is looking at, as one plain value. Links, the element's `state` and saved pages share it.
//!
//! Its modules hold the rest of the UI's logic that needs no browser.

pub mod follower;
pub mod following;
pub mod freshness;
mod link;
pub mod list_layout;
pub mod moves;
pub mod palette;
pub mod run_table;
mod selected;
pub mod sparkline;
mod sweep;

use self::link::{LinkValue, link_names};
use crate::analysis::checkpoint::Pricing;
use crate::analysis::prompt_table::PromptSort;
use crate::analysis::reading::Reading;
use crate::analysis::sweep::axis::Axis;
use crate::engine::RolloutKey;
use crate::engine::queries::grid::{GridFilter, GridSort, reading_key};
use crate::engine::queries::verdict::Judge;
use crate::run::sources::SourceFields;
use crate::run::{Split, Step};
use crate::select::twenty::Pick;
use crate::select::{Selection, Sort};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Runs,
    Validation,
    Training,
    Rollouts,
    Compare,
    Dataset,
    Logs,
}

/// Which rollouts the Rollouts tab lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Train,
    Eval,
    Both,
}

link_names!(Tab:
    Runs "runs", Validation "validation", Training "training", Rollouts "rollouts",
    Compare "compare", Dataset "dataset", Logs "logs"
);
link_names!(Scope: Train "train", Eval "eval", Both "both");
link_names!(Split: Train "train", Eval "eval");
link_names!(Sort: Earliest "earliest", Latest "latest", Highest "highest", Lowest "lowest", Longest "longest");
link_names!(PromptSort:
    FirstSeen "first", HighestMean "highest", LowestMean "lowest", MostSolved "solved", LeastSolved "unsolved",
    MostGain "gain", LeastGain "loss"
);
link_names!(Pick: Latest "latest", TopScoring "top", MostRegressed "regressed");
link_names!(GridSort: File "file", MostGain "gain", LeastGain "loss", LowestScore "lowest");

link::view_state! {
    /// `None` is the first tab that has something to show.
    tab: Option<Tab> = "tab",
    /// The label of one of several runs that were opened together. Empty for the first.
    run: String = "name",

    /// What the verdict and the grid judge. Empty for the one that the trainer declares, or else the reward.
    metric: String = "metric",
    reading: String = "reading",
    question_search: String = "find",
    grid_sort: GridSort = "order",
    /// The grid scrolls sideways where that makes room for its numbers.
    is_grid_zoomed: bool = "numbers",
    /// At a single check, the bar of the distribution whose questions are listed.
    score_bin: Option<u32> = "bin",
    validation_set: String = "set",
    /// All of the verdict, and not only what matters most.
    shows_whole_verdict: bool = "details",
    cost_per_hour: Option<f64> = "cost",
    run_hours: Option<f64> = "hours",
    /// The prompt whose answers are open: at `check`, or at every check.
    question: String = "question",
    check: Option<Step> = "check",

    zoom: Option<(Step, Step)> = "zoom",
    smoothing: f64 = "smooth",
    solve_threshold: f64 = "threshold",
    /// The component that solve rate goes by, in place of the total.
    solve_by: String = "by",
    /// For the solve rate of each other component.
    component_thresholds: Vec<(f64, String)> = "thresholds",
    /// Whether each section or chart's table that the user has toggled is open, by its title.
    toggled: Vec<(bool, String)> = "open",
    scalar_search: String = "scalar",
    /// An index into the measures of an episode.
    episode_measure: u32 = "episodes",
    episode_split: Option<Split> = "episode_split",

    /// A formula for another reward.
    what_if: String = "what_if",

    scope: Option<Scope> = "split",
    search: String = "q",
    is_literal: bool = "literal",
    min_reward: Option<f64> = "min",
    max_reward: Option<f64> = "max",
    steps: Option<(Step, Step)> = "steps",
    sort: Sort = "sort",
    /// List the rollouts themselves, not their prompts.
    is_flat: bool = "flat",
    /// The prompt table, in place of either list.
    shows_table: bool = "table",
    /// The classes that the prompt table keeps, parted by commas. Empty for all.
    prompt_kinds: String = "class",
    prompt_sort: PromptSort = "table_order",
    colours_by_advantage: bool = "advantage",
    /// The prompt whose heatmap is open.
    prompt: Option<(Split, String)> = "prompt",
    /// The rollout in the inspector.
    rollout: Option<RolloutKey> = "rollout",
    /// Another rollout of its prompt, to show what changed.
    before: Option<RolloutKey> = "before",
    /// The rollout's whole group, in place of the rollout.
    shows_group: bool = "attempts",
    shows_tokens: bool = "tokens",
    /// Empty for the first.
    token_series: String = "series",
    renders_markdown: bool = "markdown",
    shows_json: bool = "json",
    shows_raw_text: bool = "raw_text",
    sample: Option<(Pick, u32)> = "twenty",

    bucket_split: Option<Split> = "bucket_split",
    bucket_by: String = "bucket_by",
    slice_by: String = "slice",
    /// Empty for the usual names.
    gold_field: String = "gold",
    retrieved_field: String = "retrieved",
    cited_field: String = "cited",
    dataset_row: Option<u32> = "row",

    /// The label of the run to compare with.
    against: String = "against",
    own_step: Option<Step> = "at",
    against_step: Option<Step> = "against_at",
    /// The prompt whose transcripts are side by side.
    pair: String = "pair",
    own_answer: Option<RolloutKey> = "answer",
    against_answer: Option<RolloutKey> = "against_answer",
    lists_losses_first: bool = "losses",

    log_level: String = "level",

    /// What the Runs tab ranks by. Empty for what most runs declare.
    sweep_metric: String = "rank",
    /// The config keys that make a setting, parted by commas. Empty for a guess.
    group_by: String = "group",
    sweep_axis: Axis = "axis",
    /// Where on that axis the runs are compared. `None` is the latest point that they share.
    sweep_at: Option<f64> = "point",
    sweep_curve: String = "curve",
    has_line_per_run: bool = "lines",
    has_raw_lines: bool = "raw",
    run_search: String = "runs",
    /// See [`run_table::Sorting`].
    run_order: String = "runs_order",
}

impl Tab {
    pub fn named(name: &str) -> Option<Self> {
        Self::read(&name.trim().to_ascii_lowercase())
    }

    pub fn key(self) -> String {
        self.write()
    }
}

impl From<Split> for Scope {
    fn from(split: Split) -> Self {
        if split == Split::Train { Self::Train } else { Self::Eval }
    }
}

impl ViewState {
    /// Which rollouts the Rollouts tab's filters select.
    pub fn selection(&self, default_scope: Scope) -> Selection {
        Selection {
            split: match self.scope.unwrap_or(default_scope) {
                Scope::Train => Some(Split::Train),
                Scope::Eval => Some(Split::Eval),
                Scope::Both => None,
            },
            text: self.search.clone(),
            is_literal: self.is_literal,
            min_reward: self.min_reward,
            max_reward: self.max_reward,
            steps: self.steps,
            sort: self.sort,
            sample: self.sample,
            marks: None,
            source_fields: self.source_fields(),
        }
    }

    pub fn source_fields(&self) -> SourceFields {
        let defaults = SourceFields::default();
        let chosen_or = |chosen: &str, default: String| if chosen.is_empty() { default } else { chosen.into() };
        SourceFields {
            gold: chosen_or(&self.gold_field, defaults.gold),
            retrieved: chosen_or(&self.retrieved_field, defaults.retrieved),
            cited: chosen_or(&self.cited_field, defaults.cited),
        }
    }

    pub fn grid_filter(&self) -> GridFilter {
        GridFilter {
            reading: self.reading.clone(),
            search: self.question_search.clone(),
            set: self.validation_set.clone(),
            bin: self.score_bin,
            sort: self.grid_sort,
        }
    }

    pub fn judge(&self) -> Judge {
        let pricing = Pricing { cost_per_hour: self.cost_per_hour, run_hours: self.run_hours };
        Judge { set: self.validation_set.clone(), pricing }
    }

    pub fn toggle_reading(&mut self, reading: Reading) {
        let key = reading_key(reading);
        self.reading = if self.reading == key { String::new() } else { key };
    }

    /// `None` for a section that the user has left as it was.
    pub fn is_open(&self, title: &str) -> Option<bool> {
        value_for(&self.toggled, title)
    }

    pub fn set_open(&mut self, title: &str, is_open: bool) {
        self.toggled.retain(|(_, other)| other != title);
        self.toggled.push((is_open, title.into()));
    }

    /// Above which a component counts as solved.
    pub fn threshold_of(&self, component: &str) -> f64 {
        if self.solve_by == component {
            return self.solve_threshold;
        }
        value_for(&self.component_thresholds, component).unwrap_or(0.0)
    }

    pub fn set_threshold_of(&mut self, component: &str, threshold: f64) {
        self.component_thresholds.retain(|(_, other)| other != component);
        if self.solve_by == component {
            self.solve_threshold = threshold;
        } else if threshold != 0.0 {
            self.component_thresholds.push((threshold, component.into()));
        }
    }

    /// Adds a class to those that the prompt table keeps, or takes it out.
    pub fn toggle_prompt_kind(&mut self, kind: &str) {
        let was_chosen = self.prompt_kinds.split(',').any(|chosen| chosen == kind);
        let others = self.prompt_kinds.split(',').filter(|&chosen| chosen != kind && !chosen.is_empty());
        self.prompt_kinds = others.chain((!was_chosen).then_some(kind)).collect::<Vec<_>>().join(",");
    }

    /// Goes to the Rollouts tab, with these rollouts listed.
    pub fn list_rollouts(&mut self, selection: Selection) {
        self.tab = Some(Tab::Rollouts);
        self.scope = Some(selection.split.map_or(Scope::Both, Scope::from));
        self.search = selection.text;
        self.is_literal = selection.is_literal;
        self.min_reward = selection.min_reward;
        self.max_reward = selection.max_reward;
        self.steps = selection.steps;
        self.sort = selection.sort;
        self.is_flat = true;
        self.shows_table = false;
        self.sample = selection.sample;
        self.close_panels();
    }

    pub fn close_panels(&mut self) {
        self.question.clear();
        self.check = None;
        self.pair.clear();
        self.own_answer = None;
        self.against_answer = None;
        self.rollout = None;
        self.before = None;
        self.dataset_row = None;
    }

    /// Only answers to one prompt are compared, so `before` goes when the open rollout is of another. A rollout's
    /// group and its raw forms go when it is closed.
    pub fn drop_unrelated_before(&mut self) {
        self.shows_group &= self.rollout.is_some();
        self.shows_json &= self.rollout.is_some();
        self.shows_raw_text &= self.rollout.is_some();
        let is_same_prompt = match (&self.before, &self.rollout) {
            (Some(before), Some(after)) => before.split == after.split && before.prompt == after.prompt,
            _ => false,
        };
        if !is_same_prompt {
            self.before = None;
        }
    }
}

fn value_for<T: Copy>(values: &[(T, String)], name: &str) -> Option<T> {
    values.iter().find(|(_, other)| other == name).map(|&(value, _)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_answers_to_one_prompt_are_compared() {
        let keeps_before = |rollout: &str| {
            let (mut view, _) = ViewState::from_link(&format!("before=eval:0:1:p&rollout={rollout}"));
            view.drop_unrelated_before();
            view.before.is_some()
        };
        assert!(keeps_before("eval:20:2:p"));
        assert!(!keeps_before("eval:20:2:q"));
        assert!(!keeps_before("train:20:2:p"));
        assert!(!keeps_before(""));
    }
}
