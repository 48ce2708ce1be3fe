//! `rollscope check`: lists what is wrong with a training dataset, as text or JSON.

use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::terminal::{json_line, print, strip_controls};
use super::walk;
use crate::base::figures::{count, counted};
use crate::base::json;
use crate::dataset::{Dataset, File, Kind, Problem, Summary};
use crate::run::Split;
use crate::store::Store;
use crate::store::disk::DiskHost;

const MAX_PRINTED_PER_KIND: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints the result as JSON.
    #[arg(long)]
    json: bool,
    /// JSONL files or folders. A file with val, valid, validation, eval, dev or test in its name is for validation.
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, String> {
    let store = Store::new(Rc::new(DiskHost::default()));
    let files = walk::files(&arguments.paths, &[])?;
    let summary = pollster::block_on(Dataset::open(files, &store)).map_err(|error| error.to_string())?.summary;
    let output = if arguments.json { json_line(&to_json(&summary)) } else { to_text(&summary) };
    print(&output)?;
    Ok(if summary.errors() > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn severity(kind: Kind) -> &'static str {
    if kind.is_error() { "error" } else { "warning" }
}

fn to_json(summary: &Summary) -> Value {
    let mut rows_by_file = Map::new();
    for file in &summary.files {
        rows_by_file.insert(short_name(file, &summary.files).into(), file.rows.into());
    }
    let mut counts_by_kind = Map::new();
    for (kind, count) in &summary.counts {
        counts_by_kind.insert(json::to_text(&json!(kind)).into(), json!(count));
    }
    let files: Vec<Value> = summary.files.iter().map(file_to_json).collect();
    let problems: Vec<Value> = summary.problems.iter().map(|problem| problem_to_json(problem, summary)).collect();
    json!({
        "rows": rows_by_file,
        "rows_not_ending_in_user": summary.count(Kind::LastNotUser),
        "rows_with_system": summary.count(Kind::SystemMessage),
        "reference_fields": summary.reference_fields,
        "over_all_files": {
            "rows": summary.rows(),
            "prompts": summary.prompts,
            "errors": summary.errors(),
            "warnings": summary.warnings(),
        },
        "files": files,
        "passed_over": summary.passed_over,
        "problem_counts": counts_by_kind,
        "problems": problems,
    })
}

/// The file's name, or its whole path if another file has the same name.
fn short_name<'a>(file: &'a File, all: &[File]) -> &'a str {
    fn name(file: &File) -> &str {
        file.path.rsplit('/').next().unwrap_or_default()
    }
    let is_unique = all.iter().filter(|other| name(other) == name(file)).count() == 1;
    if is_unique { name(file) } else { &file.path }
}

fn file_to_json(file: &File) -> Value {
    let form = if file.is_chat { "chat" } else { "reinforcement" };
    json!({"path": file.path, "split": file.split, "form": form, "lines": file.lines, "rows": file.rows})
}

fn problem_to_json(problem: &Problem, summary: &Summary) -> Value {
    json!({
        "file": summary.files[problem.file].path,
        "line": problem.line,
        "severity": severity(problem.kind),
        "kind": problem.kind,
        "message": problem.message,
    })
}

fn to_text(summary: &Summary) -> String {
    let mut lines: Vec<String> = summary.files.iter().map(file_to_text).collect();
    for path in &summary.passed_over {
        lines.push(format!("{path}: passed over, since it is not a dataset."));
    }
    if !summary.reference_fields.is_empty() {
        lines.push(format!("Fields for the grader: {}.", summary.reference_fields.join(", ")));
    }
    for &(kind, total) in &summary.counts {
        lines.push(String::new());
        lines.push(format!("{}: {}", kind.title(), count(total)));
        for problem in summary.problems.iter().filter(|problem| problem.kind == kind).take(MAX_PRINTED_PER_KIND) {
            let path = &summary.files[problem.file].path;
            lines.push(format!("  {path}:{}: {}: {}", problem.line, severity(kind), problem.message));
        }
        if total > MAX_PRINTED_PER_KIND {
            lines.push(format!("  and {} more", count(total - MAX_PRINTED_PER_KIND)));
        }
    }
    lines.push(String::new());
    lines.push(format!("{}, {}.", counted(summary.errors(), "error"), counted(summary.warnings(), "warning")));
    lines.iter().map(|line| strip_controls(line) + "\n").collect()
}

fn file_to_text(file: &File) -> String {
    let path = &file.path;
    let rows = counted(file.rows, if file.split == Split::Train { "training row" } else { "validation row" });
    if file.is_chat {
        let chats = counted(file.lines, "chat");
        format!("{path}: {rows} from {chats}. Export them from the viewer's Dataset tab to train on them.")
    } else {
        format!("{path}: {rows}.")
    }
}
