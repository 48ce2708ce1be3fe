//! Cuts runs into pieces, holding one piece of text and one block at a time.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::limits::Limit;
use crate::import::Imported;
use crate::import::pack::about;
use crate::import::pack::block::{LOG_COLUMNS, PROMPT_COLUMNS, ROLLOUT_COLUMNS, SCALAR_COLUMNS, TEXT, TEXT_BYTES};
use crate::import::pack::manifest::{self, Contents, MAX_PIECE_BYTES, Piece};
use crate::run::{Length, Prompt, PromptText, Rollout, Run, TextRef};
use crate::store::Store;

/// A piece of text is at least this long, and on average twice as long.
const MIN_TEXT_BYTES: usize = 256 << 10;
const MAX_TEXT_BYTES: usize = 2 << 20;
const BLOCK_ROWS: u64 = 8192;
const BLOCK_BYTES: usize = 4 << 20;

/// A piece that holds the records of these rollouts, each followed by a newline.
pub struct TextPiece {
    pub piece: Piece,
    pub texts: Vec<TextRef>,
    /// Of each record as a row, which is not its size in a trainer's file.
    sizes_bytes: Vec<usize>,
}

impl TextPiece {
    /// A shorter one was cut by the end of the run, and would be longer if the run grew.
    pub fn is_full(&self) -> bool {
        self.piece.size_bytes >= MIN_TEXT_BYTES as u64
    }
}

/// Where the pieces go.
pub trait PieceWriter {
    /// `path` is from the pack's folder, and names `bytes`, which are not yet compressed.
    fn put(&mut self, path: &str, bytes: &[u8]) -> Result<(), String>;

    /// [`Self::put`], for a piece that can be made again from the store.
    fn put_text(&mut self, text: TextPiece, bytes: &[u8]) -> Result<(), String> {
        self.put(&text.piece.path(), bytes)
    }

    /// Takes again an earlier piece that holds the first of these records, so that they need not be read.
    fn reuse_text(&mut self, _texts: &[TextRef]) -> Option<Rc<TextPiece>> {
        None
    }

    /// Another rollout has been dealt with.
    fn count_rollout(&mut self) {}
}

/// Puts every piece on the writer, and returns the `run.json` that names them.
pub async fn write(runs: &[Imported], store: &Store, writer: &mut dyn PieceWriter) -> Result<Value, String> {
    let mut listed = Vec::new();
    for Imported { run, .. } in runs {
        let mut contents = write_run(run, store, writer).await?;
        for baseline in &run.baselines {
            contents.baselines.push(write_run(baseline, store, writer).await?);
        }
        listed.push(contents.to_value());
    }
    let written = json!({"format": manifest::FORMAT, "version": manifest::VERSION, "runs": listed});
    manifest::read(&written).map_err(|fault| format!("The pack could not be opened, since {fault}"))?;
    Ok(written)
}

async fn write_run(run: &Run, store: &Store, writer: &mut dyn PieceWriter) -> Result<Contents, String> {
    let about = put(writer, about::write(run).to_string().as_bytes(), 1)?;

    let rollouts = write_rollouts(run, store, writer).await?;
    let prompts = write_prompts(run, store, writer).await?;

    let mut table = Table::new(&SCALAR_COLUMNS, false, writer);
    let mut points: Vec<_> = run.scalars.points().collect();
    // By step, so that more steps leave the earlier blocks as they were.
    points.sort_by_key(|(_, _, point)| point.step);
    for (mode, name, point) in points {
        table.push(&[json!(mode), json!(name), json!(point.step), json!(point.value)], b"")?;
    }
    let scalars = table.finish()?;

    let mut table = Table::new(&LOG_COLUMNS, false, writer);
    for log in &run.logs {
        let cells = [json!(log.time), json!(log.level), json!(log.message), json!(log.traceback), json!(log.extra)];
        table.push(&cells, b"")?;
    }
    Ok(Contents { about, rollouts, prompts, scalars, logs: table.finish()?, baselines: Vec::new() })
}

