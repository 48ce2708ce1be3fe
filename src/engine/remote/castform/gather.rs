//! The requests that make up one reading of a run.

use futures::{StreamExt, TryStreamExt};
use serde_json::{Value, json};

use super::service::{Heatmap, Service, escaped, heatmap_path};
use crate::base::figures::counted;
use crate::base::json;
use crate::base::limits::{Limit, MAX_ROLLOUTS};
use crate::engine::failure::{Failure, Remedy};
use crate::engine::loader::Observer;
use crate::import::Progress;
use crate::import::castform::{self, Draft, Example};
use crate::run::{Details, Split};

const REQUESTS_AT_ONCE: usize = 6;
/// Each prompt's rollouts take a request. Past this many training prompts, they wait to be asked for.
const FEW_TRAINING_PROMPTS: usize = 200;
const MAX_MODES: usize = 32;
const MAX_BASELINES: usize = 32;
const EXTERNAL_MODE: &str = "external-eval";

/// What to do about the training rollouts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Training {
    FetchAll,
    FetchIfFew,
}

#[derive(Default)]
pub struct Gathered {
    pub draft: Draft,
    /// The training prompts that were left without their rollouts.
    pub unfetched: Vec<Example>,
    /// What names their mode in a request.
    pub training_query: String,
}

pub async fn gather(service: &Service, observer: &dyn Observer, training: Training) -> Result<Gathered, Failure> {
    let run = service.get("").await?;
    let Some(fields) = run.as_object().filter(|run| run.contains_key("id") || run.contains_key("status")) else {
        return Err(format!("Cannot read {:?}: it has neither the id nor the status of a run.", service.name()).into());
    };
    let is_live = Details(fields.clone()).is_live();
    let mut gatherer =
        Gatherer { service, observer, training, is_live, latest_step: None, gathered: Gathered::default() };

    let details = gatherer.optional(service.get("/details").await)?.unwrap_or_default();
    gatherer.latest_step = json::number_in(&details["latestStep"]);
    gatherer.gathered.draft.describe(&details);
    gatherer.gathered.draft.describe(&run);
    let logs = gatherer.optional(service.list("/environment-logs").await)?;
    gatherer.gathered.draft.add_logs(&logs.unwrap_or_default());
    gatherer.add_modes(&details).await?;
    gatherer.add_baselines().await?;
    Ok(gatherer.gathered)
}

struct Gatherer<'a> {
    service: &'a Service,
    observer: &'a dyn Observer,
    training: Training,
    is_live: bool,
    latest_step: Option<f64>,
    gathered: Gathered,
}

