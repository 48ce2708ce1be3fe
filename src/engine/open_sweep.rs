//! The open runs as a sweep, under one set of choices. The tab's queries share it until a run or a choice changes.

use std::cell::OnceCell;
use std::rc::Rc;

use super::open_run::OpenRun;
use crate::analysis::metric::Metric;
use crate::analysis::sweep::questions::{self, Questions};
use crate::analysis::sweep::{self, Choices, Member, Sweep, TRAINING_REWARD};

pub struct SweepRun {
    pub label: String,
    pub open: Rc<OpenRun>,
    /// Why it could not be read. Its run is then empty.
    pub failure: Option<String>,
}

pub struct OpenSweep {
    pub choices: Choices,
    pub runs: Vec<SweepRun>,
    pub default_metric: String,
    pub sweep: Sweep,
    /// Each run as judged by the sweep's metric.
    judged: Vec<Rc<OpenRun>>,
    questions: OnceCell<Questions>,
}

impl OpenSweep {
    /// A metric that no run has, as a link may name, gives way to the default.
    pub fn new(runs: Vec<SweepRun>, choices: Choices) -> Self {
        let default_metric = sweep::default_metric(runs.iter().map(|run| run.open.analysis()));
        let metric = match choices.metric.as_str() {
            "" => None,
            TRAINING_REWARD => Some(choices.metric.clone()),
            name => runs.iter().find_map(|run| Some(Metric::chosen(&run.open.run, name)?.name)),
        };
        let metric = metric.unwrap_or_else(|| default_metric.clone());
        let judge = |SweepRun { open, .. }: &SweepRun| {
            if open.analysis().metric.name == metric { open.clone() } else { open.judged_by(&metric) }
        };
        let judged: Vec<Rc<OpenRun>> = runs.iter().map(judge).collect();
        let sweep =
            Sweep::of(&members(&runs, &judged, &metric), &Choices { metric: metric.clone(), ..choices.clone() });
        Self { choices, runs, default_metric, sweep, judged, questions: OnceCell::new() }
    }

    pub fn members(&self) -> Vec<Member<'_>> {
        members(&self.runs, &self.judged, &self.sweep.metric)
    }

    pub fn questions(&self) -> &Questions {
        self.questions.get_or_init(|| questions::of(&self.members(), &self.sweep))
    }
}

fn members<'a>(runs: &'a [SweepRun], judged: &'a [Rc<OpenRun>], metric: &str) -> Vec<Member<'a>> {
    let member = |(run, judged): (&'a SweepRun, &'a Rc<OpenRun>)| Member {
        name: &run.label,
        path: run.open.provenance.files.first().map_or("", |file| &file.path),
        run: &run.open.run,
        analysis: run.open.analysis(),
        judged: Some(judged.analysis()).filter(|judged| judged.metric.name == metric),
        failure: run.failure.as_deref(),
    };
    runs.iter().zip(judged).map(member).collect()
}
