//! `rollscope report`.

mod page;
mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::inputs::{self, ImportFlags};
use super::terminal::{json_line, plain, print};
use crate::analysis::Analysis;
use crate::analysis::compare::{Comparison, Side, compare};
use crate::analysis::findings::Kind;
use crate::report;
use crate::run::{Run, Step};

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints the report as JSON.
    #[arg(long)]
    json: bool,
    /// Prints the verdict and findings as Markdown.
    #[arg(long, conflicts_with_all = ["json", "against", "step"])]
    markdown: bool,
    /// The run to report on, when the paths hold several. The default is the fullest.
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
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
    #[arg(long, value_name = "KIND,…", value_delimiter = ',', value_parser = kind_named)]
    fail_on: Vec<Kind>,
    #[command(flatten)]
    import: ImportFlags,
    /// Files or folders.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let open_runs = |paths: &[PathBuf]| -> Result<Vec<Run>, String> {
        let (imported, _store) = inputs::open(paths, &arguments.import)?;
        Ok(imported.into_iter().map(|imported| imported.run).collect())
    };
    let mut runs = open_runs(&arguments.paths)?;
    let run = take_run(&mut runs, arguments.run.as_deref())?;
    let other_runs: Vec<String> = runs.iter().map(Run::name).collect();
    let open = |path| take_run(&mut open_runs(std::slice::from_ref(path))?, None);
    let against = arguments.against.as_ref().map(open).transpose()?;

    let analysis = Analysis::of(&run);
    let ours = checked(Side { run: &run, analysis: &analysis, step: arguments.step })?;
    let rivals = against.iter().map(|run| (run, arguments.against_step));
    let rivals = rivals.chain(run.baselines.iter().map(|run| (run, None)));
    let rivals: Vec<_> = rivals.map(|(run, step)| (run, Analysis::of(run), step)).collect();
    let mut comparisons: Vec<(Comparison, Side)> = Vec::new();
    for (run, analysis, step) in &rivals {
        let theirs = checked(Side { run, analysis, step: *step })?;
        comparisons.push((compare(ours, theirs), theirs));
    }

    print(&if arguments.json {
        let mut json = report::to_json_with(&run, &analysis, &other_runs);
        let each = comparisons.iter().map(|(comparison, theirs)| report::compare::to_json(comparison, ours, *theirs));
        json["comparisons"] = each.collect();
        json_line(&json)
    } else if arguments.markdown {
        report::markdown::of(&run.name(), &report::summary(&run, &analysis))
    } else {
        text::of(ours, &comparisons, &other_runs)
    })?;

    let kinds = analysis.findings.iter().map(|finding| finding.kind());
    let matched: Vec<&str> = kinds.filter(|kind| arguments.fail_on.contains(kind)).map(Kind::key).collect();
    if matched.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    // The status says it too, so a closed stream loses nothing.
    writeln!(std::io::stderr(), "rollscope: --fail-on matched {}.", matched.join(", ")).ok();
    Ok(ExitCode::FAILURE)
}

fn kind_named(name: &str) -> Result<Kind, String> {
    let found = Kind::ALL.into_iter().find(|kind| kind.key() == name.trim());
    found.ok_or_else(|| format!("the kinds of finding are {}", Kind::ALL.map(Kind::key).join(", ")))
}

fn take_run(runs: &mut Vec<Run>, name: Option<&str>) -> Result<Run, String> {
    let is_wanted =
        |run: &Run| name.is_none_or(|name| run.name() == name || run.details.text("id").as_deref() == Some(name));
    let Some(at) = runs.iter().position(is_wanted) else {
        let names: Vec<String> = runs.iter().map(|run| format!("{:?}", run.name())).collect();
        return Err(format!("No run is named {:?}. The runs here: {}.", name.unwrap_or_default(), names.join(", ")));
    };
    Ok(runs.remove(at))
}

/// Refuses a chosen step at which the run has no check.
fn checked(side: Side) -> Result<Side, String> {
    let Some(step) = side.step else { return Ok(side) };
    let name = plain(&side.run.name());
    match side.steps().min_by_key(|check| check.abs_diff(step)) {
        Some(nearest) if nearest == step => Ok(side),
        Some(nearest) => Err(format!("{name} has no check at step {step}. The nearest is at step {nearest}.")),
        None => Err(format!("{name} has no scored validation rollouts, so no step can be chosen.")),
    }
}
