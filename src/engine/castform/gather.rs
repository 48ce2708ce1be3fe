//! The requests that make up one reading of a run.

use futures::{StreamExt, TryStreamExt};
use serde_json::{Value, json};

use super::service::{Heatmap, Service, escaped, heatmap_path};
use super::unfetched::Unfetched;
use crate::base::figures::counted;
use crate::base::json;
use crate::base::limits::{Limit, MAX_ROLLOUTS};
use crate::engine::{Context, Failure, News, Remedy};
use crate::import::Progress;
use crate::import::castform::{self, Draft, Example};
use crate::run::{Details, Split};

const REQUESTS_AT_ONCE: usize = 6;
/// Each prompt's rollouts take a request. Past this many training prompts, they wait to be asked for.
const EAGER_TRAINING_PROMPTS: usize = 200;
const MAX_MODES: usize = 32;
const MAX_BASELINES: usize = 32;
const EXTERNAL_MODE: &str = "external-eval";

pub struct Gathering<'a> {
    service: &'a Service,
    context: &'a Context,
    draft: Draft,
    unfetched: Unfetched,
    is_live: bool,
    latest_step: Option<f64>,
}

impl<'a> Gathering<'a> {
    /// The run, and the training prompts that were left without their rollouts.
    pub async fn run(
        service: &'a Service,
        context: &'a Context,
        wants_training: bool,
    ) -> Result<(Draft, Unfetched), Failure> {
        let run = service.get("").await?;
        let Some(fields) = run.as_object().filter(|run| run.contains_key("id") || run.contains_key("status")) else {
            return Err(
                format!("Cannot read {:?}: it has neither the id nor the status of a run.", service.name()).into()
            );
        };
        let is_live = Details(fields.clone()).is_live();
        let mut this = Self {
            service,
            context,
            draft: Draft::default(),
            unfetched: Unfetched::default(),
            is_live,
            latest_step: None,
        };
        let details = this.optional(service.get("/details").await)?.unwrap_or_default();
        this.latest_step = json::number_in(&details["latestStep"]);
        this.draft.describe(&details);
        this.draft.describe(&run);
        let logs = this.optional(service.list("/environment-logs").await)?;
        this.draft.add_logs(&logs.unwrap_or_default());

        let mut modes: Vec<&str> = match details["modes"].as_array() {
            Some(modes) => modes.iter().filter_map(Value::as_str).filter(|&mode| mode != EXTERNAL_MODE).collect(),
            None => Split::BOTH.map(Split::key).into(),
        };
        // Of two modes that name one split, the one that Castform documents is the split.
        modes.sort_by_key(|&mode| (Split::named(mode).is_none_or(|split| split.key() != mode), mode));
        modes.dedup();
        let mut splits = Vec::new();
        for mode in modes.into_iter().take(MAX_MODES) {
            let query = format!("mode={}", escaped(mode));
            let scalars = service.get(&format!("/scalars?{query}")).await?;
            match Split::named(mode) {
                Some(split) if splits.contains(&split) => this.draft.add_scalars(&format!("{mode} mode"), &scalars),
                Some(split) => {
                    splits.push(split);
                    this.draft.add_scalars(mode, &scalars);
                    this.add_split(split, &query, wants_training).await?;
                }
                None => this.draft.add_scalars(mode, &scalars),
            }
        }
        this.add_baselines().await?;
        Ok((this.draft, this.unfetched))
    }

    /// What no figure of the run depends on may be missing, which is then said. A failure that may pass is passed on.
    fn optional<T>(&mut self, outcome: Result<T, Failure>) -> Result<Option<T>, Failure> {
        match outcome {
            Err(Failure { message, remedy: Remedy::None | Remedy::SignIn }) => {
                self.draft.notices.push(format!("Left out. {message}"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    async fn add_split(&mut self, split: Split, query: &str, wants_training: bool) -> Result<(), Failure> {
        let examples = self.service.summary(query).await?;
        if split == Split::Eval || wants_training || examples.len() <= EAGER_TRAINING_PROMPTS {
            let rows = self.rows(split, query, &examples).await?;
            self.draft.rows.extend(rows);
            return Ok(());
        }
        self.draft.add_mean_of_means(split, &examples);
        let why =
            format!("The rollouts of this run's {} have not been fetched.", counted(examples.len(), "training prompt"));
        self.draft.describe(&json!({Details::NO_TRAINING_ROLLOUTS: why}));
        self.unfetched = Unfetched::new(query, examples);
        Ok(())
    }

    async fn add_baselines(&mut self) -> Result<(), Failure> {
        let evals = self.optional(self.service.list("/external-eval").await)?.unwrap_or_default();
        for eval in evals.iter().take(MAX_BASELINES) {
            let Some(id) = json::plain_text(eval, "id") else { continue };
            let query = format!("mode={EXTERNAL_MODE}&externalEvalId={}", escaped(&id));
            let rows = async { self.rows(Split::Eval, &query, &self.service.summary(&query).await?).await }.await;
            if let Some(rows) = self.optional(rows)?.filter(|rows| !rows.is_empty()) {
                let name = ["name", "model", "modelName"].iter().find_map(|key| json::plain_text(eval, key));
                let mut name = name.unwrap_or_else(|| id.clone());
                if self.draft.baselines.iter().any(|other| other["name"] == name.as_str()) {
                    name = format!("{name} ({id})");
                }
                self.draft.baselines.push(json!({"id": id, "name": name, "rollouts": rows}));
            }
        }
        Ok(())
    }

    async fn rows(&self, split: Split, query: &str, examples: &[Example]) -> Result<Vec<Value>, Failure> {
        let heatmaps = examples
            .iter()
            .map(|example| async move { Ok::<_, Failure>((example, self.heatmap(query, example).await?)) });
        let (mut heatmaps, mut rows) = (futures::stream::iter(heatmaps).buffered(REQUESTS_AT_ONCE), Vec::new());
        while let Some((example, heatmap)) = heatmaps.try_next().await? {
            rows.extend(castform::rows(split.key(), example, &heatmap.cells));
            let rollouts = self.draft.rows.len() + rows.len();
            if rollouts > MAX_ROLLOUTS {
                return Err(format!("Cannot read {:?}: {}.", self.service.name(), Limit::Rollouts).into());
            }
            let file = self.service.name().into();
            (self.context.update)(News::Progress(Progress { file, rollouts, ..Progress::default() }));
        }
        Ok(rows)
    }

    /// A group can grow and keep its mean. So while the run is live, cells are trusted only once their means have
    /// stood still for a poll and the run has moved on; and all are fetched once more when it ends.
    async fn heatmap(&self, query: &str, example: &Example) -> Result<Heatmap, Failure> {
        let path = heatmap_path(query, example);
        let known = self.service.heatmaps.borrow().get(&path).filter(|known| known.means == example.means).cloned();
        if let Some(known) = known.as_ref().filter(|known| known.is_settled && known.was_live == self.is_live) {
            return Ok(known.clone());
        }
        let is_past =
            example.means.iter().all(|point| self.latest_step.is_none_or(|latest| f64::from(point.step) < latest));
        let heatmap = Heatmap {
            means: example.means.clone(),
            cells: self.service.list(&path).await?.into(),
            is_settled: !self.is_live || (known.is_some() && is_past),
            was_live: self.is_live,
        };
        self.service.heatmaps.borrow_mut().insert(path, heatmap.clone());
        Ok(heatmap)
    }
}
