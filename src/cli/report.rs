//! `rollscope report`: prints a run's verdict and findings as text, JSON or Markdown.

mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::one_run::{OneRun, Opened};
use super::terminal::{json_line, print, strip_controls, warn};
use crate::analysis::Analysis;
use crate::analysis::compare::agents::{self, AgentDifferences};
use crate::analysis::compare::{Comparison, Side, compare};
use crate::analysis::findings::Kind;
use crate::analysis::leads;
use crate::analysis::metric::Metric;
use crate::report;
use crate::run::{Run, Step};
use crate::store::Store;

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints the report as JSON.
    #[arg(long)]
    json: bool,
    /// Prints the verdict and findings as Markdown.
    #[arg(long, conflicts_with_all = ["json", "against", "step"])]
    markdown: bool,
    /// What to judge: reward, a component or a validation curve. The default is the one that the trainer declares.
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// A second run, or a model's evaluation, to compare validation with.
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// The check of this run to compare. The default is the last.
    #[arg(long)]
    step: Option<Step>,
    /// The check of the second run to compare. The default is the last.
    #[arg(long, value_name = "STEP", requires = "against")]
    against_step: Option<Step>,
    /// Exits with status 1 if the run has any of these findings.
    #[arg(long, value_name = "KIND,…", value_delimiter = ',', value_parser = parse_finding_kind)]
    fail_on: Vec<Kind>,
    #[command(flatten)]
    input: OneRun,
}

/// A run that the reported one is compared with: that of `--against`, or one of its own baselines.
struct OtherRun<'a> {
    run: &'a Run,
    store: &'a Store,
    analysis: Analysis,
    step: Option<Step>,
}

/// The comparison with one [`OtherRun`].
struct Compared<'a> {
    theirs: Side<'a>,
    comparison: Comparison,
    agents: Option<AgentDifferences>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let Opened { run, store, others: other_runs } = arguments.input.open()?;
    let against =
        |path: &PathBuf| OneRun { run: None, import: arguments.input.import.clone(), paths: vec![path.into()] };
    let against = arguments.against.as_ref().map(|path| against(path).open()).transpose()?;

    let analysis = Analysis::by_metric(&run, choose_metric(&run, arguments.metric.as_deref())?);
    let ours = Side { run: &run, analysis: &analysis, step: arguments.step };

    let mut others = Vec::new();
    if let Some(Opened { run, store, .. }) = &against {
        others.push(OtherRun { run, store, analysis: Analysis::of(run), step: arguments.against_step });
    }
    for run in &run.baselines {
        others.push(OtherRun { run, store: &store, analysis: Analysis::of(run), step: None });
    }
    let mut comparisons = Vec::new();
    for other in &others {
        let theirs = Side { run: other.run, analysis: &other.analysis, step: other.step };
        let comparison = compare(ours, theirs);
        require_check_at_step(ours, &comparison.step_choices[0])?;
        require_check_at_step(theirs, &comparison.step_choices[1])?;
        let agents = pollster::block_on(agents::differences(&comparison, [ours, theirs], [&store, other.store]));
        let agents = agents.map_err(|error| format!("The answers to compare cannot be read: {error}"))?;
        comparisons.push(Compared { theirs, comparison, agents });
    }
    if others.is_empty() && ours.step.is_some() {
        require_check_at_step(ours, &compare(ours, ours).step_choices[0])?;
    }

    let leads = pollster::block_on(leads::find(&run, &analysis, &store));
    // The rest of the report needs no text, and stands when that cannot be read.
    let leads =
        leads.inspect_err(|error| warn(&format!("Leads are left out, since the answers cannot be read: {error}")));

    let output = if arguments.json {
        let mut report = report::json::Report::of(&run, &analysis, &other_runs, leads.as_ref().ok());
        let reported = |Compared { theirs, comparison, agents }: &Compared| {
            report::json::Comparison::of(comparison, ours, *theirs, agents.as_ref())
        };
        report.comparisons = comparisons.iter().map(reported).collect();
        json_line(&serde_json::json!(report))
    } else if arguments.markdown {
        report::markdown::of(&run.name(), &report::summary(&run, &analysis))
            + &report::leads::markdown(&leads.unwrap_or_default())
    } else {
        text::render(ours, &leads.unwrap_or_default(), &comparisons, &other_runs)
    };
    print(&output)?;
    Ok(exit_code(&analysis, &arguments.fail_on))
}

pub fn choose_metric(run: &Run, name: Option<&str>) -> Result<Metric, String> {
    let Some(name) = name else { return Ok(Metric::default_for(run)) };
    Metric::chosen(run, name).ok_or_else(|| {
        let names: Vec<String> = Metric::names(run).iter().map(|name| format!("{name:?}")).collect();
        format!("This run's validation has no metric named {name:?}. It has {}.", names.join(", "))
    })
}

fn exit_code(analysis: &Analysis, fail_on: &[Kind]) -> ExitCode {
    let kinds = analysis.findings.iter().map(|finding| finding.kind());
    let matched: Vec<&str> = kinds.filter(|kind| fail_on.contains(kind)).map(Kind::key).collect();
    if matched.is_empty() {
        return ExitCode::SUCCESS;
    }
    // The status says it too, so a closed stream loses nothing.
    writeln!(std::io::stderr(), "rollscope: --fail-on matched {}.", matched.join(", ")).ok();
    ExitCode::FAILURE
}

fn parse_finding_kind(name: &str) -> Result<Kind, String> {
    let found = Kind::ALL.into_iter().find(|kind| kind.key() == name.trim());
    found.ok_or_else(|| format!("the kinds of finding are {}", Kind::ALL.map(Kind::key).join(", ")))
}

/// Refuses a chosen step at which the run has no check.
fn require_check_at_step(side: Side, checks: &[Step]) -> Result<(), String> {
    let Some(step) = side.step else { return Ok(()) };
    let name = strip_controls(&side.run.name());
    match checks.iter().copied().min_by_key(|check| check.abs_diff(step)) {
        Some(nearest) if nearest == step => Ok(()),
        Some(nearest) => Err(format!("{name} has no check at step {step}. The nearest is at step {nearest}.")),
        None => Err(format!("{name} has no scored validation rollouts, so no step can be chosen.")),
    }
}