async fn write_rollouts(run: &Run, store: &Store, writer: &mut dyn PieceWriter) -> Result<Vec<Piece>, String> {
    let mut table = Table::new(&ROLLOUT_COLUMNS, true, writer);
    let texts: Vec<TextRef> = run.rollouts.iter().map(|rollout| rollout.text).collect();
    // The first rollout that has not been written.
    let mut next = 0;
    while next < texts.len() {
        let reused = (next..texts.len()).find_map(|at| Some((at, table.writer.reuse_text(&texts[at..])?)));
        let unread = next..reused.as_ref().map_or(texts.len(), |(at, _)| *at);
        each_record(store, &texts[unread.clone()], |at, record| {
            let rollout = &run.rollouts[next + at];
            table.writer.count_rollout();
            table.text_sources.push((rollout.text, record.len()));
            table.push(&rollout_cells(run, rollout), record)
        })
        .await?;
        table.end_text()?;
        next = unread.end;
        if let Some((_, text)) = reused {
            for (rollout, &size_bytes) in run.rollouts[next..].iter().zip(&text.sizes_bytes) {
                table.push_cells(&rollout_cells(run, rollout), size_bytes);
            }
            next += text.texts.len();
            table.text_pieces.push(text.piece);
            table.end_block_if_full()?;
        }
    }
    table.finish()
}

fn rollout_cells(run: &Run, rollout: &Rollout) -> [Value; ROLLOUT_COLUMNS.len()] {
    let (tokens, characters) = match rollout.length {
        Length::Tokens(tokens) if tokens.fract() == 0.0 => (json!(tokens as u64), Value::Null),
        Length::Tokens(tokens) => (json!(tokens), Value::Null),
        Length::Characters(characters) => (Value::Null, json!(characters)),
        Length::Unknown => (Value::Null, Value::Null),
    };
    let values = run.values.of(rollout).filter(|(_, number)| number.is_finite());
    [
        json!(rollout.split.key()),
        json!(rollout.step),
        json!(rollout.prompt),
        json!(rollout.group),
        json!(rollout.reward),
        Value::from_iter(values.flat_map(|(name, number)| [json!(name), json!(number)])),
        tokens,
        characters,
        json!(rollout.truncated),
        json!(rollout.errored),
        json!(rollout.superseded),
    ]
}

async fn write_prompts(run: &Run, store: &Store, writer: &mut dyn PieceWriter) -> Result<Vec<Piece>, String> {
    // By prompt, the rollout whose record holds its text. That text is not written a second time.
    let mut carriers: BTreeMap<u32, usize> = BTreeMap::new();
    for (row, rollout) in run.rollouts.iter().enumerate() {
        if run.prompt_of(rollout).text == Some(PromptText::Inline(rollout.text)) {
            carriers.insert(rollout.prompt, row);
        }
    }
    let cells = |index: u32| {
        let Prompt { id, label, text_hash, question_hash, tags, text } = &run.prompts[index];
        let hash = |hash: &Option<u64>| json!(hash.map(|hash| format!("{hash:016x}")));
        let record = match (carriers.get(&index), text) {
            (Some(row), _) => json!(row),
            (None, Some(PromptText::Inline(_))) => json!("rollout"),
            (None, Some(PromptText::Declared(_))) => json!("prompt"),
            (None, None) => Value::Null,
        };
        let tags = Value::from_iter(tags.iter().flat_map(|(name, value)| [name.as_str(), value]));
        [json!(id), json!(label), hash(text_hash), hash(question_hash), tags, record]
    };
    let own_records = run.prompts.iter().filter(|(index, _)| !carriers.contains_key(index));
    let (indices, texts): (Vec<u32>, Vec<TextRef>) =
        own_records.filter_map(|(index, prompt)| Some((index, prompt.text?.record()))).collect();
    let mut table = Table::new(&PROMPT_COLUMNS, true, writer);
    // The first prompt that has not been written.
    let mut next = 0;
    each_record(store, &texts, |at, record| {
        (next..indices[at]).try_for_each(|index| table.push(&cells(index), b""))?;
        next = indices[at] + 1;
        table.push(&cells(indices[at]), record)
    })
    .await?;
    (next..run.prompts.len() as u32).try_for_each(|index| table.push(&cells(index), b""))?;
    table.finish()
}

