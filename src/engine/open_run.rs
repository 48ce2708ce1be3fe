//! One open run: its model, its text, and caches of what has been worked out about it.

use std::cell::{Cell, OnceCell, RefCell};
use std::num::NonZeroUsize;
use std::rc::Rc;

use futures::future::try_join_all;
use lru::LruCache;
use serde_json::Value;

use super::failure::Failure;
use super::grid_filter::{FilteredGrid, GridFilter};
use super::outline;
use super::prompt_table::{PromptTable, TableSource};
use super::remote::{PromptMeans, RemoteSource};
use crate::analysis::Analysis;
use crate::analysis::curves::{self, StepStats};
use crate::analysis::leads::{self, Leads};
use crate::analysis::metric::Metric;
use crate::base::json::{self, scan::ScanError};
use crate::base::task_cache::TaskCache;
use crate::dataset::{Leak, leaks_in_run};
use crate::import::{Imported, Provenance, pack};
pub use crate::run::RolloutKey;
use crate::run::{Order, Rollout, Run, Split, Step, TextRef};
use crate::select::{Selector, questions};
use crate::store::{ReadError, Store};

/// Enough for the charts of one screen, which ask again at every zoom.
const CACHED_CURVES: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// How much text is read to tell long questions apart, in each split.
const LABELS_BUDGET_BYTES: u64 = 32 << 20;

type Parse = fn(&[u8]) -> Result<Value, ScanError>;

#[derive(PartialEq, Eq, Hash)]
struct CurveKey {
    split: Split,
    component: Option<String>,
    solve_threshold_bits: u64,
}

/// What a sample of the run's text shows.
pub struct LeadsAndLeaks {
    pub leads: Leads,
    pub leaks: Vec<Leak>,
}

pub struct OpenRun {
    pub run: Rc<Run>,
    pub provenance: Provenance,
    pub store: Rc<Store>,
    pub remote: Option<Rc<dyn RemoteSource>>,
    pub selector: Selector,
    /// The number of the dataset whose references the run has been given.
    pub joined_dataset: Cell<Option<u32>>,
    /// The run as it was before that.
    pub unjoined: OnceCell<Rc<Run>>,
    analysis: OnceCell<Analysis>,
    metric_names: OnceCell<Vec<String>>,
    training_text_bytes: OnceCell<u64>,
    /// The metric that was last asked for, and this run as judged by it. `None` within is a name that changes nothing.
    by_other_metric: RefCell<Option<(String, Option<Rc<OpenRun>>)>>,
    leads: OnceCell<LeadsAndLeaks>,
    /// Every position in the run's rollouts, by prompt, split, step and file order.
    by_prompt: OnceCell<Vec<u32>>,
    baselines: OnceCell<Vec<Rc<OpenRun>>>,
    curves: RefCell<LruCache<CurveKey, Rc<[StepStats]>>>,
    /// The grid asks again at every scroll.
    filtered_grid: RefCell<Option<Rc<FilteredGrid>>>,
    /// By split.
    telling_labels: [OnceCell<questions::Texts>; 2],
    long_questions: OnceCell<questions::Texts>,
    prompt_table: RefCell<Option<Rc<PromptTable>>>,
    /// The one unfetched prompt that is being looked at.
    fetched_prompt: TaskCache<String, Rc<OpenRun>, Failure>,
}

impl OpenRun {
    pub fn new(imported: Imported, store: Rc<Store>, remote: Option<Rc<dyn RemoteSource>>) -> Rc<Self> {
        Self::sharing(Rc::new(imported.run), imported.provenance, store, remote)
    }

    fn sharing(
        run: Rc<Run>,
        provenance: Provenance,
        store: Rc<Store>,
        remote: Option<Rc<dyn RemoteSource>>,
    ) -> Rc<Self> {
        Rc::new(Self {
            selector: Selector::new(run.clone(), store.clone()),
            run,
            provenance,
            store,
            remote,
            joined_dataset: Cell::default(),
            unjoined: OnceCell::new(),
            analysis: OnceCell::new(),
            metric_names: OnceCell::new(),
            training_text_bytes: OnceCell::new(),
            by_other_metric: RefCell::default(),
            leads: OnceCell::new(),
            by_prompt: OnceCell::new(),
            baselines: OnceCell::new(),
            curves: RefCell::new(LruCache::new(CACHED_CURVES)),
            filtered_grid: RefCell::default(),
            telling_labels: Default::default(),
            long_questions: OnceCell::new(),
            prompt_table: RefCell::default(),
            fetched_prompt: TaskCache::new(1),
        })
    }

