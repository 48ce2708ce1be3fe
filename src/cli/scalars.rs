//! `rollscope scalars`: a line for each point of a run's curves, whether logged or taken from its rollouts.

use std::process::ExitCode;

use serde_json::json;

use super::one_run::OneRun;
use super::page::Page;
use super::terminal::{Output, json_line, print};
use crate::analysis::curves::{self, StepStats};
use crate::base::figures::{count, counted, measure};
use crate::base::limits::Limit;
use crate::run::{Order, Run, Scalars, Split, logged};

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints a JSON object for each point. Without it, each curve is summed up in a line.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: OneRun,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let (run, _store) = arguments.input.open_with_warnings()?;
    let scalars = with_curves_of_rollouts(&run).map_err(|limit| format!("The curves cannot be listed: {limit}."))?;
    if !arguments.json {
        print(&table(&scalars))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut output = Output::standard();
    for (split, name, point) in scalars.points() {
        let object = json!({"split": split, "name": name, "step": point.step, "value": point.value});
        output.write(json_line(&object).as_bytes());
    }
    output.finish()?;
    Ok(ExitCode::SUCCESS)
}

/// The logged curves, and beside them those that the page draws from the rollouts.
fn with_curves_of_rollouts(run: &Run) -> Result<Scalars, Limit> {
    let mut scalars = run.scalars.clone();
    for split in Split::BOTH {
        let order = Order::new(run, split);
        let mut add = |name: &str, curve: &[StepStats], field: fn(&StepStats) -> Option<f64>| {
            scalars.set_all(split.key(), name, &curves::points(curve, field))
        };
        let reward = curves::reward_curve(run, &order, 0.0);
        add(logged::MEAN_REWARD, &reward, |stats| stats.mean_reward)?;
        add(logged::MAX_REWARD, &reward, |stats| stats.max_reward)?;
        add(logged::SOLVE_RATE, &reward, |stats| stats.solve_rate)?;
        let length_name = match curves::LengthUnit::of(run, &order) {
            curves::LengthUnit::Tokens => logged::RESPONSE_LENGTH,
            curves::LengthUnit::Characters => "response_characters",
        };
        add(length_name, &reward, |stats| stats.response_length)?;
        for (name, curve) in curves::component_curves(run, &order) {
            add(&format!("{}{name}", logged::COMPONENT_PREFIX), &curve, |stats| stats.mean_reward)?;
        }
    }
    Ok(scalars)
}

fn table(scalars: &Scalars) -> String {
    let mut rows = vec![["Split", "Curve", "Points", "Steps", "First", "Last"].map(String::from)];
    for split in scalars.modes() {
        for name in scalars.names(split) {
            let points = || scalars.series(split, name);
            let (Some(first), Some(last)) = (points().next(), points().next_back()) else { continue };
            let steps = format!("{} to {}", first.step, last.step);
            rows.push([
                split.into(),
                name.into(),
                count(points().count()),
                steps,
                measure(first.value),
                measure(last.value),
            ]);
        }
    }
    let curve_count = rows.len() - 1;
    let mut page = Page::default();
    page.table(rows);
    page.heading(&format!("{}. --json prints every point.", counted(curve_count, "curve")));
    page.into_text()
}
