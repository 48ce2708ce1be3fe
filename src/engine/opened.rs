//! An open run, with what has been worked out about it so far.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Failure;
use super::castform::Served;
use super::queries::grid::Filtered;
use super::search::Searches;
use super::selection::Selected;
use crate::analysis::Analysis;
use crate::analysis::curves::{self, StepStats};
use crate::base::json;
use crate::run::Order;
use crate::run::{Rollout, Run, Split, Step, TextRef};
use crate::select::filter::{Columns, Number};
use crate::store::Store;

/// Names a rollout in a way that survives a reload, and more steps being added.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RolloutKey {
    pub split: Split,
    pub prompt: String,
    pub step: Step,
    /// From 0, in file order among the rollouts of this prompt at this step.
    pub attempt: usize,
}

type CurveKey = (Split, Option<String>, f64);

pub struct Opened {
    pub run: Run,
    pub provenance: crate::import::Provenance,
    pub store: Rc<Store>,
    /// Set when the records hold only scores, and a service has the rest.
    pub served: Option<Served>,
    pub searches: Searches,
    pub columns: Columns,
    pub explained: super::explained::Explained,
    pub last_selected: RefCell<Option<Rc<Selected>>>,
    pub last_filtered: RefCell<Option<Filtered>>,
    analysis: OnceCell<Analysis>,
    /// Every position in the run's rollouts, by prompt, split, step and file order.
    by_prompt: OnceCell<Vec<u32>>,
    baselines: OnceCell<Vec<Rc<Opened>>>,
    curves: RefCell<Vec<(CurveKey, Rc<[StepStats]>)>>,
}

impl Opened {
    pub fn new(run: impl Into<crate::import::Imported>, store: Rc<Store>) -> Rc<Self> {
        Self::served_by(run, store, None)
    }

    pub fn served_by(run: impl Into<crate::import::Imported>, store: Rc<Store>, served: Option<Served>) -> Rc<Self> {
        let crate::import::Imported { run, provenance } = run.into();
        Rc::new(Self {
            run,
            provenance,
            store,
            served,
            searches: Searches::default(),
            columns: Columns::default(),
            explained: super::explained::Explained::default(),
            last_selected: RefCell::default(),
            last_filtered: RefCell::default(),
            analysis: OnceCell::new(),
            by_prompt: OnceCell::new(),
            baselines: OnceCell::new(),
            curves: RefCell::default(),
        })
    }

    pub fn analysis(&self) -> &Analysis {
        self.analysis.get_or_init(|| Analysis::of(&self.run))
    }

    pub fn order(&self, split: Split) -> &Order {
        self.analysis().order(split)
    }

    pub fn baselines(&self) -> &[Rc<Self>] {
        let open = |run: &Run| Self::served_by(run.clone(), self.store.clone(), self.served.clone());
        self.baselines.get_or_init(|| self.run.baselines.iter().map(open).collect())
    }

    /// The curves of the total reward or of one component. The last few are kept, for zooming.
    pub fn curve(&self, split: Split, component: Option<&str>, solve_threshold: f64) -> Rc<[StepStats]> {
        const KEPT: usize = 16;
        let (key, mut kept) = ((split, component.map(String::from), solve_threshold), self.curves.borrow_mut());
        if let Some((_, curve)) = kept.iter().find(|(known, _)| *known == key) {
            return curve.clone();
        }
        let curve: Rc<[StepStats]> = match component {
            Some(name) => curves::component_curve(&self.run, self.order(split), name, solve_threshold).into(),
            None if solve_threshold == 0.0 => self.analysis().curves.get(split).as_slice().into(),
            None => curves::reward_curve(&self.run, self.order(split), solve_threshold).into(),
        };
        kept.truncate(KEPT);
        kept.insert(0, (key, curve.clone()));
        curve
    }

    pub fn column(&self, number: Number) -> Rc<Vec<f64>> {
        self.columns.of(&self.run, number)
    }

    pub fn has_superseded(&self) -> bool {
        self.order(Split::Train).positions.len() + self.order(Split::Eval).positions.len() < self.run.rollouts.len()
    }

    pub fn rollout(&self, position: u32) -> &Rollout {
        &self.run.rollouts[position as usize]
    }

    pub fn prompt_index(&self, id: &str) -> Result<u32, Failure> {
        self.run.prompts.find(id).ok_or_else(|| "This run has no such prompt.".into())
    }

    /// A prompt's rollouts in one split, by step. Superseded ones are included.
    pub fn of_prompt(&self, prompt: u32, split: Split) -> &[u32] {
        let key = |&position: &u32| (self.rollout(position).prompt, self.rollout(position).split);
        let all = self.by_prompt.get_or_init(|| {
            // Sorting packed keys spares a trip to the rollout for each comparison.
            let packed = |(position, rollout): (u32, &Rollout)| {
                (u64::from(rollout.prompt) << 33 | (rollout.split as u64) << 32 | u64::from(rollout.step), position)
            };
            let mut keys: Vec<(u64, u32)> = (0..).zip(&self.run.rollouts).map(packed).collect();
            keys.sort_unstable();
            keys.into_iter().map(|(_, position)| position).collect()
        });
        &all[all.partition_point(|at| key(at) < (prompt, split))..all.partition_point(|at| key(at) <= (prompt, split))]
    }

    /// [`Self::of_prompt`], a slice a step.
    pub fn steps_of_prompt(&self, prompt: u32, split: Split) -> Vec<&[u32]> {
        self.of_prompt(prompt, split).chunk_by(|&a, &b| self.rollout(a).step == self.rollout(b).step).collect()
    }

    pub fn attempts(&self, prompt: u32, split: Split, step: Step) -> &[u32] {
        let (all, step_of) = (self.of_prompt(prompt, split), |&position: &u32| self.rollout(position).step);
        &all[all.partition_point(|at| step_of(at) < step)..all.partition_point(|at| step_of(at) <= step)]
    }

    pub fn key_of(&self, position: u32) -> RolloutKey {
        let &Rollout { split, step, prompt, .. } = self.rollout(position);
        let attempt = self.attempts(prompt, split, step).partition_point(|&other| other < position);
        RolloutKey { split, prompt: self.run.prompts[prompt].id.clone(), step, attempt }
    }

    pub fn position_of(&self, key: &RolloutKey) -> Result<u32, Failure> {
        let attempts = self.attempts(self.prompt_index(&key.prompt)?, key.split, key.step);
        attempts.get(key.attempt).copied().ok_or_else(|| "This run has no such rollout.".into())
    }

    pub async fn record(&self, text: TextRef) -> Result<Value, Failure> {
        self.decode(&self.store.read(text).await?).await
    }

    /// The records of some rollouts, in fewer reads than one each.
    pub async fn records(&self, positions: &[u32]) -> Result<Vec<Value>, Failure> {
        let texts: Vec<TextRef> = positions.iter().map(|&position| self.rollout(position).text).collect();
        try_join_all(self.store.read_each(&texts).await?.iter().map(|record| self.decode(record))).await
    }

    async fn decode(&self, record: &[u8]) -> Result<Value, Failure> {
        let mut record = json::parse(record).map_err(|error| format!("The text cannot be read: {error}."))?;
        if let Some(served) = &self.served {
            served.add_transcript(&mut record).await?;
        }
        Ok(record)
    }

    /// The record that holds a prompt's text, or null.
    pub async fn prompt_record(&self, prompt: u32) -> Result<Value, Failure> {
        match self.run.prompts[prompt].text {
            Some(text) => self.record(text.record()).await,
            None => Ok(Value::Null),
        }
    }
}
