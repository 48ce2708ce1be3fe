//! A sweep's grid of questions by settings.

use serde::{Deserialize, Serialize};

use super::open_sweep;
use crate::analysis::curves::Scale;
use crate::analysis::sweep::Choices;
use crate::analysis::sweep::questions::{Row, SettingCell};
use crate::engine::context::{Context, Query};
use crate::engine::failure::Failure;
use crate::run::Step;

/// More columns than this cannot be read side by side.
const MAX_SETTINGS: usize = 24;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionsBySettings {
    pub choices: Choices,
    pub limit: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SettingsGrid {
    /// The names of the columns: the leading settings.
    pub settings: Vec<String>,
    /// How many settings have answers.
    pub setting_count: usize,
    pub question_count: usize,
    /// The questions that only one setting learned.
    pub learned_by_one: usize,
    pub scale: Scale,
    pub rows: Vec<QuestionRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionRow {
    pub question: String,
    pub cells: Vec<Option<QuestionCell>>,
    /// The highest mean less the next.
    pub lead: f64,
    /// The name of the one setting that learned it.
    pub only: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionCell {
    pub mean: f64,
    pub runs: usize,
    /// Where to read answers: in the run that is nearest to the mean.
    pub run: String,
    pub prompt: String,
    pub step: Step,
}

impl Query for QuestionsBySettings {
    type Answer = SettingsGrid;

    async fn answer(self, context: &Context) -> Result<SettingsGrid, Failure> {
        let open = open_sweep(self.choices, context);
        let questions = open.questions();
        let name = |column: usize| open.sweep.grouping.settings[questions.settings[column]].name.clone();
        let prompt = |cell: &SettingCell| &open.runs[cell.typical.run].open.run.prompts[cell.typical.prompt];
        let cell = |cell: &SettingCell| QuestionCell {
            mean: cell.mean,
            runs: cell.runs,
            run: open.runs[cell.typical.run].label.clone(),
            prompt: prompt(cell).id.clone(),
            step: cell.typical.step,
        };
        let row = |row: &Row| QuestionRow {
            question: row.cells.iter().flatten().next().map(|first| prompt(first).title().into()).unwrap_or_default(),
            cells: row.cells.iter().take(MAX_SETTINGS).map(|each| each.as_ref().map(cell)).collect(),
            lead: row.lead,
            only: row.only.map(name),
        };
        Ok(SettingsGrid {
            settings: (0..questions.settings.len().min(MAX_SETTINGS)).map(name).collect(),
            setting_count: questions.settings.len(),
            question_count: questions.rows.len(),
            learned_by_one: questions.rows.iter().filter(|row| row.only.is_some()).count(),
            scale: questions.scale,
            rows: questions.rows.iter().take(self.limit).map(row).collect(),
        })
    }
}
