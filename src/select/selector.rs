//! Applies selections to one run, and keeps the searches and columns that the next one is likely to need.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::filter::{Columns, Filter, FilterError, Needs, NumericField, Readings, Score};
use super::search::{Hits, Search, search};
use super::selection::{Selection, Sort};
use super::text_fields::{self, Pass, TextColumns};
use super::{marked, twenty};
use crate::base::task_cache::TaskCache;
use crate::run::Run;
use crate::run::marks::{self, Judgement};
use crate::store::{ReadError, Store};

const CACHED_SEARCHES: usize = 5;

pub struct Selector {
    run: Rc<Run>,
    store: Rc<Store>,
    has_superseded: bool,
    columns: Columns,
    searches: TaskCache<Search, Hits, ReadError>,
    passes: TaskCache<Pass, TextColumns, ReadError>,
    /// A list asks again at every scroll.
    last_selected: RefCell<Option<Rc<Selected>>>,
}

/// The outcome of a [`Selection`].
pub struct Selected {
    selection: Selection,
    /// The positions of the matches in [`Run::rollouts`], in file order.
    pub positions: Vec<u32>,
    /// The texts that were searched for.
    pub needles: Vec<String>,
    /// With one, nothing matches.
    pub error: Option<FilterError>,
    sorted: OnceCell<Vec<u32>>,
    latest_by_prompt: OnceCell<Vec<u32>>,
    /// By prompt and split.
    prompt_means: OnceCell<Vec<[Option<f64>; 2]>>,
}

impl Selector {
    pub fn new(run: Rc<Run>, store: Rc<Store>) -> Self {
        Self {
            has_superseded: run.rollouts.iter().any(|rollout| rollout.superseded),
            run,
            store,
            columns: Columns::default(),
            searches: TaskCache::new(CACHED_SEARCHES),
            passes: TaskCache::new(2),
            last_selected: RefCell::default(),
        }
    }

    /// Whether a restart redid any rollout.
    pub fn has_superseded(&self) -> bool {
        self.has_superseded
    }

    /// One number of every rollout, by position, with NaN where a rollout lacks it.
    pub fn column(&self, number: NumericField) -> Rc<Vec<f64>> {
        self.columns.of(&self.run, number)
    }

    pub async fn select(&self, selection: Selection) -> Result<Rc<Selected>, ReadError> {
        if let Some(last) = self.last_selected.borrow().as_ref()
            && last.selection == selection
        {
            return Ok(last.clone());
        }
        let filter = if selection.is_literal { Ok(None) } else { Filter::read(&selection.text, &self.run) };
        let needs = match &filter {
            Ok(Some(filter)) => filter.needs.clone(),
            Ok(None) if !selection.text.is_empty() => {
                Needs { needles: vec![selection.text.clone()], ..Needs::default() }
            }
            _ => Needs::default(),
        };
        let positions = match &filter {
            Ok(filter) => self.matches(&selection, filter.as_ref(), &needs).await?,
            Err(_) => Vec::new(),
        };
        let selected = Rc::new(Selected {
            selection,
            positions,
            needles: needs.needles,
            error: filter.err(),
            sorted: OnceCell::new(),
            latest_by_prompt: OnceCell::new(),
            prompt_means: OnceCell::new(),
        });
        self.last_selected.replace(Some(selected.clone()));
        Ok(selected)
    }

    /// A formula's value for each rollout, by position, with NaN where it cannot be computed.
    pub async fn score(&self, score: &Score, selection: &Selection) -> Result<Vec<f64>, ReadError> {
        Ok(score.values(&self.run, &self.columns, &self.readings(&score.needs, selection).await?))
    }

    /// [`Self::column`], for any field. One that only the records give takes a pass over all of them.
    pub async fn read_column(&self, field: NumericField, selection: &Selection) -> Result<Rc<Vec<f64>>, ReadError> {
        let (pass, index) = match field {
            NumericField::Episode(measure) => (Pass::Episodes, measure as usize),
            NumericField::Sources(band) => (Pass::Sources(selection.source_fields.clone()), band),
            NumericField::Mark | NumericField::Marked | NumericField::Noted => {
                return Ok(Rc::new(self.column_of_marks(field, selection).await?));
            }
            _ => return Ok(self.column(field)),
        };
        let (run, store) = (self.run.clone(), self.store.clone());
        let start = {
            let pass = pass.clone();
            || async move { text_fields::read(&run, &store, &pass).await }
        };
        Ok(self.passes.get_or_start(pass, start).await?[index].clone())
    }

    async fn column_of_marks(&self, field: NumericField, selection: &Selection) -> Result<Vec<f64>, ReadError> {
        let all = selection.marks.clone().unwrap_or_else(|| marks::in_file(&self.run));
        let mut column = vec![if field == NumericField::Mark { f64::NAN } else { 0.0 }; self.run.rollouts.len()];
        for (position, mark) in marked::placed(&self.run, &self.store, &all).await? {
            column[position as usize] = match field {
                NumericField::Mark => mark.judgement.map_or(f64::NAN, |mark| f64::from(mark == Judgement::Right)),
                NumericField::Noted => f64::from(!mark.note.trim().is_empty()),
                _ => 1.0,
            };
        }
        Ok(column)
    }

    async fn readings(&self, needs: &Needs, selection: &Selection) -> Result<Readings, ReadError> {
        let mut readings = Readings::default();
        for needle in &needs.needles {
            readings.hits.push(self.search(Search { text: needle.clone(), has_logs: !selection.is_literal }).await?);
        }
        for &field in &needs.fields {
            if readings.columns.iter().all(|(read, _)| *read != field) {
                readings.columns.push((field, self.read_column(field, selection).await?));
            }
        }
        Ok(readings)
    }

