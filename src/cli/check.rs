//! `rollscope check`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::inputs;
use super::terminal::{json_line, plain, print};
use crate::base::figures::{count, counted};
use crate::dataset::{Dataset, File, Kind, Problem, Summary};
use crate::run::Split;
use crate::store::Store;
use crate::store::disk::DiskHost;

const MAX_PRINTED_OF_A_KIND: usize = 20;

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
    let opened = pollster::block_on(Dataset::open(inputs::files(&arguments.paths)?, &store));
    let summary = opened.map_err(|error| error.to_string())?.summary;
    print(&if arguments.json { json_line(&to_json(&summary)) } else { to_text(&summary) })?;
    Ok(if summary.errors() > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn severity(kind: Kind) -> &'static str {
    if kind.is_error() { "error" } else { "warning" }
}

fn to_json(summary: &Summary) -> Value {
    fn name(file: &File) -> &str {
        file.path.rsplit('/').next().unwrap_or_default()
    }
    let rows = summary.files.iter().map(|file| {
        let is_unique = summary.files.iter().filter(|other| name(other) == name(file)).count() == 1;
        (if is_unique { name(file) } else { &file.path }.to_string(), file.rows.into())
    });
    let file = |file: &File| {
        let form = if file.is_chat { "chat" } else { "reinforcement" };
        json!({"path": file.path, "split": file.split, "form": form, "lines": file.lines, "rows": file.rows})
    };
    let problem = |Problem { kind, file, line, message, .. }: &Problem| json!({"file": summary.files[*file].path, "line": line, "severity": severity(*kind), "kind": kind, "message": message});
    let by_kind =
        summary.counts.iter().map(|(kind, count)| (crate::base::json::to_text(&json!(kind)).into(), json!(count)));
    json!({
        "rows": rows.collect::<Map<_, _>>(),
        "rows_not_ending_in_user": summary.count(Kind::LastNotUser),
        "rows_with_system": summary.count(Kind::SystemMessage),
        "reference_fields": summary.reference_fields,
        "over_all_files": {"rows": summary.rows(), "prompts": summary.prompts, "errors": summary.errors(), "warnings": summary.warnings()},
        "files": summary.files.iter().map(file).collect::<Vec<_>>(),
        "passed_over": summary.passed_over,
        "problem_counts": by_kind.collect::<Map<_, _>>(),
        "problems": summary.problems.iter().map(problem).collect::<Vec<_>>(),
    })
}

fn to_text(summary: &Summary) -> String {
    let mut lines = Vec::new();
    for file in &summary.files {
        let rows = counted(file.rows, if file.split == Split::Train { "training row" } else { "validation row" });
        let chats = format!(
            " from {}. Export them from the viewer's Dataset tab to train on them",
            counted(file.lines, "chat")
        );
        lines.push(format!("{}: {rows}{}.", file.path, if file.is_chat { &chats } else { "" }));
    }
    lines.extend(summary.passed_over.iter().map(|path| format!("{path}: passed over, since it is not a dataset.")));
    if !summary.reference_fields.is_empty() {
        lines.push(format!("Fields for the grader: {}.", summary.reference_fields.join(", ")));
    }
    for &(kind, total) in &summary.counts {
        lines.extend([String::new(), format!("{}: {}", kind.title(), count(total))]);
        for problem in summary.problems.iter().filter(|problem| problem.kind == kind).take(MAX_PRINTED_OF_A_KIND) {
            let path = &summary.files[problem.file].path;
            lines.push(format!("  {path}:{}: {}: {}", problem.line, severity(kind), problem.message));
        }
        lines.extend(
            (total > MAX_PRINTED_OF_A_KIND).then(|| format!("  and {} more", count(total - MAX_PRINTED_OF_A_KIND))),
        );
    }
    lines.extend([
        String::new(),
        format!("{}, {}.", counted(summary.errors(), "error"), counted(summary.warnings(), "warning")),
    ]);
    lines.iter().map(|line| plain(line) + "\n").collect()
}
