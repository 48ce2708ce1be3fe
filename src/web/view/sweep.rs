//! The part of the view that belongs to the Runs tab. It outlasts a visit to one of the runs.

use super::ViewState;
use super::link::{LinkValue, link_names};
use crate::analysis::sweep::Choices;
use crate::analysis::sweep::axis::Axis;
use crate::analysis::sweep::grouping::BY_NAME;

link_names!(Axis: Steps "steps", Tokens "tokens", Hours "hours");

impl ViewState {
    pub fn sweep_choices(&self) -> Choices {
        Choices {
            metric: self.sweep_metric.clone(),
            group_by: self.group_keys().map(String::from).collect(),
            axis: self.sweep_axis,
            at: self.sweep_at,
        }
    }

    fn group_keys(&self) -> impl Iterator<Item = &str> {
        self.group_by.split(',').filter(|key| !key.is_empty())
    }

    /// Adds a config key to those that make a setting, or takes it out.
    pub fn toggle_group_key(&mut self, key: &str) {
        let was_chosen = self.group_keys().any(|chosen| chosen == key);
        let others = self.group_keys().filter(|&chosen| chosen != key && chosen != BY_NAME);
        self.group_by = others.chain((!was_chosen).then_some(key)).collect::<Vec<_>>().join(",");
    }

    /// A fresh view of the run with this label, from which the Runs tab is as it was.
    pub fn of_run(&self, label: &str) -> Self {
        Self { run: label.into(), ..self.of_sweep_alone() }
    }

    /// Whether it says nothing of any one run, as a link to a question or a rollout does.
    pub fn is_of_sweep_alone(&self) -> bool {
        *self == self.of_sweep_alone()
    }

    pub fn of_sweep_alone(&self) -> Self {
        Self {
            sweep_metric: self.sweep_metric.clone(),
            group_by: self.group_by.clone(),
            sweep_axis: self.sweep_axis,
            sweep_at: self.sweep_at,
            sweep_curve: self.sweep_curve.clone(),
            has_line_per_run: self.has_line_per_run,
            has_raw_lines: self.has_raw_lines,
            run_search: self.run_search.clone(),
            run_order: self.run_order.clone(),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(link: &str) -> ViewState {
        ViewState::from_link(link).0
    }

    #[test]
    fn a_visit_to_a_run_keeps_the_sweep_and_drops_the_last_run() {
        let sweep = "rank=acc&group=lr%2Ckl&axis=hours&point=1.5&curve=kl&lines=1&raw=1&runs=seed0&runs_order=-score";
        let visit = view(&format!("name=a&question=q&{sweep}")).of_run("b");
        assert_eq!(visit.to_link(), format!("v=1&name=b&{sweep}"));
        assert_eq!(visit.sweep_choices().group_by, ["lr", "kl"]);
        assert!(view(sweep).is_of_sweep_alone() && !view("question=q").is_of_sweep_alone());
    }

    #[test]
    fn config_keys_toggle_and_take_the_place_of_names() {
        let mut view = view("group=name");
        for (key, expected) in [("lr", "lr"), ("kl", "lr,kl"), ("lr", "kl"), ("kl", "")] {
            view.toggle_group_key(key);
            assert_eq!(view.group_by, expected);
        }
    }
}