impl Gatherer<'_> {
    /// What no figure of the run depends on may be missing, with a notice. A transient failure is passed on.
    fn optional<T>(&mut self, outcome: Result<T, Failure>) -> Result<Option<T>, Failure> {
        match outcome {
            Err(Failure { message, remedy: Remedy::None | Remedy::SignIn }) => {
                self.gathered.draft.notices.push(format!("Left out. {message}"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn note_left_out(&mut self, total: usize, most: usize, noun: &str) {
        if total > most {
            self.gathered.draft.notices.push(format!("Only the first {most} of {} were read.", counted(total, noun)));
        }
    }

    async fn add_modes(&mut self, details: &Value) -> Result<(), Failure> {
        let mut modes: Vec<&str> = match details["modes"].as_array() {
            Some(modes) => modes.iter().filter_map(Value::as_str).filter(|&mode| mode != EXTERNAL_MODE).collect(),
            None => Split::BOTH.map(Split::key).into(),
        };
        // Of two modes that name one split, the one that Castform documents is the split.
        let is_documented = |mode: &str| Split::BOTH.map(Split::key).contains(&mode);
        modes.sort_by_key(|&mode| (!is_documented(mode), mode));
        modes.dedup();

        self.note_left_out(modes.len(), MAX_MODES, "mode");
        let mut splits = Vec::new();
        for mode in modes.into_iter().take(MAX_MODES) {
            let query = format!("mode={}", escaped(mode));
            let scalars = self.service.get(&format!("/scalars?{query}")).await?;
            let draft = &mut self.gathered.draft;
            match Split::named(mode) {
                Some(split) if splits.contains(&split) => draft.add_scalars(&format!("{mode} mode"), &scalars),
                Some(split) => {
                    splits.push(split);
                    draft.add_scalars(mode, &scalars);
                    self.add_split(split, query).await?;
                }
                None => draft.add_scalars(mode, &scalars),
            }
        }
        Ok(())
    }

    async fn add_split(&mut self, split: Split, query: String) -> Result<(), Failure> {
        let examples = self.service.summary(&query).await?;
        if split == Split::Eval || self.training == Training::FetchAll || examples.len() <= FEW_TRAINING_PROMPTS {
            let rows = self.rows(split, &query, &examples).await?;
            self.gathered.draft.rows.extend(rows);
            return Ok(());
        }
        let prompts = counted(examples.len(), "training prompt");
        let why = format!("The rollouts of this run's {prompts} have not been fetched.");
        self.gathered.draft.add_mean_of_means(split, &examples);
        self.gathered.draft.describe(&json!({Details::NO_TRAINING_ROLLOUTS: why}));
        self.gathered.unfetched = examples;
        self.gathered.training_query = query;
        Ok(())
    }

    async fn add_baselines(&mut self) -> Result<(), Failure> {
        let evals = self.optional(self.service.list("/external-eval").await)?.unwrap_or_default();
        self.note_left_out(evals.len(), MAX_BASELINES, "external evaluation");
        for eval in evals.iter().take(MAX_BASELINES) {
            let Some(id) = json::plain_text(eval, "id") else { continue };
            let rows = self.baseline_rows(&id).await;
            let rows = self.optional(rows)?.unwrap_or_default();
            if rows.is_empty() {
                continue;
            }
            let name = ["name", "model", "modelName"].iter().find_map(|key| json::plain_text(eval, key));
            let mut name = name.unwrap_or_else(|| id.clone());
            let baselines = &mut self.gathered.draft.baselines;
            if baselines.iter().any(|other| other["name"] == name.as_str()) {
                name = format!("{name} ({id})");
            }
            baselines.push(json!({"id": id, "name": name, "rollouts": rows}));
        }
        Ok(())
    }

    async fn baseline_rows(&self, eval_id: &str) -> Result<Vec<Value>, Failure> {
        let query = format!("mode={EXTERNAL_MODE}&externalEvalId={}", escaped(eval_id));
        let examples = self.service.summary(&query).await?;
        self.rows(Split::Eval, &query, &examples).await
    }

    async fn rows(&self, split: Split, query: &str, examples: &[Example]) -> Result<Vec<Value>, Failure> {
        let requests = examples.iter().map(|example| self.heatmap(query, example));
        let mut heatmaps = futures::stream::iter(requests).buffered(REQUESTS_AT_ONCE);
        let mut rows = Vec::new();
        for example in examples {
            let Some(heatmap) = heatmaps.try_next().await? else { break };
            rows.extend(castform::rows(split.key(), example, &heatmap.cells));
            let rollouts = self.gathered.draft.rows.len() + rows.len();
            if rollouts > MAX_ROLLOUTS {
                return Err(format!("Cannot read {:?}: {}.", self.service.name(), Limit::Rollouts).into());
            }
            self.observer.progress(Progress { file: self.service.name().into(), rollouts, ..Progress::default() });
        }
        Ok(rows)
    }

    /// A group can grow and keep its mean. So while the run is live, cells are trusted only once their means have
    /// stood still for a poll and the run has moved on; and all are fetched once more when it ends.
    async fn heatmap(&self, query: &str, example: &Example) -> Result<Heatmap, Failure> {
        let path = heatmap_path(query, example);
        let cached = self.service.heatmaps.borrow().get(&path).filter(|cached| cached.means == example.means).cloned();
        let means_stood_still = cached.is_some();
        if let Some(cached) = cached
            && cached.is_complete
            && cached.was_live == self.is_live
        {
            return Ok(cached);
        }
        let run_has_moved_on = match self.latest_step {
            Some(latest) => example.means.iter().all(|point| f64::from(point.step) < latest),
            None => true,
        };
        let heatmap = Heatmap {
            means: example.means.clone(),
            cells: self.service.list(&path).await?.into(),
            is_complete: !self.is_live || (means_stood_still && run_has_moved_on),
            was_live: self.is_live,
        };
        self.service.heatmaps.borrow_mut().insert(path, heatmap.clone());
        Ok(heatmap)
    }
}
