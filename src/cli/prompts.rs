//! `rollscope prompts`: a line for each prompt, over the rollouts that a filter picks.

use std::process::ExitCode;
use std::rc::Rc;

use serde_json::{Value, json};

use super::filtering::FilterFlags;
use super::one_run::OneRun;
use super::page::Page;
use super::terminal::{Output, json_line, print};
use crate::analysis::prompt_table::{self, Class, PromptLine};
use crate::base::figures::{count, counted, percent, score};
use crate::export;
use crate::run::transcript::{self, Turn};
use crate::run::{Run, excerpt};
use crate::select::{Selector, Sort};

const ID_CHARS: usize = 20;
const PROMPT_CHARS: usize = 60;

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints a JSON object for each prompt, with its whole text.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: FilterFlags,
    /// A rollout is solved when its reward is above this.
    #[arg(long, value_name = "REWARD", default_value_t = 0.0, allow_negative_numbers = true)]
    solved_above: f64,
    #[command(flatten)]
    input: OneRun,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let (run, store) = arguments.input.open_with_warnings()?;
    let (run, store) = (Rc::new(run), Rc::new(store));
    let selected = arguments.filter.select(&Selector::new(run.clone(), store.clone()), &run, Sort::default())?;
    let lines = prompt_table::of(&run, &selected.positions, arguments.solved_above);
    if !arguments.json {
        print(&table(&run, &lines, arguments.solved_above))?;
        return Ok(ExitCode::SUCCESS);
    }

    let declared = pollster::block_on(export::declared_prompts(&run, &store)).map_err(|error| error.to_string())?;
    let mut output = Output::standard();
    for line in &lines {
        let declared = &declared[line.prompt as usize];
        let object = json!({
            "id": run.prompts[line.prompt].id,
            "text": question(&declared["messages"]),
            "split": line.split.key(),
            "rollouts": line.rollouts,
            "mean_reward": line.mean_reward,
            "solve_rate": line.solve_rate,
            "class": line.class.map(Class::key),
            "reference": declared["reference"],
        });
        output.write(json_line(&object).as_bytes());
    }
    output.finish()?;
    Ok(ExitCode::SUCCESS)
}

fn question(messages: &Value) -> Option<String> {
    transcript::question_in(&transcript::prompt_turns(messages)).map(Turn::text)
}

fn table(run: &Run, lines: &[PromptLine], solved_above: f64) -> String {
    let row = |line: &PromptLine| {
        let prompt = &run.prompts[line.prompt];
        [
            line.split.key().into(),
            count(line.rollouts),
            line.mean_reward.map(score).unwrap_or_default(),
            line.solve_rate.map(percent).unwrap_or_default(),
            line.class.map_or("unscored", Class::key).replace('_', " "),
            excerpt(&prompt.id, ID_CHARS),
            excerpt(&prompt.label, PROMPT_CHARS),
        ]
    };
    let mut page = Page::default();
    if lines.is_empty() {
        page.heading("No rollout matches.");
    } else {
        let headings = ["Split", "Rollouts", "Mean", "Solved", "Class", "Id", "Prompt"].map(String::from);
        page.table([headings].into_iter().chain(lines.iter().map(row)));
        page.heading(&format!("{}. Solved is a reward above {solved_above}.", counted(lines.len(), "prompt")));
    }
    page.into_text()
}
