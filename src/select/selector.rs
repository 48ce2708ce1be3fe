//! Applies selections to one run, and keeps the searches and columns that the next one is likely to need.

use std::cell::{OnceCell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::filter::{Columns, Filter, FilterError, NumericField};
use super::search::{Hits, search};
use super::selection::{Selection, Sort};
use super::twenty;
use crate::base::task_cache::TaskCache;
use crate::run::{Order, Run, Split};
use crate::store::{ReadError, Store};

const CACHED_SEARCHES: usize = 5;

pub struct Selector {
    run: Rc<Run>,
    store: Rc<Store>,
    has_superseded: bool,
    columns: Columns,
    searches: TaskCache<String, Hits, ReadError>,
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
}

impl Selector {
    pub fn new(run: Rc<Run>, store: Rc<Store>) -> Self {
        Self {
            has_superseded: run.rollouts.iter().any(|rollout| rollout.superseded),
            run,
            store,
            columns: Columns::default(),
            searches: TaskCache::new(CACHED_SEARCHES),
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
        let needles: Vec<String> = match &filter {
            Ok(Some(filter)) => filter.needles().into(),
            Ok(None) if !selection.text.is_empty() => vec![selection.text.clone()],
            _ => Vec::new(),
        };
        let positions = match &filter {
            Ok(filter) => self.matches(&selection, filter.as_ref(), &needles).await?,
            Err(_) => Vec::new(),
        };
        let selected = Rc::new(Selected {
            selection,
            positions,
            needles,
            error: filter.err(),
            sorted: OnceCell::new(),
            latest_by_prompt: OnceCell::new(),
        });
        self.last_selected.replace(Some(selected.clone()));
        Ok(selected)
    }

    async fn matches(
        &self,
        selection: &Selection,
        filter: Option<&Filter>,
        needles: &[String],
    ) -> Result<Vec<u32>, ReadError> {
        let run = &*self.run;
        let mut hits = Vec::new();
        for needle in needles {
            hits.push(self.search(needle).await?);
        }
        let outcomes = match (filter, hits.first()) {
            (Some(filter), _) => filter.outcomes(run, &self.columns, &hits),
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
        let lists_superseded = filter.is_some() && selection.text.contains("superseded");
        if self.has_superseded && !lists_superseded {
            positions.retain(|&position| !run.rollouts[position as usize].superseded);
        }
        if let Some(rewards) = selection.reward_range() {
            self.keep_within(NumericField::Reward, rewards, &mut positions);
        }
        if let Some((first, last)) = selection.steps {
            self.keep_within(NumericField::Step, first.into()..=last.into(), &mut positions);
        }
        if let Some((pick, round)) = selection.sample {
            let order = Order::new(run, selection.split.unwrap_or(Split::Train));
            let sample = twenty::pick(run, &order, pick, round);
            positions.retain(|position| sample.contains(position));
        }
        Ok(positions)
    }

    fn keep_within(&self, number: NumericField, range: RangeInclusive<f64>, positions: &mut Vec<u32>) {
        let column = self.column(number);
        positions.retain(|&position| range.contains(&column[position as usize]));
    }

    async fn search(&self, text: &str) -> Result<Hits, ReadError> {
        let text = text.to_string();
        // While a word is being typed, each search makes the one before it pointless.
        self.searches.abandon_all_but(&text);
        let run = self.run.clone();
        let store = self.store.clone();
        self.searches.get_or_start(text.clone(), || async move { search(&run, &store, &text).await }).await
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
        let mut keyed: Vec<(u64, u32)> =
            positions.map(|position| (sort_key(sign * column[position as usize]), position)).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, position)| position).collect()
    }

    /// The matches, in the selection's order.
    pub fn rollouts<'a>(&self, selected: &'a Selected) -> &'a [u32] {
        selected.sorted.get_or_init(|| self.sort(selected.selection.sort, selected.positions.iter().copied()))
    }

    /// The latest match of each prompt in each split, in the selection's order. "Earliest" is the order first met.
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
            match selected.selection.sort {
                Sort::Earliest => latest.collect(),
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
