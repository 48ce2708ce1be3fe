//! `rollscope prompts`: a line for each prompt, over the rollouts that a filter picks.

use std::process::ExitCode;
use std::rc::Rc;

use clap::builder::PossibleValuesParser;

use super::filtering::{FilterFlags, sort_parser};
use super::one_run::OneRun;
use super::page::Page;
use super::terminal::{Output, line_of_json_text, print, warn};
use crate::analysis::Analysis;
use crate::analysis::curves::Scale;
use crate::analysis::leads::suspects;
use crate::analysis::prompt_table::{self, Class, PromptLine, PromptSort, SUSPECT, SolveRule};
use crate::base::figures::{count, counted, percent, score, signed};
use crate::export::{self, PromptsForm};
use crate::report::scope;
use crate::run::{Run, ValueKind, excerpt, is_control_code};
use crate::select::{Selector, Sort};

const ID_CHARS: usize = 20;
const PROMPT_CHARS: usize = 60;
const SORTS: [(&str, PromptSort); 7] = [
    ("first", PromptSort::FirstSeen),
    ("highest", PromptSort::HighestMean),
    ("lowest", PromptSort::LowestMean),
    ("solved", PromptSort::MostSolved),
    ("unsolved", PromptSort::LeastSolved),
    ("gain", PromptSort::MostGain),
    ("loss", PromptSort::LeastGain),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints a JSON object for each prompt, with its whole text.
    #[arg(long, group = "form")]
    json: bool,
    /// Prints the same as CSV.
    #[arg(long, group = "form")]
    csv: bool,
    /// Prints the prompts, with their references and tags, as a dataset for the next run.
    #[arg(long, group = "form")]
    dataset: bool,
    #[command(flatten)]
    filter: FilterFlags,
    /// Only the prompts of these classes, or whose reference is suspect.
    #[arg(long, value_name = "CLASS,…", value_delimiter = ',', value_parser = kinds())]
    only: Vec<String>,
    /// As first seen, or by mean reward, solve rate or trend.
    #[arg(long, default_value = "first", value_parser = sort_parser(&SORTS))]
    sort: PromptSort,
    /// A rollout is solved when its reward is above this.
    #[arg(long, value_name = "REWARD", default_value_t = 0.0, allow_negative_numbers = true)]
    solved_above: f64,
    /// Goes by this component in place of the reward, to say what is solved.
    #[arg(long, value_name = "COMPONENT")]
    solved_by: Option<String>,
    #[command(flatten)]
    input: OneRun,
}

fn kinds() -> PossibleValuesParser {
    PossibleValuesParser::new(Class::ALL.map(Class::key).into_iter().chain([SUSPECT]))
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let (run, store) = arguments.input.open_with_warnings()?;
    let (run, store) = (Rc::new(run), Rc::new(store));
    let selected = arguments.filter.select(&Selector::new(run.clone(), store.clone()), &run, Sort::default())?;
    let find = |name: &String| {
        run.values.find(ValueKind::Component, name).ok_or_else(|| format!("The rollouts have no scores for {name:?}."))
    };
    let component = arguments.solved_by.as_ref().map(find).transpose()?;
    let mut lines = prompt_table::of(&run, &selected.positions, SolveRule { component, above: arguments.solved_above });
    if component.is_none() && arguments.solved_above == 0.0 && Analysis::of(&run).saturation.is_some() {
        warn("Weak answers still earn some reward here, so most count as solved. Set a higher threshold.");
    }
    let suspects = pollster::block_on(suspects::find(&run, &selected.positions, Scale::of(&run), &store));
    let suspects = suspects.map_err(|error| error.to_string())?;
    if suspects.is_sampled {
        warn(scope::SUSPECTS_FROM_SAMPLE);
    }
    prompt_table::add_suspects(&mut lines, suspects);
    arguments.sort.apply(&mut lines);
    let is_wanted = |line: &&PromptLine| arguments.only.is_empty() || arguments.only.iter().any(|kind| line.is(kind));
    let lines: Vec<&PromptLine> = lines.iter().filter(is_wanted).collect();

    let form = match arguments {
        Arguments { json: true, .. } => PromptsForm::Json,
        Arguments { csv: true, .. } => PromptsForm::Csv,
        Arguments { dataset: true, .. } => PromptsForm::Dataset,
        _ => return print(&table(&run, &lines, arguments)).map(|()| ExitCode::SUCCESS),
    };
    let mut output = Output::standard();
    let mut write_line = |line: &str| match form {
        PromptsForm::Csv => output.write(format!("{}\r\n", line.replace(is_unprintable, "\u{fffd}")).as_bytes()),
        _ => output.write(line_of_json_text(line).as_bytes()),
    };
    let written = pollster::block_on(export::write_prompts(&run, &store, &lines, form, &mut write_line));
    let left_out = lines.len() - written.map_err(|error| error.to_string())?;
    if left_out > 0 {
        warn(&scope::prompts_without_text(left_out));
    }
    output.finish()?;
    Ok(ExitCode::SUCCESS)
}

/// CSV has no escapes, and may be going to a terminal.
fn is_unprintable(character: char) -> bool {
    is_control_code(character) && !matches!(character, '\n' | '\t')
}

fn table(run: &Run, lines: &[&PromptLine], arguments: &Arguments) -> String {
    let row = |line: &&PromptLine| {
        let prompt = &run.prompts[line.prompt];
        let class = line.class.map_or("unscored", Class::key).replace('_', " ");
        [
            line.split.key().into(),
            count(line.rollouts),
            line.mean_reward.map(score).unwrap_or_default(),
            line.solve_rate.map(percent).unwrap_or_default(),
            line.trend.map(signed).unwrap_or_default(),
            if line.suspect.is_some() { class + ", suspect reference" } else { class },
            excerpt(&prompt.id, ID_CHARS),
            excerpt(&prompt.label, PROMPT_CHARS),
        ]
    };
    let mut page = Page::default();
    if lines.is_empty() {
        page.heading("No prompt matches.");
    } else {
        let headings = ["Split", "Rollouts", "Mean", "Solved", "Trend", "Class", "Id", "Prompt"].map(String::from);
        page.table([headings].into_iter().chain(lines.iter().map(row)));
        let score = arguments.solved_by.as_ref().map_or("a reward".into(), |name| format!("“{name}”"));
        page.heading(&format!(
            "{}. Solved is {score} above {}.",
            counted(lines.len(), "prompt"),
            arguments.solved_above
        ));
    }
    page.into_text()
}
