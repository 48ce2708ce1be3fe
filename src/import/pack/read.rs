//! Opens a pack: its numbers now, and its text when something asks for it.

use std::borrow::Cow;

use futures::StreamExt;
use serde_json::Value;

use super::about;
use super::block::{Block, Cell, LOG_COLUMNS, PROMPT_COLUMNS, ROLLOUT_COLUMNS, SCALAR_COLUMNS};
use super::manifest::{self, Contents, Piece};
use super::pieces::Folder;
use crate::base::figures::counted;
use crate::base::json;
use crate::base::limits::{Limit, MAX_NUMBERS};
use crate::import::FileSummary;
use crate::import::{Fault, Imported, Progress, Provenance, Watcher};
use crate::run::{Length, LogEntry, NameId, Point, Prompt, PromptText, Rollout, Run, Split, TextRef, ValueKind};
use crate::store::Store;

const FETCHES_AT_ONCE: usize = 6;

pub async fn runs(
    manifest: &Value,
    folder: &Folder,
    store: &Store,
    watch: Watcher<'_>,
) -> Result<Vec<Imported>, Fault> {
    let listed = manifest::read(manifest)?;
    let total_bytes = Some(listed.iter().map(Contents::size_bytes).sum());
    let progress = Progress { file: folder.manifest_path.to_string(), total_bytes, ..Progress::default() };
    let mut reader = Reader { folder, store, watch, progress };
    let mut runs = Vec::new();
    let mut faults = Vec::new();
    for (number, contents) in (1..).zip(&listed) {
        let run = match reader.run_with_baselines(contents).await {
            Ok(run) => run,
            Err(fault @ Fault::Limit(_)) => return Err(fault),
            Err(fault) => {
                faults.push((number, fault));
                continue;
            }
        };
        let files = vec![FileSummary {
            path: folder.manifest_path.to_string(),
            format: Some(super::FORMAT_NAME.into()),
            outcome: counted(run.rollouts.len(), "rollout"),
        }];
        runs.push(Imported { run, provenance: Provenance { files, ..Provenance::default() } });
    }
    // A run that cannot be read costs that run alone.
    for (number, fault) in faults {
        let Some(Imported { run, provenance }) = runs.first_mut() else { return Err(fault) };
        let outcome = format!("its run {number} of {}: {fault}", listed.len());
        run.notices.pass_over(&folder.manifest_path, &outcome);
        provenance.files.push(FileSummary { path: folder.manifest_path.to_string(), format: None, outcome });
    }
    Ok(runs)
}

struct Reader<'a, 'w> {
    folder: &'a Folder,
    store: &'a Store,
    watch: Watcher<'w>,
    progress: Progress,
}

#[derive(Clone, Copy)]
enum Table {
    About,
    Rollouts,
    Prompts,
    Scalars,
    Logs,
}

impl Reader<'_, '_> {
    async fn run_with_baselines(&mut self, contents: &Contents) -> Result<Run, Fault> {
        let mut run = self.run(contents).await?;
        for baseline in &contents.baselines {
            run.baselines.push(self.run(baseline).await?);
        }
        Ok(run)
    }

    async fn run(&mut self, contents: &Contents) -> Result<Run, Fault> {
        // Rollouts name the values that the first piece lists, and a prompt's text may be a rollout's.
        let tables: [(Table, &[Piece]); 5] = [
            (Table::About, &[contents.about]),
            (Table::Rollouts, &contents.rollouts),
            (Table::Prompts, &contents.prompts),
            (Table::Scalars, &contents.scalars),
            (Table::Logs, &contents.logs),
        ];
        let folder = self.folder;
        let mut run = Run::default();
        let wanted = tables.iter().flat_map(|&(table, pieces)| pieces.iter().map(move |&piece| (table, piece)));
        let loads = wanted.map(|(table, piece)| async move { (table, piece, folder.load(piece).await) });
        let mut loaded = futures::stream::iter(loads).buffered(FETCHES_AT_ONCE);
        while let Some((table, piece, bytes)) = loaded.next().await {
            self.add(table, piece, &bytes?, &mut run)?;
            self.progress.read_bytes += piece.size_bytes;
            // With no count of rollouts there is no preview, which would lack its prompts.
            (self.watch)(&self.progress, &Vec::new);
        }
        if run.rollouts.iter().any(|rollout| rollout.prompt as usize >= run.prompts.len()) {
            return Err(Fault::Broken("a rollout names a prompt that the pack does not list".into()));
        }
        run.index_shared_ids();
        Ok(run)
    }

