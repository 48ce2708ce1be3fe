//! Gives each run a name that tells it from the others.

use std::collections::{BTreeMap, BTreeSet};

use crate::import::part::Part;
use crate::import::paths;
use crate::import::trainer::FileKind;

pub fn name_all(parts: &mut [Part]) {
    let mut names: Vec<String> = parts.iter().map(own_name).collect();
    for namesakes in positions_by_shared_name(&names) {
        let paths: Vec<Vec<&str>> = namesakes.iter().map(|&index| parts[index].path.split('/').collect()).collect();
        let mut in_every_path = paths[0].clone();
        in_every_path.retain(|piece| paths.iter().all(|path| path.contains(piece)));
        let mut telling = paths;
        for pieces in &mut telling {
            pieces.retain(|piece| !in_every_path.contains(piece));
        }
        // As many folders as it takes, such as a setting's and a seed's.
        let start = |pieces: &[&str], depth: usize| pieces[..depth.min(pieces.len())].join("/");
        let distinct = |depth: usize| telling.iter().map(|pieces| start(pieces, depth)).collect::<BTreeSet<_>>().len();
        let deepest = telling.iter().map(Vec::len).max().unwrap_or(0);
        let depth = (1..deepest).find(|&depth| distinct(depth) == distinct(deepest)).unwrap_or(deepest);
        for (&index, pieces) in namesakes.iter().zip(&telling).filter(|(_, pieces)| !pieces.is_empty()) {
            let folders = start(pieces, depth);
            let is_only_file_name = names[index] == paths::file_name(&parts[index].path);
            names[index] = if is_only_file_name { folders } else { format!("{} ({folders})", names[index]) };
        }
    }
    for namesakes in positions_by_shared_name(&names) {
        for (index, number) in namesakes.into_iter().zip(1..).skip(1) {
            names[index] += &format!(" ({number})");
        }
    }
    for (part, name) in parts.iter_mut().zip(names) {
        if part.run.name() != name {
            part.run.details.set("name", name);
        }
    }
}

/// The positions of each name that occurs more than once.
fn positions_by_shared_name(names: &[String]) -> Vec<Vec<usize>> {
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, name) in names.iter().enumerate() {
        by_name.entry(name).or_default().push(index);
    }
    by_name.into_values().filter(|positions| positions.len() > 1).collect()
}

fn own_name(part: &Part) -> String {
    let details = &part.run.details;
    let files: Vec<_> = part.provenance.files.iter().filter(|file| file.format.is_some()).collect();
    // The name in a terminal log is often that of the script's example. The file's name is the user's.
    let is_named_log = part.is_rounded && files.len() == 1 && paths::is_telling_log_name(&part.path);
    let label = if is_named_log { Some(paths::stem(&part.path).into()) } else { part.label.clone() };
    if let Some(given) = details.text("name").or_else(|| details.text("id")).or(label) {
        return given;
    }
    let is_named_by_user = matches!(part.kind(), FileKind::WholeRun | FileKind::Rows | FileKind::Table);
    if is_named_by_user && files.len() == 1 {
        return paths::file_name(&part.path).into();
    }
    // A trainer's files have fixed names, so the folder says more.
    let all_paths = [part.place()].into_iter().chain(files.iter().map(|file| file.path.as_str()));
    let outermost = all_paths.map(paths::run_folders).min_by_key(Vec::len).unwrap_or_default();
    let folder = outermost.last().map_or(paths::file_name(paths::base_folder(part.place())), |folder| folder.name);
    if folder.trim_matches('.').is_empty() { paths::file_name(&part.path) } else { folder }.into()
}