    pub fn analysis(&self) -> &Analysis {
        self.analysis.get_or_init(|| Analysis::of(&self.run))
    }

    /// The same run, analysed by another metric. It stays as it is for a name that it does not have.
    pub fn judged_by(self: &Rc<Self>, name: &str) -> Rc<Self> {
        if name.is_empty() {
            return self.clone();
        }
        let analyse = |metric: Metric| {
            let other =
                Self::sharing(self.run.clone(), self.provenance.clone(), self.store.clone(), self.remote.clone());
            other.analysis.get_or_init(|| Analysis::by_metric(&self.run, metric));
            other
        };
        let mut cached = self.by_other_metric.borrow_mut();
        cached.take_if(|(cached_name, _)| cached_name != name);
        let (_, other) = cached.get_or_insert_with(|| {
            let metric = Metric::chosen(&self.run, name).filter(|metric| *metric != self.analysis().metric);
            (name.into(), metric.map(analyse))
        });
        other.as_ref().unwrap_or(self).clone()
    }

    /// What a sweep keeps of it: see [`outline::of`]. It lets go of the run's text.
    pub fn outline(self: &Rc<Self>) -> Rc<Self> {
        let trimmed = (!self.run.rollouts.is_empty()).then(|| outline::of(&self.run, self.analysis()));
        let Some(Ok((run, analysis))) = trimmed else { return self.clone() };
        let store = Rc::new(Store::new(self.store.host.clone()));
        let outline = Self::sharing(Rc::new(run), self.provenance.clone(), store, None);
        outline.analysis.get_or_init(|| analysis);
        outline.training_text_bytes.get_or_init(|| self.training_text_bytes());
        outline
    }

    /// The size of the training rollouts' records. An outline has that of its whole run.
    pub fn training_text_bytes(&self) -> u64 {
        let training = self.run.rollouts.iter().filter(|rollout| rollout.split == Split::Train);
        *self.training_text_bytes.get_or_init(|| training.map(|rollout| u64::from(rollout.text.len_bytes)).sum())
    }

    pub fn metric_names(&self) -> &[String] {
        self.metric_names.get_or_init(|| Metric::names(&self.run))
    }

    pub fn order(&self, split: Split) -> &Order {
        self.analysis().order(split)
    }

    pub async fn leads(&self) -> Result<&LeadsAndLeaks, ReadError> {
        if let Some(leads) = self.leads.get() {
            return Ok(leads);
        }
        let leads = leads::find(&self.run, self.analysis(), &self.store).await?;
        let leaks = leaks_in_run(&self.run, &self.store).await?;
        Ok(self.leads.get_or_init(|| LeadsAndLeaks { leads, leaks }))
    }

    pub fn baselines(&self) -> &[Rc<Self>] {
        let open = |run: &Run| Self::new(run.clone().into(), self.store.clone(), self.remote.clone());
        self.baselines.get_or_init(|| self.run.baselines.iter().map(open).collect())
    }

    /// The curves of the total reward, or of one component.
    pub fn curve(&self, split: Split, component: Option<&str>, solve_threshold: f64) -> Rc<[StepStats]> {
        let key =
            CurveKey { split, component: component.map(String::from), solve_threshold_bits: solve_threshold.to_bits() };
        let compute = || match component {
            Some(name) => curves::component_curve(&self.run, self.order(split), name, solve_threshold).into(),
            None if solve_threshold == 0.0 => self.analysis().curves.get(split).as_slice().into(),
            None => curves::reward_curve(&self.run, self.order(split), solve_threshold).into(),
        };
        self.curves.borrow_mut().get_or_insert(key, compute).clone()
    }

