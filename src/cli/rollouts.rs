//! `rollscope rollouts`: lists the rollouts that a filter picks, as a table or as rows of the run file.

use std::ops::ControlFlow;
use std::process::ExitCode;
use std::rc::Rc;

use super::filtering::{FilterFlags, sort_parser};
use super::one_run::OneRun;
use super::page::Page;
use super::terminal::{Output, line_of_json_text, print, warn};
use crate::base::figures::{count, counted, score};
use crate::base::json;
use crate::export;
use crate::run::{Run, TextRef, collapse_space, excerpt, transcript};
use crate::select::{Selector, Sort};
use crate::store::Store;

/// For a table without `--limit`. JSON has them all.
const DEFAULT_TABLE_ROWS: usize = 50;
const PROMPT_CHARS: usize = 40;
const ANSWER_CHARS: usize = 80;
const SORTS: [(&str, Sort); 5] = [
    ("earliest", Sort::Earliest),
    ("latest", Sort::Latest),
    ("lowest", Sort::Lowest),
    ("highest", Sort::Highest),
    ("longest", Sort::Longest),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints each rollout whole, as a row of the run file.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: FilterFlags,
    /// By step, by reward or by length.
    #[arg(long, default_value = "earliest", value_parser = sort_parser(&SORTS))]
    sort: Sort,
    /// Prints only the first so many. Without it, a table has 50 and JSON has all.
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    input: OneRun,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let (run, store) = arguments.input.open_with_warnings()?;
    let (run, store) = (Rc::new(run), Rc::new(store));
    let selector = Selector::new(run.clone(), store.clone());
    let selected = arguments.filter.select(&selector, &run, arguments.sort)?;
    let matches = selector.rollouts(&selected);
    let limit = arguments.limit.unwrap_or(if arguments.json { usize::MAX } else { DEFAULT_TABLE_ROWS });
    let shown = &matches[..matches.len().min(limit)];
    if run.rollouts.is_empty() {
        warn("This run has no rollouts. `rollscope scalars` prints its logged curves.");
    }

    if arguments.json {
        let mut output = Output::standard();
        let mut write_row = |row: &[u8]| output.write(line_of_json_text(&json::utf8(row)).as_bytes());
        let written = pollster::block_on(export::write_rows_with_prompts(&run, &store, shown, &mut write_row));
        written.map_err(|error| error.to_string())?;
        output.finish()?;
    } else {
        print(&table(&run, &store, shown, matches.len())?)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn table(run: &Run, store: &Store, shown: &[u32], match_count: usize) -> Result<String, String> {
    let rollout = |at: usize| &run.rollouts[shown[at] as usize];
    let texts: Vec<TextRef> = (0..shown.len()).map(|at| rollout(at).text).collect();
    let mut rows = vec![["Split", "Step", "Reward", "Prompt", "Answer"].map(String::from)];
    let mut add_row = |at: usize, record: &[u8]| {
        let row = json::parse(record).unwrap_or_default();
        let answer = transcript::final_answer(&transcript::conversation(&transcript::prompt_in_row(&row), &row).reply);
        let rollout = rollout(at);
        rows.push([
            rollout.split.key().into(),
            rollout.step.to_string(),
            rollout.reward.map_or("unscored".into(), score),
            excerpt(run.prompt_of(rollout).title(), PROMPT_CHARS),
            excerpt(&collapse_space(&answer), ANSWER_CHARS),
        ]);
        ControlFlow::Continue(())
    };
    pollster::block_on(store.scan(&texts, &mut add_row)).map_err(|error| error.to_string())?;

    let mut page = Page::default();
    if !shown.is_empty() {
        page.table(rows);
    }
    page.heading(&match match_count {
        0 => "No rollout matches.".into(),
        _ => format!("{} of {}. --json prints them whole.", count(shown.len()), counted(match_count, "rollout")),
    });
    Ok(page.into_text())
}
