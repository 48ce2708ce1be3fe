//! The part of the prompt table that is on screen, and the table as a file.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::export::Output;
use super::window;
use crate::analysis::leads::suspects::Suspect;
use crate::analysis::prompt_table::{Class, PromptLine, SUSPECT};
use crate::engine::context::{Context, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::OpenRun;
pub use crate::engine::prompt_table::TableSource;
use crate::export::{self, PromptsForm};
use crate::run::Split;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PromptWindow {
    pub source: TableSource,
    /// Keys of classes, or `suspect`, parted by commas. Empty for all.
    pub kinds: String,
    pub rows: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PromptRows {
    /// How many prompts there are of each kind, before some kinds are picked.
    pub counts: Vec<(String, usize)>,
    pub are_suspects_sampled: bool,
    pub total: usize,
    pub first_row: usize,
    pub rows: Vec<PromptRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PromptRow {
    pub split: Split,
    pub id: String,
    pub label: String,
    pub rollouts: usize,
    pub mean_reward: Option<f64>,
    pub solve_rate: Option<f64>,
    pub trend: Option<f64>,
    pub class: Option<Class>,
    pub suspect: Option<Suspect>,
}

impl RunQuery for PromptWindow {
    type Answer = PromptRows;

    async fn answer(self, open: &Rc<OpenRun>, _: &Context) -> Result<PromptRows, Failure> {
        let table = open.prompt_table(self.source).await?;
        let lines = table.only(&self.kinds);
        let mut rows = Vec::new();
        for &&PromptLine { prompt, split, rollouts, mean_reward, solve_rate, class, trend, ref suspect } in
            window(&lines, &self.rows)
        {
            let (id, label) = (open.run.prompts[prompt].id.clone(), open.label(split, prompt).await.into());
            let suspect = suspect.clone();
            rows.push(PromptRow { split, id, label, rollouts, mean_reward, solve_rate, trend, class, suspect });
        }
        let kinds = Class::ALL.map(Class::key).into_iter().chain([SUSPECT]);
        Ok(PromptRows {
            counts: kinds.map(|kind| (kind.into(), table.lines.iter().filter(|line| line.is(kind)).count())).collect(),
            are_suspects_sampled: table.are_suspects_sampled,
            total: lines.len(),
            first_row: self.rows.start,
            rows,
        })
    }
}

/// Its file comes back as the query's output. It answers with how many prompts were left out for want of text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportPrompts {
    pub source: TableSource,
    pub kinds: String,
    pub form: PromptsForm,
}

impl RunQuery for ExportPrompts {
    type Answer = usize;

    async fn answer(self, open: &Rc<OpenRun>, context: &Context) -> Result<usize, Failure> {
        let table = open.prompt_table(self.source).await?;
        let lines = table.only(&self.kinds);
        let mut output = Output::new(context);
        let ending = if self.form == PromptsForm::Csv { "\r\n" } else { "\n" };
        let mut write_line = |line: &str| output.write([line, ending].concat().as_bytes());
        match export::write_prompts(&open.run, &open.store, &lines, self.form, &mut write_line).await? {
            0 if lines.is_empty() => Err("No prompt matches.".into()),
            0 => Err("The run does not hold the text of these prompts.".into()),
            written => {
                output.finish();
                Ok(lines.len() - written)
            }
        }
    }
}