    pub async fn filtered_grid(&self, filter: GridFilter) -> Result<Rc<FilteredGrid>, ReadError> {
        if !filter.search.is_empty() && self.long_questions.get().is_none() {
            let prompts = self.analysis().grid.questions.iter().map(|question| question.prompt);
            let texts = questions::beyond_labels(&self.run, &self.store, prompts).await?;
            self.long_questions.get_or_init(|| texts);
        }
        let mut cached = self.filtered_grid.borrow_mut();
        cached.take_if(|cached| cached.filter != filter);
        let filter_anew = || Rc::new(FilteredGrid::new(&self.run, self.analysis(), self.long_questions.get(), filter));
        Ok(cached.get_or_insert_with(filter_anew).clone())
    }

    pub async fn prompt_table(&self, source: TableSource) -> Result<Rc<PromptTable>, ReadError> {
        if let Some(cached) = self.prompt_table.borrow().as_ref().filter(|cached| cached.source == source) {
            return Ok(cached.clone());
        }
        let table = PromptTable::new(&self.run, &self.store, &self.selector, self.analysis().scale, source).await?;
        Ok(self.prompt_table.borrow_mut().insert(Rc::new(table)).clone())
    }

    /// What tells a prompt from the others of its split, in a line. Where its text cannot be read, that is its start.
    pub async fn label(&self, split: Split, prompt: u32) -> &str {
        let cached = &self.telling_labels[split as usize];
        if cached.get().is_none() {
            let mut prompts: Vec<u32> = self.order(split).all(&self.run).rollouts().map(|each| each.prompt).collect();
            prompts.dedup();
            prompts.sort_unstable();
            prompts.dedup();
            let budget_bytes = if split == Split::Train && self.is_text_remote() { 0 } else { LABELS_BUDGET_BYTES };
            if let Ok(labels) = questions::telling_labels(&self.run, &self.store, &prompts, budget_bytes).await {
                cached.get_or_init(|| labels);
            }
        }
        cached.get().and_then(|labels| labels.get(&prompt)).map_or(self.run.prompts[prompt].title(), String::as_str)
    }

    /// All that a prompt asks.
    pub async fn question(&self, prompt: u32) -> Result<String, ReadError> {
        let whole = questions::beyond_labels(&self.run, &self.store, [prompt]).await?.remove(&prompt);
        Ok(whole.unwrap_or_else(|| self.run.prompts[prompt].title().into()))
    }

    /// Training, unless it has no rollouts.
    pub fn main_split(&self) -> Split {
        if self.order(Split::Train).positions.is_empty() { Split::Eval } else { Split::Train }
    }

    /// Whether reading text takes requests, and so waits until the user asks.
    pub fn is_text_remote(&self) -> bool {
        let is_pack = self.provenance.files.iter().any(|file| file.format.as_deref() == Some(pack::FORMAT_NAME));
        is_pack || self.fetches_transcripts()
    }

    pub fn has_found_leads(&self) -> bool {
        self.leads.get().is_some()
    }