    async fn matches(
        &self,
        selection: &Selection,
        filter: Option<&Filter>,
        needs: &Needs,
    ) -> Result<Vec<u32>, ReadError> {
        let run = &*self.run;
        let readings = self.readings(needs, selection).await?;
        let outcomes = match (filter, readings.hits.first()) {
            (Some(filter), _) => filter.outcomes(run, &self.columns, &readings),
            (None, Some(hits)) => hits.to_vec(),
            (None, None) => vec![true; run.rollouts.len()],
        };
        let mut positions = Vec::new();
        for (position, &is_match) in outcomes.iter().enumerate() {
            if is_match {
                positions.push(position as u32);
            }
        }

        if let Some(split) = selection.split {
            positions.retain(|&position| run.rollouts[position as usize].split == split);
        }
        // Redone rollouts count for nothing, so they are listed only when a filter asks about them.
        if self.has_superseded && !needs.names_superseded {
            positions.retain(|&position| !run.rollouts[position as usize].superseded);
        }
        if selection.reward_range().is_some() {
            let rewards = self.column(NumericField::Reward);
            positions.retain(|&position| selection.admits_reward(rewards[position as usize]));
        }
        if let Some((first, last)) = selection.steps {
            let steps = self.column(NumericField::Step);
            positions.retain(|&position| (first.into()..=last.into()).contains(&steps[position as usize]));
        }
        if let Some((pick, round)) = selection.sample {
            positions = twenty::pick(run, &positions, pick, round);
            positions.sort_unstable();
        }
        Ok(positions)
    }

    async fn search(&self, wanted: Search) -> Result<Hits, ReadError> {
        // While a word is being typed, each search makes the one before it pointless.
        self.searches.abandon_all_but(&wanted);
        let run = self.run.clone();
        let store = self.store.clone();
        self.searches.get_or_start(wanted.clone(), || async move { search(&run, &store, &wanted).await }).await
    }

    /// A missing value comes last, and ties go by file order.
    pub fn sort(&self, sort: Sort, positions: impl Iterator<Item = u32>) -> Vec<u32> {
        let (number, sign) = match sort {
            Sort::Earliest => (NumericField::Step, 1.0),
            Sort::Latest => (NumericField::Step, -1.0),
            Sort::Lowest => (NumericField::Reward, 1.0),
            Sort::Highest => (NumericField::Reward, -1.0),
            Sort::Longest => (NumericField::Length, -1.0),
        };
        let column: &[f64] = &self.column(number);
        sorted_by(positions, &|position| sign * column[position as usize])
    }

    /// The mean reward of the matches that have the prompt and the split of the rollout at `position`.
    pub fn prompt_mean(&self, selected: &Selected, position: u32) -> Option<f64> {
        let rollout = |position: &u32| &self.run.rollouts[*position as usize];
        let means = selected.prompt_means.get_or_init(|| {
            let mut sums = vec![[(0.0, 0_u32); 2]; self.run.prompts.len()];
            for rollout in selected.positions.iter().map(rollout) {
                let (sum, count) = &mut sums[rollout.prompt as usize][rollout.split as usize];
                *sum += rollout.reward.unwrap_or(0.0);
                *count += u32::from(rollout.reward.is_some());
            }
            sums.into_iter()
                .map(|splits| splits.map(|(sum, count)| (count > 0).then(|| sum / f64::from(count))))
                .collect()
        });
        means[rollout(&position).prompt as usize][rollout(&position).split as usize]
    }

    /// The matches, in the selection's order.
    pub fn rollouts<'a>(&self, selected: &'a Selected) -> &'a [u32] {
        selected.sorted.get_or_init(|| self.sort(selected.selection.sort, selected.positions.iter().copied()))
    }

    /// The latest match of each prompt in each split, in the selection's order. "Earliest" is the order first met,
    /// and a reward is the prompt's mean.
    pub fn latest_by_prompt<'a>(&self, selected: &'a Selected) -> &'a [u32] {
        selected.latest_by_prompt.get_or_init(|| {
            let rollouts = &self.run.rollouts;
            let mut latest: Vec<[Option<u32>; 2]> = vec![[None; 2]; self.run.prompts.len()];
            for &position in &selected.positions {
                let rollout = &rollouts[position as usize];
                let slot = &mut latest[rollout.prompt as usize][rollout.split as usize];
                if slot.is_none_or(|other| rollouts[other as usize].step <= rollout.step) {
                    *slot = Some(position);
                }
            }
            let latest = latest.into_iter().flatten().flatten();
            let mean = |position| self.prompt_mean(selected, position).unwrap_or(f64::NAN);
            match selected.selection.sort {
                Sort::Earliest => latest.collect(),
                Sort::Lowest => sorted_by(latest, &mean),
                Sort::Highest => sorted_by(latest, &|position| -mean(position)),
                sort => self.sort(sort, latest),
            }
        })
    }
}

impl Selected {
    pub fn contains(&self, position: u32) -> bool {
        self.positions.binary_search(&position).is_ok()
    }
}

fn sorted_by(positions: impl Iterator<Item = u32>, value: &impl Fn(u32) -> f64) -> Vec<u32> {
    let mut keyed: Vec<(u64, u32)> = positions.map(|position| (sort_key(value(position)), position)).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, position)| position).collect()
}

/// An integer that sorts as `value` does, with NaN last. Integers sort much faster than floats.
fn sort_key(value: f64) -> u64 {
    const SIGN_BIT: u64 = 1 << 63;
    if value.is_nan() {
        u64::MAX
    } else if value < 0.0 {
        !value.to_bits()
    } else {
        value.to_bits() | SIGN_BIT
    }
}
