//! `rollscope sweep`: ranks the settings of several runs, as text, JSON or Markdown.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use super::inputs::{self, ImportFlags};
use super::page::Page;
use super::terminal::{json_line, print};
use crate::analysis::Analysis;
use crate::analysis::metric::Metric;
use crate::analysis::sweep::axis::Axis;
use crate::analysis::sweep::{self, Choices, Member, Sweep, TRAINING_REWARD};
use crate::import::Imported;
use crate::report::sweep::{self as wording, SweepView, markdown};
use crate::run::Step;

const MAX_NAMES_LISTED: usize = 40;

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints the sweep as JSON.
    #[arg(long)]
    json: bool,
    /// Prints the sweep as Markdown.
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// What to rank by: reward, a component, a validation curve or "training reward". The default is what most runs
    /// declare.
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// The config keys that make a setting, or "name" for names less their seeds. The default is a guess.
    #[arg(long, value_name = "KEY,…", value_delimiter = ',')]
    group_by: Vec<String>,
    /// The step to compare at. The default is the latest that the runs share.
    #[arg(long, value_name = "N")]
    step: Option<Step>,
    /// Lines the runs up by steps, or by the tokens or hours that they had spent.
    #[arg(long, value_name = "steps|tokens|hours", value_parser = parse_axis, conflicts_with = "step")]
    by: Option<Axis>,
    #[command(flatten)]
    import: ImportFlags,
    /// Files or folders.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let (runs, _store) = inputs::open(&arguments.paths, &arguments.import)?;
    let analyses: Vec<Analysis> = runs.iter().map(|each| Analysis::of(&each.run)).collect();
    let metric = match &arguments.metric {
        Some(name) => own_name_of_metric(&runs, name)?,
        None => sweep::default_metric(analyses.iter()),
    };
    let rejudge = |(Imported { run, .. }, analysis): (&Imported, &Analysis)| {
        let metric = Metric::chosen(run, &metric).filter(|metric| *metric != analysis.metric)?;
        Some(Analysis::by_metric(run, metric))
    };
    let rejudged: Vec<Option<Analysis>> = runs.iter().zip(&analyses).map(rejudge).collect();
    let names: Vec<String> = runs.iter().map(|each| each.run.name()).collect();
    let member = |at: usize| Member {
        name: &names[at],
        path: runs[at].provenance.files.first().map_or("", |file| &file.path),
        run: &runs[at].run,
        analysis: &analyses[at],
        judged: rejudged[at].as_ref().or(Some(&analyses[at])).filter(|judged| judged.metric.name == metric),
        failure: None,
    };
    let members: Vec<Member> = (0..runs.len()).map(member).collect();
    let choices = Choices {
        metric: metric.clone(),
        group_by: arguments.group_by.iter().map(|key| key.trim().into()).collect(),
        axis: arguments.by.unwrap_or_default(),
        at: arguments.step.map(f64::from),
    };
    let sweep = Sweep::of(&members, &choices);
    refuse_empty_choices(&sweep, arguments)?;

    let view = wording::view(&members, &sweep);
    let output = if arguments.json {
        json_line(&wording::json::of(&sweep, &view))
    } else if arguments.markdown {
        markdown::of(&view)
    } else {
        text(&view)
    };
    print(&output)?;
    Ok(ExitCode::SUCCESS)
}

fn parse_axis(name: &str) -> Result<Axis, String> {
    Axis::ALL.into_iter().find(|axis| axis.key() == name).ok_or_else(|| "choose steps, tokens or hours".into())
}

/// What the runs call a metric that may have been named as the trainer logged it.
fn own_name_of_metric(runs: &[Imported], name: &str) -> Result<String, String> {
    if name == TRAINING_REWARD {
        return Ok(name.into());
    }
    runs.iter().find_map(|each| Some(Metric::chosen(&each.run, name)?.name)).ok_or_else(|| {
        let names: BTreeSet<String> = runs.iter().flat_map(|each| Metric::names(&each.run)).collect();
        format!("No run's validation has a metric named {name:?}. They have {}.", quoted_list(&names))
    })
}

fn refuse_empty_choices(sweep: &Sweep, arguments: &Arguments) -> Result<(), String> {
    if let Some(key) = sweep.grouping.unknown_keys.first() {
        return Err(match &sweep.grouping.all_keys[..] {
            [] => format!("No run's config has the key {key:?}, and no config differs. Try --group-by name."),
            keys => format!("No run's config has the key {key:?}. These differ: {}.", quoted_list(keys)),
        });
    }
    if !sweep.ranking.order.is_empty() {
        return Ok(());
    }
    let distance = |step: Step, other: f64| (other - f64::from(step)).abs();
    let nearest =
        |step| sweep.scores.candidates.iter().min_by(|&&a, &&b| distance(step, a).total_cmp(&distance(step, b)));
    match (arguments.step, arguments.by) {
        (Some(step), _) => Err(match nearest(step) {
            Some(nearest) => format!("No run has a check at step {step}. The nearest is at step {nearest}."),
            None => "No run has a check, so no step can be chosen.".into(),
        }),
        (_, Some(axis @ (Axis::Tokens | Axis::Hours))) => {
            Err(format!("No run with a check logged its {} from the start.", axis.key()))
        }
        _ => Ok(()),
    }
}

fn quoted_list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().take(MAX_NAMES_LISTED).map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
}

fn text(view: &SweepView) -> String {
    let mut page = Page::default();
    page.heading(&view.headline);
    page.paragraph("  ", &view.advice);
    page.heading(&view.grouping);
    page.table(markdown::settings_table(view));
    if !view.findings.is_empty() {
        page.blank_line();
    }
    for finding in &view.findings {
        page.paragraph(&format!("  {:11}", finding.title), &finding.text);
    }
    page.blank_line();
    page.table(markdown::runs_table(view));
    if !view.caveats.is_empty() {
        page.blank_line();
    }
    for caveat in &view.caveats {
        page.paragraph("  - ", caveat);
    }
    page.into_text()
}