    pub fn fetches_transcripts(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.fetches_transcripts())
    }

    pub fn unfetched_prompts(&self) -> &[PromptMeans] {
        self.remote.as_ref().map_or(&[], |remote| remote.unfetched_prompts())
    }

    /// The run that holds a prompt's rollouts, which is this one unless they were left on a server.
    ///
    /// Curves made from some of a split's prompts would be wrong. So a prompt that is fetched alone becomes a
    /// small run of its own, which serves its heatmap and its transcripts and adds to no figure.
    pub async fn holding(self: &Rc<Self>, split: Split, prompt: &str) -> Result<Rc<Self>, Failure> {
        let is_unfetched = split == Split::Train && self.unfetched_prompts().iter().any(|each| each.id == prompt);
        let (true, Some(remote)) = (is_unfetched, &self.remote) else { return Ok(self.clone()) };
        let start = || {
            let fetching = remote.fetch_prompt(prompt);
            async move {
                let mut snapshot = fetching.await?;
                let run = snapshot.runs.pop().ok_or("This prompt has no rollouts.")?;
                Ok(Self::new(run, snapshot.store, snapshot.remote))
            }
        };
        self.fetched_prompt.get_or_start(prompt.into(), start).await
    }

    pub fn rollout(&self, position: u32) -> &Rollout {
        &self.run.rollouts[position as usize]
    }

    pub fn prompt_index(&self, split: Split, id: &str) -> Result<u32, Failure> {
        self.run.prompts.find_in(split, id).ok_or_else(|| "This run has no such prompt.".into())
    }

    /// A prompt's rollouts in one split, by step. Superseded ones are included.
    fn of_prompt(&self, prompt: u32, split: Split) -> &[u32] {
        let all = self.by_prompt.get_or_init(|| positions_by_prompt(&self.run));
        let key = |&position: &u32| (self.rollout(position).prompt, self.rollout(position).split);
        let start = all.partition_point(|position| key(position) < (prompt, split));
        let end = all.partition_point(|position| key(position) <= (prompt, split));
        &all[start..end]
    }

    /// A prompt's rollouts in one split, a slice a step. Superseded ones are included.
    pub fn steps_of_prompt(&self, prompt: u32, split: Split) -> Vec<&[u32]> {
        self.of_prompt(prompt, split).chunk_by(|&a, &b| self.rollout(a).step == self.rollout(b).step).collect()
    }

    pub fn attempts(&self, prompt: u32, split: Split, step: Step) -> &[u32] {
        let all = self.of_prompt(prompt, split);
        let start = all.partition_point(|&position| self.rollout(position).step < step);
        let end = all.partition_point(|&position| self.rollout(position).step <= step);
        &all[start..end]
    }

    pub fn key_of(&self, position: u32) -> RolloutKey {
        let &Rollout { split, step, prompt, .. } = self.rollout(position);
        let attempt = self.attempts(prompt, split, step).partition_point(|&other| other < position);
        RolloutKey { split, prompt: self.run.prompts[prompt].id.clone(), step, attempt }
    }

    pub fn position_of(&self, key: &RolloutKey) -> Result<u32, Failure> {
        let attempts = self.attempts(self.prompt_index(key.split, &key.prompt)?, key.split, key.step);
        attempts.get(key.attempt).copied().ok_or_else(|| "This run has no such rollout.".into())
    }

    pub fn rollout_at(&self, key: &RolloutKey) -> Result<&Rollout, Failure> {
        Ok(self.rollout(self.position_of(key)?))
    }

    pub async fn record(&self, text: TextRef) -> Result<Value, Failure> {
        self.decode(&self.store.read(text).await?, json::parse).await
    }

    /// [`Self::record`], with its numbers as they were written.
    pub async fn literal_record(&self, text: TextRef) -> Result<Value, Failure> {
        self.decode(&self.store.read(text).await?, json::parse_literal).await
    }

    /// The records of some rollouts, in fewer reads than one each.
    pub async fn records(&self, positions: &[u32]) -> Result<Vec<Value>, Failure> {
        let texts: Vec<TextRef> = positions.iter().map(|&position| self.rollout(position).text).collect();
        let records = self.store.read_each(&texts).await?;
        try_join_all(records.iter().map(|record| self.decode(record, json::parse_literal))).await
    }

    /// The record that holds a prompt's text, or null.
    pub async fn prompt_record(&self, prompt: u32) -> Result<Value, Failure> {
        match self.run.prompts[prompt].text {
            Some(text) => self.literal_record(text.record()).await,
            None => Ok(Value::Null),
        }
    }

    async fn decode(&self, record: &[u8], parse: Parse) -> Result<Value, Failure> {
        let mut record = parse(record).map_err(|error| format!("The text cannot be read: {error}."))?;
        if let Some(remote) = &self.remote {
            remote.complete_record(&mut record).await?;
        }
        Ok(record)
    }
}

fn positions_by_prompt(run: &Run) -> Vec<u32> {
    // Sorting keys that are packed into one integer spares a trip to the rollout for each comparison.
    let key =
        |rollout: &Rollout| u64::from(rollout.prompt) << 33 | (rollout.split as u64) << 32 | u64::from(rollout.step);
    let mut keyed: Vec<(u64, u32)> = run.rollouts.iter().map(key).zip(0..).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, position)| position).collect()
}