async fn each_record(
    store: &Store,
    texts: &[TextRef],
    mut take: impl FnMut(usize, &[u8]) -> Result<(), String>,
) -> Result<(), String> {
    let mut outcome = Ok(());
    let mut visit = |at: usize, record: &[u8]| {
        outcome = take(at, record);
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    store.scan(texts, &mut visit).await.map_err(|error| error.to_string())?;
    outcome
}

fn put(writer: &mut dyn PieceWriter, bytes: &[u8], rows: u64) -> Result<Piece, String> {
    let piece = piece_of(bytes, rows)?;
    writer.put(&piece.path(), bytes)?;
    Ok(piece)
}

fn piece_of(bytes: &[u8], rows: u64) -> Result<Piece, String> {
    let piece = Piece::of(bytes, rows);
    if piece.size_bytes > MAX_PIECE_BYTES {
        return Err(format!("The run cannot be packed: {}.", Limit::RecordSize));
    }
    Ok(piece)
}

/// A table as it is being written.
struct Table<'a> {
    writer: &'a mut dyn PieceWriter,
    has_text: bool,
    blocks: Vec<Piece>,
    /// Of the block in hand: each column's name and its cells so far, its rows, and its finished pieces of text.
    columns: Vec<(&'static str, String)>,
    rows: u64,
    text_pieces: Vec<Piece>,
    /// Of the piece of text in hand.
    text: Vec<u8>,
    text_rows: u64,
    /// Where its records are in the store, with their sizes. Only a table of rollouts keeps them.
    text_sources: Vec<(TextRef, usize)>,
}

impl<'a> Table<'a> {
    fn new(names: &[&'static str], has_text: bool, writer: &'a mut dyn PieceWriter) -> Self {
        let mut columns: Vec<_> = names.iter().map(|&name| (name, String::new())).collect();
        if has_text {
            columns.push((TEXT_BYTES, String::new()));
        }
        Self {
            writer,
            has_text,
            blocks: Vec::new(),
            columns,
            rows: 0,
            text_pieces: Vec::new(),
            text: Vec::new(),
            text_rows: 0,
            text_sources: Vec::new(),
        }
    }

    fn push_cells(&mut self, cells: &[Value], record_bytes: usize) {
        let separator = if self.rows == 0 { "" } else { "," };
        for ((_, column), cell) in self.columns.iter_mut().zip(cells.iter().chain([&json!(record_bytes)])) {
            column.extend([separator, &cell.to_string()]);
        }
        self.rows += 1;
    }

    fn push(&mut self, cells: &[Value], record: &[u8]) -> Result<(), String> {
        self.push_cells(cells, record.len());
        if self.has_text {
            self.text.extend_from_slice(record);
            self.text.push(b'\n');
            self.text_rows += 1;
            // The record itself decides, so that rows put in earlier move only the cuts near them.
            let is_cut = xxh3_64(record) % (MIN_TEXT_BYTES as u64) < record.len() as u64;
            if self.text.len() >= if is_cut { MIN_TEXT_BYTES } else { MAX_TEXT_BYTES } {
                self.end_text()?;
            }
        }
        self.end_block_if_full()
    }

    fn end_block_if_full(&mut self) -> Result<(), String> {
        let is_full = self.rows >= if self.text.is_empty() { BLOCK_ROWS } else { 2 * BLOCK_ROWS };
        if is_full || self.columns.iter().map(|(_, column)| column.len()).sum::<usize>() >= BLOCK_BYTES {
            self.end_block()?;
        }
        Ok(())
    }

    fn end_text(&mut self) -> Result<(), String> {
        if self.text_rows == 0 {
            return Ok(());
        }
        let piece = piece_of(&self.text, std::mem::take(&mut self.text_rows))?;
        if self.text_sources.is_empty() {
            self.writer.put(&piece.path(), &self.text)?;
        } else {
            let (texts, sizes_bytes) = self.text_sources.drain(..).unzip();
            self.writer.put_text(TextPiece { piece, texts, sizes_bytes }, &self.text)?;
        }
        self.text_pieces.push(piece);
        self.text.clear();
        Ok(())
    }

    fn end_block(&mut self) -> Result<(), String> {
        self.end_text()?;
        let text = Value::from_iter(self.text_pieces.drain(..).map(Piece::to_value));
        let columns = self.columns.iter_mut().map(|(name, cells)| format!("\"{name}\":[{}]", std::mem::take(cells)));
        let mut fields: Vec<String> = columns.collect();
        if self.has_text {
            fields.push(format!("\"{TEXT}\":{text}"));
        }
        let block = format!("{{{}}}\n", fields.join(",\n"));
        self.blocks.push(put(self.writer, block.as_bytes(), std::mem::take(&mut self.rows))?);
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Piece>, String> {
        if self.rows > 0 {
            self.end_block()?;
        }
        Ok(self.blocks)
    }
}