    fn add(&self, table: Table, piece: Piece, bytes: &[u8], run: &mut Run) -> Result<(), Fault> {
        let block = Block::new(piece, bytes)?;
        let texts = || block.texts(self.folder, self.store).map(Vec::into_iter);
        match table {
            Table::About => {
                *run = about::read(&json::parse(bytes).map_err(|error| block.fault(&error.to_string()))?)?;
                Ok(())
            }
            Table::Rollouts => {
                let kinds = [ValueKind::Component, ValueKind::Metric];
                let name_count = kinds.into_iter().map(|kind| run.values.names(kind).count()).sum();
                let mut texts = texts()?;
                block.each_row(&ROLLOUT_COLUMNS, &mut |cells| {
                    let Some(rollout) = texts.next().and_then(|text| rollout(cells, text, name_count, run)) else {
                        return Ok(None);
                    };
                    if rollout.values.end as usize > MAX_NUMBERS {
                        return Err(Limit::Numbers.into());
                    }
                    run.push(rollout)?;
                    Ok(Some(()))
                })
            }
            Table::Prompts => {
                let mut texts = texts()?;
                block.each_row(&PROMPT_COLUMNS, &mut |cells| {
                    Ok(texts.next().and_then(|text| add_prompt(cells, text, run)))
                })
            }
            Table::Scalars => block.each_row(&SCALAR_COLUMNS, &mut |cells| {
                let Some((mode, name, point)) = scalar(cells) else { return Ok(None) };
                run.scalars.set(&mode, &name, point)?;
                Ok(Some(()))
            }),
            Table::Logs => {
                block.each_row(&LOG_COLUMNS, &mut |cells| Ok(log_entry(cells).map(|entry| run.logs.push(entry))))
            }
        }
    }
}

fn rollout(cells: &[Cell], text: TextRef, name_count: usize, run: &mut Run) -> Option<Rollout> {
    let &[split, step, prompt, group, reward, values, tokens, characters, truncated, errored, superseded] = cells
    else {
        return None;
    };
    let entry = |(name, number): (Cell, Cell)| {
        Some((name.as_u32().filter(|&name| (name as usize) < name_count)? as NameId, number.number()?))
    };
    let entries: Vec<(NameId, f64)> = values.pairs()?.into_iter().map(entry).collect::<Option<_>>()?;
    let tokens = tokens.number().map(|tokens| Length::Tokens(tokens as f32));
    Some(Rollout {
        split: Split::named(&split.text()?)?,
        step: step.as_u32()?,
        prompt: prompt.as_u32()?,
        group: group.as_u32()?,
        reward: reward.number(),
        values: run.values.push(entries),
        length: tokens.or(characters.as_u32().map(Length::Characters)).unwrap_or_default(),
        truncated: truncated.flag(),
        errored: errored.flag()?,
        superseded: superseded.flag()?,
        text,
    })
}

fn add_prompt(cells: &[Cell], text: TextRef, run: &mut Run) -> Option<()> {
    let &[id, label, text_hash, question_hash, tags, record] = cells else { return None };
    let hash = |cell: Cell| u64::from_str_radix(&cell.text()?, 16).ok();
    let tag = |(name, value): (Cell, Cell)| Some((name.text()?.into(), value.text()?.into()));
    let text = match (record.as_u32(), record.text().as_deref()) {
        (Some(row), _) => Some(PromptText::Inline(run.rollouts.get(row as usize)?.text)),
        (_, Some("rollout")) => Some(PromptText::Inline(text)),
        (_, Some("prompt")) => Some(PromptText::Declared(text)),
        _ => None,
    };
    run.prompts.push(Prompt {
        id: id.text()?.into(),
        label: label.text()?.into(),
        text_hash: hash(text_hash),
        question_hash: hash(question_hash),
        tags: tags.pairs()?.into_iter().map(tag).collect::<Option<_>>()?,
        text,
    });
    Some(())
}

fn scalar<'a>(cells: &[Cell<'a>]) -> Option<(Cow<'a, str>, Cow<'a, str>, Point)> {
    let &[mode, name, step, value] = cells else { return None };
    Some((mode.text()?, name.text()?, Point { step: step.as_u32()?, value: value.number()? }))
}

fn log_entry(cells: &[Cell]) -> Option<LogEntry> {
    let text = |column: usize| cells.get(column)?.text().map(String::from);
    Some(LogEntry { time: text(0), level: text(1)?, message: text(2)?, traceback: text(3), extra: text(4) })
}
